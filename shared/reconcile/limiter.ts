import { LRUCache } from 'lru-cache';
import type { Machine } from '../lifecycle/machine.ts';
import type { StepName } from '../lifecycle/route.ts';
import { type Clock, MINUTE, SECOND } from '../platform/clock.ts';
import { obtain } from '../platform/obtain.ts';
import { Semaphore } from '../platform/semaphore.ts';
import { canonical } from '../text/json.ts';

/** A full lane in which no step has ended for this long is taken to be stuck on a cloud that hangs. */
const STALL_MS = 4 * SECOND;
/** Whoever waits holds a worker. Where waits are this long, only enough wait to keep the lane busy. */
const SLOW_MS = 2 * SECOND;
/** Hung calls time out and the lane moves, only to hang again. So a stall is remembered for longer than a call may take. */
const WARY_MS = 2 * MINUTE;
const COME_BACK_MS = 6 * SECOND;
/** Each return costs a read of the Machine, so a lane's are spread this far apart however many are waiting. */
const RETURN_GAP_MS = 50;
const MAX_COME_BACK_MS = 4 * MINUTE;
const MAX_LANES = 3000;

interface Lane {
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
  private readonly lanes = new LRUCache<string, Lane>({ max: MAX_LANES });

  private readonly underWay = new Set<string>();

  constructor(clock: Clock, width: number) {
    this.clock = clock;
    this.width = width;
  }

  /** A step for this Machine is running here, so it is slow and not lost. */
  isUnderWay({ uid }: Machine): boolean {
    return this.underWay.has(uid);
  }

  /** Waits for room as long as the lane moves. Returns how to leave it, or undefined if the step should come back later. */
  async enter(machine: Machine, step: StepName): Promise<{ waited: boolean; leave(): void } | undefined> {
    const { clock } = this;
    const { uid } = machine;
    const lane = this.laneOf(machine, step);
    const askedAt = clock.now();
    const crawls = lane.lastWaitMs > SLOW_MS || askedAt < lane.waryUntil;
    if (crawls && lane.slots.waiters >= this.width) return undefined;
    const waited = lane.slots.isFull;
    const [giveUp, admitted] = [new AbortController(), new AbortController()];
    const entering = lane.slots.acquire(giveUp.signal);
    if (waited) void this.watchForStall(lane, admitted.signal).then(() => giveUp.abort());
    const entered = await entering;
    if (waited) admitted.abort();
    if (!entered) {
      lane.waryUntil = clock.now() + WARY_MS;
      return undefined;
    }
    lane.movedAt = clock.now();
    lane.lastWaitMs = lane.movedAt - askedAt;
    this.underWay.add(uid);
    const leave = (): void => {
      this.underWay.delete(uid);
      lane.slots.release();
    };
    return { waited, leave };
  }

  /** When a step that found no room should come back. `jitter` is from 0 to 1. */
  comeBackMs(machine: Machine, step: StepName, jitter: number): number {
    const now = this.clock.now();
    const lane = this.laneOf(machine, step);
    lane.lastReturnAt = Math.min(Math.max(lane.lastReturnAt, now) + RETURN_GAP_MS, now + MAX_COME_BACK_MS);
    return Math.max(COME_BACK_MS * (0.5 + jitter), lane.lastReturnAt - now);
  }

  private laneOf({ credentials }: Machine, step: StepName): Lane {
    return obtain(this.lanes, canonical([credentials, step]), () => ({
      // A deletion is one short call after a read that it shares with others, so more of them fit.
      slots: new Semaphore(step === 'delete' ? 4 * this.width : this.width),
      movedAt: 0,
      lastWaitMs: 0,
      waryUntil: 0,
      lastReturnAt: 0,
    }));
  }

  private async watchForStall(lane: Lane, signal: AbortSignal): Promise<void> {
    const leftMs = (): number => lane.movedAt + STALL_MS - this.clock.now();
    // The holders note their entry a moment after they take their slots.
    await Promise.resolve();
    while (leftMs() > 0 && !signal.aborted) await this.clock.sleep(leftMs(), signal);
  }
}
