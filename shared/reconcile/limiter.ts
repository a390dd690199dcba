import { LRUCache } from 'lru-cache';
import type { Machine } from '../lifecycle/machine.ts';
import type { StepName } from '../lifecycle/route.ts';
import { type Clock, MINUTE, SECOND, steady } from '../platform/clock.ts';
import { obtain } from '../platform/obtain.ts';
import { canonical } from '../text/json.ts';

/** Each holds its Machine in memory. The youngest of any more go back to the queue. */
export const MAX_WAITERS_IN_POOL = 250;
/** Once so many wait in all, a pool keeps only enough to stay busy. */
const MAX_WAITERS = 1000;
/** Then it goes back to the queue, where another process may take it. */
const MAX_WAIT_MS = 2 * MINUTE;
const COME_BACK_MS = 6 * SECOND;
/** Each return costs a read of the Machine, so a pool's are spread this far apart however many are waiting. */
const RETURN_GAP_MS = 50;
const MAX_COME_BACK_MS = 4 * MINUTE;
/** More than can be in use at once, so only an idle pool is ever forgotten. */
const MAX_POOLS = 20_000;

interface Waiter {
  createdAt: number;
  /** Aborts with whether it was given a slot. */
  called: AbortController;
}

interface Pool {
  free: number;
  /** Oldest Machine first, and then in order of arrival. */
  line: Waiter[];
  lastReturnAt: number;
}

export interface Slot {
  waited: boolean;
  leave(): void;
}

/** Limits the steps under way for each credentials Secret and kind of step, so that no tenant crowds out another. */
export class Limiter {
  private readonly clock: Clock;
  private readonly width: number;
  private readonly pools = new LRUCache<string, Pool>({ max: MAX_POOLS });
  /** How many steps each Machine has here, running or in line. */
  private readonly underWay = new Map<string, number>();
  private readonly waiters = new Set<Waiter>();
  private closed = false;

  constructor(clock: Clock, width: number) {
    this.clock = steady(clock);
    this.width = width;
  }

  /** A step for this Machine is running or in line here, so it is slow and not lost. */
  isUnderWay({ uid }: Machine): boolean {
    return this.underWay.has(uid);
  }

  /** Waits for room. Returns how to leave it, or undefined if the step should come back later. */
  async enter(machine: Machine, step: StepName, patienceMs = MAX_WAIT_MS): Promise<Slot | undefined> {
    const pool = this.poolOf(machine, step);
    const waited = pool.free === 0;
    this.count(machine, 1);
    if (!waited) pool.free--;
    else if (!(await this.waitInLine(pool, machine, patienceMs))) return void this.count(machine, -1);
    const leave = (): void => {
      this.count(machine, -1);
      const next = pool.line.shift();
      if (next) next.called.abort(true);
      else pool.free++;
    };
    return { waited, leave };
  }

  /** Sends back the steps that wait, now and from now on, so that the process can stop soon. */
  close(): void {
    this.closed = true;
    for (const pool of this.pools.values()) for (const { called } of pool.line.splice(0)) called.abort(false);
  }

  /** When a step that found no room should come back. `jitter` is from 0 to 1. */
  comeBackMs(machine: Machine, step: StepName, jitter: number): number {
    if (this.closed) return 0;
    const now = this.clock.now();
    const pool = this.poolOf(machine, step);
    pool.lastReturnAt = Math.min(Math.max(pool.lastReturnAt, now) + RETURN_GAP_MS, now + MAX_COME_BACK_MS);
    return Math.max(COME_BACK_MS * (0.5 + jitter), pool.lastReturnAt - now);
  }

  private async waitInLine({ line }: Pool, { createdAt }: Machine, patienceMs: number): Promise<boolean> {
    if (this.closed) return false;
    const waiter = { createdAt, called: new AbortController() };
    line.splice(line.findLastIndex((other) => other.createdAt <= createdAt) + 1, 0, waiter);
    const room = this.waiters.size < MAX_WAITERS ? MAX_WAITERS_IN_POOL : this.width;
    if (line.length > room) line.pop()?.called.abort(false);
    this.waiters.add(waiter);
    const { signal } = waiter.called;
    await this.clock.sleep(patienceMs, signal);
    this.waiters.delete(waiter);
    if (!signal.aborted) line.splice(line.indexOf(waiter), 1);
    return signal.reason === true;
  }

  private count({ uid }: Machine, change: number): void {
    const steps = (this.underWay.get(uid) ?? 0) + change;
    if (steps > 0) this.underWay.set(uid, steps);
    else this.underWay.delete(uid);
  }

  private poolOf({ credentials }: Machine, step: StepName): Pool {
    return obtain(this.pools, canonical([credentials, step]), () => ({
      // A deletion is one short call after a read that it shares with others, so more of them fit.
      free: step === 'delete' ? 4 * this.width : this.width,
      line: [],
      lastReturnAt: 0,
    }));
  }
}
