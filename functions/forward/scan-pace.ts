import { OWN_LOOK_MS } from '../../shared/lifecycle/waits.ts';
import { MINUTE, SECOND } from '../../shared/platform/clock.ts';

/** What a Machine waits for. One that is `preparing` has nothing to show yet. */
export type Activity = 'preparing' | 'building' | 'deleting';

/** Calls that each Machine earns for scans. With its own, that keeps it within 6 going up and 5 going down. */
const EARNED = { preparing: 1.35, building: 1.35, deleting: 0.6 };
/** Calls that any spell of work starts with, which are kept for its end. */
const ALLOWANCE = 3;
const FASTEST_MS = SECOND;
/** Until a first look, when nothing is known of how long it takes, and when it is known to take long. */
const FIRST_LOOK_MS = { unknown: 2 * SECOND, most: 15 * SECOND };
/** A list costs the cloud more for each server that is under way. */
const MS_FOR_EACH = 125;
const CROWDED_MS = 5 * SECOND;
/** So few cannot earn their scans, and are looked for anyway, at this share of their age. */
const FEW = { left: 2, inAll: 10 };
const FEW_SHARE = 0.1;
const FEW_FASTEST_MS = 2 * SECOND;
const REMEMBERED = 5;
const REMEMBER_MS = 30 * MINUTE;

/** How soon to look again while one tenant's servers come or go. It spreads what they have earned over the time that they should take. */
export class ScanPace {
  private readonly preparing = new Set<string>();
  /** Since when each has waited, oldest first. */
  private readonly waits = { building: new Map<string, number>(), deleting: new Map<string, number>() };
  private readonly took = { building: [] as number[], deleting: [] as number[] };
  private lastBegan = 0;
  private lastEnded = 0;
  private credit = 0;
  /** Builds and deletions that this spell has seen begin. */
  private begun = 0;
  /** The builds that one scan finds have their ports read in one more call. */
  private foundBuild = false;

  note(key: string, activity: Activity | undefined, now: number): void {
    const before = this.activityOf(key);
    if (activity === before) return;
    if (this.count() === 0) {
      [this.credit, this.begun] = [ALLOWANCE, 0];
      if (now - this.lastEnded > REMEMBER_MS) this.took.building.length = this.took.deleting.length = 0;
    }
    if (before === 'preparing') this.preparing.delete(key);
    else if (before) {
      const tookMs = now - (this.waits[before].get(key) ?? now);
      if (before === 'building' && tookMs > OWN_LOOK_MS.first) this.credit--;
      this.took[before] = [tookMs, ...this.took[before]].slice(0, REMEMBERED);
      this.waits[before].delete(key);
      this.lastEnded = now;
      if (before === 'building' && !this.foundBuild) this.credit--;
      this.foundBuild ||= before === 'building';
    }
    // What it earned while preparing is only kept if it boots.
    this.credit += (activity ? EARNED[activity] : 0) - (before === 'preparing' ? EARNED.preparing : 0);
    if (activity === 'preparing') this.preparing.add(key);
    else if (activity) {
      this.waits[activity].set(key, now);
      this.lastBegan = now;
      this.begun++;
    }
  }

  spend(): void {
    this.credit = Math.max(0, this.credit - 1);
    this.foundBuild = false;
  }

  /** Infinity while there is nothing to find. */
  nextAfter(lastAt: number): number {
    return Math.min(this.nextFor('building', lastAt), this.nextFor('deleting', lastAt));
  }

  private nextFor(activity: 'building' | 'deleting', lastScan: number): number {
    const waits = this.waits[activity];
    const oldest = waits.values().next().value;
    if (oldest === undefined) return Infinity;
    const lastAt = Math.max(lastScan, oldest);
    const age = lastAt - oldest;
    const took = this.took[activity];
    const usual = took.length > 0 ? took.reduce((sum, ms) => sum + ms) / took.length : undefined;
    const toCome = activity === 'building' ? this.preparing.size : 0;

    // What is overdue, or the first of its kind, may well take as long again.
    const remainingMs =
      usual === undefined
        ? 2 * age
        : Math.max(this.lastBegan + usual - lastAt, age - usual) + (usual * toCome) / waits.size;
    // A slow build spends one of its calls on a look of its own.
    const ownLooks = activity === 'building' && (usual ?? 4 * age) > OWN_LOOK_MS.first ? waits.size : 0;
    const spare = this.credit - ownLooks - (toCome > 0 ? ALLOWANCE : 0);
    const scans = activity === 'building' && usual !== undefined ? Math.max(spare / 2, spare - this.count()) : spare;
    const affordable = remainingMs / Math.max(scans, 0.1);
    const spent = this.credit < 1 ? Math.max(FEW_FASTEST_MS, age / 2) : 0;
    const fastest = Math.max(FASTEST_MS, Math.min(waits.size * MS_FOR_EACH, CROWDED_MS));
    const few = this.count() <= FEW.left || this.begun + this.preparing.size <= FEW.inAll;
    const slowest = few ? Math.max(FEW_FASTEST_MS, age * FEW_SHARE) : Infinity;
    const pause = Math.min(Math.max(affordable, spent, fastest), slowest);
    // The times include our own delay in noticing, so the first look comes well before the shortest.
    const firstLook = oldest + (usual === undefined ? FIRST_LOOK_MS.unknown : 0.7 * Math.min(...took));
    return Math.max(lastAt + pause, Math.min(firstLook, lastAt + FIRST_LOOK_MS.most));
  }

  private activityOf(key: string): Activity | undefined {
    if (this.preparing.has(key)) return 'preparing';
    return (['building', 'deleting'] as const).find((activity) => this.waits[activity].has(key));
  }

  private count(): number {
    return this.preparing.size + this.waits.building.size + this.waits.deleting.size;
  }
}
