import { TransientError } from '../errors/errors.ts';
import { type Clock, HOUR, SECOND, steady } from '../platform/clock.ts';

const FAILURES_TO_OPEN = 5;
/** Short, because each Machine has a back-off of its own on top of this. */
const PAUSE_MS = 5 * SECOND;
/** Long enough for a healthy service to answer, so that those who come with the probe are not sent away. */
const PROBE_WAIT_MS = 3 * SECOND;

/** Backs off from one service as a whole. While it is down or throttling, calls fail at once with its last error. */
export class Breaker {
  private readonly clock: Clock;
  private failures = 0;
  private last: TransientError | undefined;
  private pausedUntil = 0;
  /** When the one call that tests the service was let through. */
  private probeAt: number | undefined;
  private readonly waiters: AbortController[] = [];

  constructor(clock: Clock) {
    this.clock = steady(clock);
  }

  /** It has stopped answering, and no call has shown since that it is back. */
  get isDown(): boolean {
    return this.last !== undefined && this.last.code !== 'CloudThrottled';
  }

  /** Throws if the call should not be sent. Otherwise the caller must report how it went. */
  admit(): Promise<void> {
    return this.pass({ mayProbe: true });
  }

  /** Throws as `admit` does, for a caller that would only wait for another's call. */
  admitFollower(): Promise<void> {
    return this.pass({ mayProbe: false });
  }

  /** Without an error, the service answered. */
  report(error?: TransientError): void {
    const now = this.clock.now();
    this.failures = error ? this.failures + 1 : 0;
    if (error && (error.code === 'CloudThrottled' || this.failures >= FAILURES_TO_OPEN)) {
      this.last = error;
      const askedMs = error.retryAfterMs ?? (error.code === 'CloudThrottled' ? SECOND : PAUSE_MS);
      this.pausedUntil = Math.max(this.pausedUntil, now + Math.min(askedMs, HOUR));
    } else if (this.last?.code !== 'CloudThrottled' || now >= this.pausedUntil) {
      // An answer to a call that was sent before the 429 does not take the 429 back.
      [this.last, this.pausedUntil] = [undefined, 0];
    }
    this.withdraw();
  }

  /** As `report`, for a failure that is proof enough by itself. */
  open(error: TransientError): void {
    this.failures = FAILURES_TO_OPEN;
    this.report(error);
  }

  /** The call was admitted, but not sent after all. */
  withdraw(): void {
    this.probeAt = undefined;
    for (const waiter of this.waiters.splice(0)) waiter.abort();
  }

  private async pass({ mayProbe }: { mayProbe: boolean }): Promise<void> {
    while (this.last) {
      const now = this.clock.now();
      const patienceMs = (this.probeAt ?? Infinity) + PROBE_WAIT_MS - now;
      if (now < this.pausedUntil || patienceMs <= 0) {
        const { code, message, cause } = this.last;
        const retryAfterMs = code === 'CloudThrottled' ? this.pausedUntil - now : undefined;
        throw new TransientError(code, message, { requestId: cause.requestId, retryAfterMs });
      }
      if (this.probeAt === undefined) return void (this.probeAt = mayProbe ? now : undefined);
      const woken = new AbortController();
      this.waiters.push(woken);
      await this.clock.sleep(patienceMs, woken.signal);
    }
  }
}
