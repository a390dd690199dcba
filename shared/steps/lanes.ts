import type { Machine } from '../lifecycle/machine.ts';
import type { Step } from '../lifecycle/route.ts';
import { BoundedMap } from '../platform/bounded-map.ts';
import { type Clock, SECOND } from '../platform/clock.ts';
import { Semaphore } from '../platform/semaphore.ts';
import { canonical } from '../text/json.ts';

/** A full lane in which no step has ended for this long is taken to be stuck on a cloud that hangs. */
const STALL_MS = 4 * SECOND;
const MAX_LANES = 3000;

interface Lane {
  slots: Semaphore;
  movedAt: number;
}

/**
 * Limits the steps under way for each cloud and kind of step. So a cloud that hangs holds only its own share of the
 * workers, and deletions never queue behind a scale-up.
 */
export class Lanes {
  private readonly clock: Clock;
  private readonly width: number;
  private readonly lanes = new BoundedMap<string, Lane>(MAX_LANES);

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
  async enter({ credentials, uid }: Machine, step: Step): Promise<{ waited: boolean; leave(): void } | undefined> {
    const { clock } = this;
    const lane = this.lanes.obtain(canonical([credentials, step]), () => ({
      slots: new Semaphore(this.width),
      movedAt: 0,
    }));
    const waited = lane.slots.isFull;
    const [giveUp, admitted] = [new AbortController(), new AbortController()];
    const entering = lane.slots.acquire(giveUp.signal);
    if (waited) void this.watchForStall(lane, admitted.signal).then(() => giveUp.abort());
    const entered = await entering;
    if (waited) admitted.abort();
    if (!entered) return undefined;
    lane.movedAt = clock.now();
    this.underWay.add(uid);
    const leave = (): void => {
      this.underWay.delete(uid);
      lane.slots.release();
    };
    return { waited, leave };
  }

  private async watchForStall(lane: Lane, signal: AbortSignal): Promise<void> {
    const leftMs = (): number => lane.movedAt + STALL_MS - this.clock.now();
    // The holders note their entry a moment after they take their slots.
    await Promise.resolve();
    while (leftMs() > 0 && !signal.aborted) await this.clock.sleep(leftMs(), signal);
  }
}
