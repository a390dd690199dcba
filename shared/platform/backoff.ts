import { MINUTE, SECOND } from './clock.ts';

export const MAX_BACKOFF_MS = 5 * MINUTE;
// A cloud that asks for more is asked again after this: one wrong header must not park a Machine for days.
export const MAX_RETRY_AFTER_MS = 60 * MINUTE;

/** Doubles from 2 s. `jitter`, from 0 to 1, spreads the delay over its upper half. */
export function backoffMs(tries: number, jitter: number, retryAfterMs = 0): number {
  const ceiling = Math.min(MAX_BACKOFF_MS, SECOND * 2 ** Math.min(tries, 20));
  const asked = Math.min(retryAfterMs * (1 + jitter / 10), MAX_RETRY_AFTER_MS);
  return Math.round(Math.max(ceiling * (0.5 + jitter / 2), asked));
}
