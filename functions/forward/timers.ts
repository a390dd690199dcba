import { type Clock, MINUTE, SECOND, steady } from '../../shared/platform/clock.ts';
import type { Outgoing } from '../../shared/queue/queues.ts';

const FIRST_REPEAT_MS = 30 * SECOND;
const MAX_REPEAT_MS = 5 * MINUTE;

export interface Timer {
  api: string;
  namespace: string;
  message: Outgoing;
  /** Stands for the state that set it. While that lasts, the alarm keeps its time. */
  state: string;
  /** In steady time. */
  at: number;
  repeatMs?: number;
  /** Of its Machine. */
  createdAt?: number;
}

type Kept = Timer & { order: number; sent?: boolean };

/** Messages that are due later. Each is repeated until its object moves on, because any message may be lost. */
export class Timers {
  private readonly clock: Clock;
  private readonly timers = new Map<string, Kept>();
  /** By second. The forwarder wakes for every timer, and must not go through all of them each time. */
  private readonly slots = new Map<number, Set<Kept>>();
  private added = 0;

  constructor(clock: Clock) {
    this.clock = steady(clock);
  }

  /** Returns when it is due. */
  set(key: string, timer: Timer | undefined): number {
    const before = this.timers.get(key);
    if (before && timer?.state === before.state) return before.at;
    if (before) this.unfile(before);
    if (!timer) {
      this.timers.delete(key);
      return Infinity;
    }
    const kept = { ...timer, order: before?.order ?? this.added++ };
    this.timers.set(key, kept);
    this.file(kept);
    return kept.at;
  }

  nextAt(): number {
    const first = this.slots.get(Math.min(...this.slots.keys())) ?? [];
    return [...first].reduce((next, { at }) => Math.min(next, at), Infinity);
  }

  /** The oldest Machine's first. */
  due(): Kept[] {
    const now = this.clock.now();
    return [...this.slots]
      .flatMap(([slot, timers]) => (slot <= slotOf(now) ? [...timers].filter(({ at }) => at <= now) : []))
      .sort((a, b) => (a.createdAt ?? 0) - (b.createdAt ?? 0) || a.order - b.order);
  }

  snooze(timers: readonly Kept[]): void {
    for (const timer of timers) {
      const { repeatMs = FIRST_REPEAT_MS } = timer;
      Object.assign(timer, { sent: true, repeatMs: Math.max(repeatMs, Math.min(repeatMs * 2, MAX_REPEAT_MS)) });
      this.move(timer, this.clock.now() + repeatMs);
    }
  }

  repeatSoon(): void {
    const soon = this.clock.now() + SECOND;
    for (const timer of this.timers.values()) if (timer.sent) this.move(timer, Math.min(timer.at, soon));
  }

  /** One that was replaced while it was being sent stays out. */
  private move(timer: Kept, at: number): void {
    if (this.unfile(timer)) this.file(Object.assign(timer, { at }));
  }

  private file(timer: Kept): void {
    const slot = slotOf(timer.at);
    this.slots.set(slot, (this.slots.get(slot) ?? new Set<Kept>()).add(timer));
  }

  private unfile(timer: Kept): boolean {
    const slot = this.slots.get(slotOf(timer.at));
    const wasFiled = slot?.delete(timer) ?? false;
    if (slot?.size === 0) this.slots.delete(slotOf(timer.at));
    return wasFiled;
  }
}

function slotOf(at: number): number {
  return Math.floor(at / SECOND);
}
