import { type Clock, MINUTE, SECOND } from '../../shared/platform/clock.ts';
import type { Outgoing } from '../../shared/queue/queues.ts';

const FIRST_REPEAT_MS = 30 * SECOND;
const MAX_REPEAT_MS = 5 * MINUTE;

export interface Alarm {
  api: string;
  namespace: string;
  message: Outgoing;
  /** Stands for the state that set it. While that lasts, the alarm keeps its time. */
  state: string;
  at: number;
  repeatMs?: number;
}

/** Messages that are due later. Each is repeated until its object moves on, because any message may be lost. */
export class Alarms {
  private readonly clock: Clock;
  private readonly alarms = new Map<string, Alarm & { sent?: boolean }>();

  constructor(clock: Clock) {
    this.clock = clock;
  }

  /** Returns when it is due. */
  set(key: string, alarm: Alarm | undefined): number {
    if (!alarm) this.alarms.delete(key);
    else if (alarm.state !== this.alarms.get(key)?.state) this.alarms.set(key, alarm);
    return this.alarms.get(key)?.at ?? Infinity;
  }

  nextAt(): number {
    let next = Infinity;
    for (const { at } of this.alarms.values()) next = Math.min(next, at);
    return next;
  }

  due(): Alarm[] {
    const now = this.clock.now();
    return [...this.alarms.values()].filter(({ at }) => at <= now);
  }

  snooze(alarms: readonly Alarm[]): void {
    for (const alarm of alarms) {
      const { repeatMs = FIRST_REPEAT_MS } = alarm;
      const slower = Math.max(repeatMs, Math.min(repeatMs * 2, MAX_REPEAT_MS));
      Object.assign(alarm, { sent: true, at: this.clock.now() + repeatMs, repeatMs: slower });
    }
  }

  repeatSoon(): void {
    const soon = this.clock.now() + SECOND;
    for (const alarm of this.alarms.values()) if (alarm.sent) alarm.at = Math.min(alarm.at, soon);
  }
}
