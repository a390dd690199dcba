import * as z from 'zod';
import { looksLikeMark, MAX_TAG_LENGTH } from '../lifecycle/marks.ts';

// Nova's own limits, checked before anything is created.

/** Of Nova's 50, four go to the ownership marks. */
const MAX_TAGS = 46;
/** In characters of base64. */
export const MAX_USER_DATA = 65_535;
export const MAX_PORTS = 32;
export const MAX_DISKS = 32;
export const MAX_LIST = 100;

export const Name = z.string().max(255, 'is longer than 255 characters.');

export const PortTag = z
  .string()
  .min(1, 'is empty.')
  .max(MAX_TAG_LENGTH, `is longer than ${MAX_TAG_LENGTH} characters.`)
  .refine((tag) => !looksLikeMark(tag), 'looks like an ownership mark, which only machineq may set.');

export const ServerTags = z
  .array(PortTag.regex(/^[^,/]*$/, 'may not hold "," or "/".'))
  .max(MAX_TAGS, `may hold at most ${MAX_TAGS} tags.`);

export const ServerMetadata = z.record(z.string(), Name).superRefine((metadata, context) => {
  for (const key of Object.keys(metadata).filter((name) => !/^[a-zA-Z0-9_:. -]{1,255}$/.test(name))) {
    context.addIssue({
      code: 'custom',
      path: [key],
      message: 'a key takes 1 to 255 letters, digits, spaces and "-_:.".',
    });
  }
});

export function limited<T extends z.ZodType>(item: T, most = MAX_LIST): z.ZodDefault<z.ZodArray<T>> {
  return z.array(item).max(most, `may hold at most ${most} entries.`).default([]);
}
