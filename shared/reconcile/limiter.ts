import { LRUCache } from 'lru-cache';
import type { Machine } from '../lifecycle/machine.ts';
import type { StepName } from '../lifecycle/route.ts';
import { type Clock, MINUTE, SECOND, steady } from '../platform/clock.ts';
import { obtain } from '../platform/obtain.ts';
import { Semaphore } from '../platform/semaphore.ts';
import { canonical } from '../text/json.ts';

/** A full pool in which no step has ended for this long is taken to be stuck on a cloud that hangs. */
const STALL_MS = 4 * SECOND;
/** Whoever waits holds a worker. Where waits are this long, only enough wait to keep the pool busy. */
const SLOW_MS = 2 * SECOND;
/** Hung calls time out and the pool moves, only to hang again. So a stall is remembered for longer than a call may take. */
const WARY_MS = 2 * MINUTE;
const COME_BACK_MS = 6 * SECOND;
/** Each return costs a read of the Machine, so a pool's are spread this far apart however many are waiting. */
const RETURN_GAP_MS = 50;
const MAX_COME_BACK_MS = 4 * MINUTE;
const MAX_POOLS = 3000;

interface Pool {
  slots: Semaphore;
  movedAt: number;
  lastWaitMs: number;
  waryUntil: number;
  lastReturnAt: number;
}

/**
 * Limits the steps under way for each cloud and kind of step. So a cloud that hangs or crawls holds only its own share
 * of the workers, and deletions never queue behind a scale-up.
 */
export class Limiter {
  private readonly clock: Clock;
  private readonly width: number;
  private readonly pools = new LRUCache<string, Pool>({ max: MAX_POOLS });

  private readonly underWay = new Set<string>();

  constructor(clock: Clock, width: number) {
    this.clock = steady(clock);
    this.width = width;
  }

  /** A step for this Machine is running here, so it is slow and not lost. */
  isUnderWay({ uid }: Machine): boolean {
    return this.underWay.has(uid);
  }

  /** Waits for room as long as the pool moves. Returns how to leave it, or undefined if the step should come back later. */
  async enter(machine: Machine, step: StepName): Promise<{ waited: boolean; leave(): void } | undefined> {
    const { clock } = this;
    const { uid } = machine;
    const pool = this.poolOf(machine, step);
    const askedAt = clock.now();
    const crawls = pool.lastWaitMs > SLOW_MS || askedAt < pool.waryUntil;
    if (crawls && pool.slots.waiters >= this.width) return undefined;
    const waited = pool.slots.isFull;
    const [giveUp, admitted] = [new AbortController(), new AbortController()];
    const entering = pool.slots.acquire(giveUp.signal);
    if (waited) void this.watchForStall(pool, admitted.signal).then(() => giveUp.abort());
    const entered = await entering;
    if (waited) admitted.abort();
    if (!entered) {
      pool.waryUntil = clock.now() + WARY_MS;
      return undefined;
    }
    pool.movedAt = clock.now();
    pool.lastWaitMs = pool.movedAt - askedAt;
    this.underWay.add(uid);
    const leave = (): void => {
      this.underWay.delete(uid);
      pool.slots.release();
    };
    return { waited, leave };
  }

  /** When a step that found no room should come back. `jitter` is from 0 to 1. */
  comeBackMs(machine: Machine, step: StepName, jitter: number): number {
    const now = this.clock.now();
    const pool = this.poolOf(machine, step);
    pool.lastReturnAt = Math.min(Math.max(pool.lastReturnAt, now) + RETURN_GAP_MS, now + MAX_COME_BACK_MS);
    return Math.max(COME_BACK_MS * (0.5 + jitter), pool.lastReturnAt - now);
  }

  private poolOf({ credentials }: Machine, step: StepName): Pool {
    return obtain(this.pools, canonical([credentials, step]), () => ({
      // A deletion is one short call after a read that it shares with others, so more of them fit.
      slots: new Semaphore(step === 'delete' ? 4 * this.width : this.width),
      movedAt: 0,
      lastWaitMs: 0,
      waryUntil: 0,
      lastReturnAt: 0,
    }));
  }

  private async watchForStall(pool: Pool, signal: AbortSignal): Promise<void> {
    const leftMs = (): number => pool.movedAt + STALL_MS - this.clock.now();
    // The holders note their entry a moment after they take their slots.
    await Promise.resolve();
    while (leftMs() > 0 && !signal.aborted) await this.clock.sleep(leftMs(), signal);
  }
}
