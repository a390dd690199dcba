import { SECOND, systemClock } from '../../../shared/platform/clock.ts';

export interface Patience {
  /** A bound on a hang, not a claim about speed. */
  seconds?: number;
  everyMs?: number;
  /** Added to the error when time runs out. */
  explain?: () => string | Promise<string>;
}

/** Looks again and again, and returns the first truthy answer. */
export async function until<T>(
  what: string,
  look: () => T | Promise<T>,
  { seconds = 120, everyMs = 250, explain }: Patience = {},
) {
  const deadline = systemClock.now() + seconds * SECOND;
  do {
    const found = await look();
    if (found) return found as Exclude<NonNullable<typeof found>, false>;
    await systemClock.sleep(everyMs);
  } while (systemClock.now() < deadline);
  throw new Error(`not within ${seconds} s: ${what}\n${(await explain?.()) ?? ''}`);
}
