import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';

/** Stands in decoded text wherever the bytes were not valid. */
export const GARBLED = '\ufffd';
export const NOT_UNICODE = 'a character is not valid UTF-8. Save the file as UTF-8';
export const NOT_TEXT = 'not text, or UTF-16 without a byte-order mark. Save it as UTF-8';

/** The one reader of users' files. Text as editors save it: UTF-8, or UTF-16 with a byte-order mark. */
export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes, 'utf-8');
}
