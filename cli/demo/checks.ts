import { SECOND, systemClock } from '../../shared/platform/clock.ts';

const LOOK_INTERVAL_MS = 50;
const PATIENCE_MS = 30 * SECOND;
/** More than the 2 s between scans, so that the controller has had its chance to do the wrong thing. */
const WATCH_MS = 2.5 * SECOND;

export class CheckFailed extends Error {}

/** Every verdict of the demo rests on these. Each throws unless its claim is true. */
export class Checks {
  private readonly signal: AbortSignal;
  private readonly patienceMs: number;

  constructor(signal: AbortSignal, patienceMs = PATIENCE_MS) {
    this.signal = signal;
    this.patienceMs = patienceMs;
  }

  now<T>(claim: string, found: T): NonNullable<T> {
    if (!found) throw new CheckFailed(`It is not true that ${claim}.`);
    return found;
  }

  /** Returns what `look` found. */
  async soon<T>(claim: string, look: () => T | Promise<T>): Promise<NonNullable<T>> {
    for (const deadline = performance.now() + this.patienceMs; ; await this.pause()) {
      const found = await look();
      if (found) return found;
      if (performance.now() >= deadline) {
        throw new CheckFailed(`After ${this.patienceMs / SECOND} s it is still not true that ${claim}.`);
      }
    }
  }

  async stays(claim: string, look: () => boolean): Promise<void> {
    for (const end = performance.now() + WATCH_MS; performance.now() < end; await this.pause()) this.now(claim, look());
    this.now(claim, look());
  }

  private async pause(): Promise<void> {
    await systemClock.sleep(LOOK_INTERVAL_MS, this.signal);
    this.signal.throwIfAborted();
  }
}
