import type { Clock } from '../../shared/platform/clock.ts';
import { Timeline } from './timeline.ts';

const DEFAULT_START = Date.UTC(2026, 0, 1);
const SETTLES_PER_LOOP_TURN = 4096;

/** Counted across clocks, since many short histories starve the event loop as surely as one long one. */
let settles = 0;

interface Sleeper {
  /** Absent once an abort has woken it. */
  wake: (() => void) | undefined;
}

/** Time that passes only when told to. It waits for promises between sleepers, but not for real I/O. */
export class VirtualClock implements Clock {
  private readonly sleepers = new Timeline<Sleeper>();
  private time: number;
  private running = false;

  constructor(start = DEFAULT_START) {
    this.time = start;
  }

  now(): number {
    return this.time;
  }

  sleep(ms: number, signal?: AbortSignal): Promise<void> {
    if (signal?.aborted) return Promise.resolve();
    return new Promise((resolve) => {
      const sleeper: Sleeper = { wake: resolve };
      if (signal) {
        const wake = (): void => {
          sleeper.wake = undefined;
          signal.removeEventListener('abort', wake);
          resolve();
        };
        sleeper.wake = wake;
        signal.addEventListener('abort', wake);
      }
      this.sleepers.add(this.time + (ms > 0 ? ms : 0), sleeper);
    });
  }

  async advance(ms: number): Promise<void> {
    await this.runUntil(() => false, ms);
  }

  /** Stops at the first moment that `done` holds, or else after `limitMs`. Answers whether it holds. */
  async runUntil(done: () => boolean, limitMs: number): Promise<boolean> {
    if (!(Number.isFinite(limitMs) && limitMs >= 0)) throw new RangeError(`cannot run a clock for ${limitMs} ms`);
    if (this.running) throw new Error('the clock is already running: await the earlier advance or runUntil');
    this.running = true;
    try {
      const end = this.time + limitMs;
      // From here on this runs as a microtask, which `settle` relies on.
      await Promise.resolve();
      do {
        await new Promise(settle);
        if (done()) return true;
      } while (this.wakeNext(end));
      this.time = end;
      return done();
    } finally {
      this.running = false;
    }
  }

  private wakeNext(end: number): boolean {
    for (let next = this.sleepers.first(); next && next.at <= end; next = this.sleepers.first()) {
      this.sleepers.dropFirst();
      if (!next.value.wake) continue;
      this.time = next.at;
      next.value.wake();
      return true;
    }
    return false;
  }
}

/**
 * A tick queued from a microtask runs once no microtask is left, and costs far less than a turn of the event loop.
 * An occasional real turn keeps signals and test timeouts working.
 */
function settle(resolve: (value?: unknown) => void): void {
  if (++settles % SETTLES_PER_LOOP_TURN === 0) setImmediate(resolve);
  else process.nextTick(resolve);
}

/** One host's view of true time, whose wall clock can be set. */
export function hostClock(time: Clock) {
  let offsetMs = 0;
  return {
    now: () => time.now() + offsetMs,
    elapsed: () => time.now() - DEFAULT_START,
    sleep: (ms: number, signal?: AbortSignal) => time.sleep(ms, signal),
    jump: (ms: number) => void (offsetMs += ms),
  };
}
