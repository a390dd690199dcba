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

/** Messages that are due later. Each is repeated until its object moves on, because any message may be lost. */
export class Timers {
  private readonly clock: Clock;
  private readonly timers = new Map<string, Timer & { sent?: boolean }>();

  constructor(clock: Clock) {
    this.clock = steady(clock);
  }

  /** Returns when it is due. */
  set(key: string, timer: Timer | undefined): number {
    if (!timer) this.timers.delete(key);
    else if (timer.state !== this.timers.get(key)?.state) this.timers.set(key, timer);
    return this.timers.get(key)?.at ?? Infinity;
  }

  nextAt(): number {
    let next = Infinity;
    for (const { at } of this.timers.values()) next = Math.min(next, at);
    return next;
  }

  /** The oldest Machine's first. */
  due(): Timer[] {
    const now = this.clock.now();
    return [...this.timers.values()]
      .filter(({ at }) => at <= now)
      .sort((a, b) => (a.createdAt ?? 0) - (b.createdAt ?? 0));
  }

  snooze(timers: readonly Timer[]): void {
    for (const timer of timers) {
      const { repeatMs = FIRST_REPEAT_MS } = timer;
      const slower = Math.max(repeatMs, Math.min(repeatMs * 2, MAX_REPEAT_MS));
      Object.assign(timer, { sent: true, at: this.clock.now() + repeatMs, repeatMs: slower });
    }
  }

  repeatSoon(): void {
    const soon = this.clock.now() + SECOND;
    for (const timer of this.timers.values()) if (timer.sent) timer.at = Math.min(timer.at, soon);
  }
}
