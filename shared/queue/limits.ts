import { HOUR } from '../platform/clock.ts';
import {
  DEAD_LETTER_RETENTION_DAYS,
  MAX_BATCH,
  MAX_BODY_BYTES,
  MAX_DELAY_SECONDS,
  type Outgoing,
  type ReceiveOptions,
} from './queues.ts';

export const DEAD_LETTER_RETENTION_MS = DEAD_LETTER_RETENTION_DAYS * 24 * HOUR;

const MAX_WAIT_SECONDS = 20;
const MAX_VISIBILITY_SECONDS = 12 * 60 * 60;
/** SQS takes only the characters that XML does. */
const REFUSED_CHARACTER = /[^\t\n\r\x20-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/u;

export function checkOutgoing({ body, delaySeconds = 0 }: Outgoing): void {
  checkRange('a message size in bytes', Buffer.byteLength(body), 1, MAX_BODY_BYTES);
  checkRange('a delay in seconds', delaySeconds, 0, MAX_DELAY_SECONDS);
  if (REFUSED_CHARACTER.test(body)) throw new RangeError('a message holds a character that SQS refuses');
}

export function checkReceiveOptions({ max, waitSeconds, visibilitySeconds }: ReceiveOptions): void {
  checkRange('a batch size', max, 1, MAX_BATCH);
  checkRange('a wait in seconds', waitSeconds, 0, MAX_WAIT_SECONDS);
  checkVisibility(visibilitySeconds);
}

export function checkVisibility(seconds: number): void {
  checkRange('a visibility timeout in seconds', seconds, 0, MAX_VISIBILITY_SECONDS);
}

function checkRange(what: string, value: number, least: number, most: number): void {
  if (Number.isInteger(value) && value >= least && value <= most) return;
  throw new RangeError(`${what} must be a whole number from ${least} to ${most}, not ${value}`);
}
