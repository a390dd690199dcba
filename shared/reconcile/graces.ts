import { LRUCache } from 'lru-cache';
import type { MachineRecord } from '../lifecycle/record.ts';
import { type Clock, SECOND } from '../platform/clock.ts';

const MAX_GRACES = 10_000;

const keyOf = ({ uid, openUntil }: MachineRecord): string => `${uid}/${openUntil}`;

/** Times the graces that this process began, so that a clock which jumps forward cannot cut one short. */
export class Graces {
  private readonly clock: Clock;
  /** In elapsed time. */
  private readonly ends = new LRUCache<string, number>({ max: MAX_GRACES });

  constructor(clock: Clock) {
    this.clock = clock;
  }

  /** The record's grace lasts for `ms` from now. */
  begin(record: MachineRecord, ms: number): void {
    const elapsed = this.clock.elapsed?.();
    if (elapsed !== undefined) this.ends.set(keyOf(record), elapsed + ms);
  }

  /** The record with as much of its grace left at `now` as there really is. Its times only ever move later. */
  restored(record: MachineRecord, now: number): MachineRecord {
    const { attempt, openUntil } = record;
    const endsAt = this.ends.get(keyOf(record));
    if (endsAt === undefined || openUntil === undefined) return record;
    const leftMs = endsAt - (this.clock.elapsed?.() ?? Infinity);
    const lostMs = Math.ceil(now + leftMs - openUntil);
    if (leftMs <= 0 || lostMs < 5 * SECOND) return record;
    return {
      ...record,
      openUntil: openUntil + lostMs,
      attempt: attempt?.bootAt === undefined ? attempt : { ...attempt, bootAt: attempt.bootAt + lostMs },
    };
  }
}
