import { follow } from '../kubernetes/follow.ts';
import type { KubeObject } from '../kubernetes/objects.ts';
import { currentRecord, inputsOf } from '../lifecycle/machine.ts';
import { isOursToTouch, route, stepOf } from '../lifecycle/route.ts';
import type { MachineApi, Reading } from '../machines/machine-api.ts';
import { HOUR, MINUTE, SECOND } from '../platform/clock.ts';
import { outgoing, type Wake, wakeUp } from '../queue/messages.ts';
import type { WorkQueue } from '../queue/queues.ts';
import { messageOf } from '../text/plain.ts';
import { crashOf } from './errors.ts';
import { isBehind } from './projection.ts';
import type { Runtime } from './runtime.ts';
import { SurveySchedule } from './survey-schedule.ts';

/** A step's own continuation should have come by then. If it has not, it was lost. */
const OVERDUE_MS = 20 * SECOND;
/** A step writes the record and then the status. The moment in between needs no wake-up. */
const REPORT_AFTER_MS = SECOND;
const FIRST_REPEAT_MS = 30 * SECOND;
const MAX_REPEAT_MS = 5 * MINUTE;
const SEND_RETRY_MS = 2 * SECOND;

interface Alarm {
  queue: WorkQueue;
  wake: Wake;
  /** Stands for the state that set it. While that lasts, the alarm keeps its time. */
  state: string;
  at: number;
  repeatMs: number;
  sent?: boolean;
}

export interface ForwarderOptions {
  /** Another forwarder was running a moment ago, so starting is no gap that calls for full lists. */
  continuing?: boolean;
}

/** Turns watch events into wake-ups and survey requests. It writes nothing to the cluster and never calls a cloud. */
export class Forwarder {
  private readonly runtime: Runtime;
  private readonly alarms = new Map<string, Alarm>();
  private readonly surveys = new SurveySchedule();
  private sleepsUntil = 0;
  private nap = new AbortController();

  constructor(runtime: Runtime) {
    this.runtime = runtime;
  }

  async run(signal: AbortSignal, { continuing = false }: ForwarderOptions = {}): Promise<void> {
    const { apis, namespace, meter } = this.runtime;
    const watches = apis.map((api) => {
      let expectedGap = continuing;
      const follower = {
        changed: (key: string, object: KubeObject) => this.note(key, api, object),
        removed: (key: string) => this.note(key, api, undefined),
        current: (afterGap: boolean) => {
          meter.heartbeat();
          if (afterGap && !expectedGap) this.catchUp();
          expectedGap = false;
        },
      };
      return follow(this.runtime, { ...api.resource, namespace }, {}, follower, signal);
    });
    await Promise.all([...watches, this.dispatch(signal)]);
  }

  /** What was sent during the gap probably came to nothing, and what changed in the clouds was not followed up. */
  private catchUp(): void {
    const soon = this.runtime.clock.now() + SECOND;
    for (const alarm of this.alarms.values()) if (alarm.sent) alarm.at = Math.min(alarm.at, soon);
    this.surveys.askForFullLists();
    this.wakeFor(0);
  }

  private note(key: string, api: MachineApi, object: KubeObject | undefined): void {
    const now = this.runtime.clock.now();
    try {
      const reading = object && api.read(object);
      const alarm = reading && this.alarmFor(api, reading, now);
      if (!alarm) this.alarms.delete(key);
      else if (alarm.state !== this.alarms.get(key)?.state) this.alarms.set(key, alarm);
      this.surveys.note(key, reading?.machine, now);
      this.wakeFor(Math.min(this.alarms.get(key)?.at ?? Infinity, this.surveys.nextAt()));
    } catch (error) {
      // One object must not stop the watch for all the others.
      this.runtime.log.error({ object: key, ...crashOf(error) }, 'cannot route this object');
    }
  }

  private alarmFor(api: MachineApi, reading: Reading, now: number): Alarm | undefined {
    const { machine } = reading;
    const alarm = (why: Wake['why'], detail: unknown, at: number, repeatMs = FIRST_REPEAT_MS): Alarm => ({
      queue: why === 'report' ? 'poll' : stepOf(machine),
      wake: wakeUp(machine.ref, why),
      state: JSON.stringify([machine.uid, why, detail]),
      at,
      repeatMs,
    });
    if (machine.stored.kind === 'newer') return alarm('report', 'newer', now, HOUR);
    if (!isOursToTouch(machine)) return undefined;

    const next = route(machine, this.runtime.policy);
    const chain = currentRecord(machine)?.chain;
    if (next?.why === 'change') return alarm('change', [chain, inputsOf(machine)], now);
    if (isBehind(api, reading, now)) return alarm('report', machine.resourceVersion, now + REPORT_AFTER_MS);
    return next && alarm('overdue', [chain, next.at], next.at + OVERDUE_MS);
  }

  private wakeFor(at: number): void {
    if (at < this.sleepsUntil) this.nap.abort();
  }

  private async dispatch(signal: AbortSignal): Promise<void> {
    const { clock } = this.runtime;
    signal.addEventListener('abort', () => this.nap.abort(), { once: true });
    while (!signal.aborted) {
      const sent = await this.sendWhatIsDue();
      let next = Math.min(this.surveys.nextAt(), clock.now() + MINUTE);
      for (const { at } of this.alarms.values()) next = Math.min(next, at);
      if (!sent) await clock.sleep(SEND_RETRY_MS, signal);
      else if (next > clock.now() && !signal.aborted) {
        [this.sleepsUntil, this.nap] = [next, new AbortController()];
        await clock.sleep(next - clock.now(), this.nap.signal);
        this.sleepsUntil = 0;
      }
    }
  }

  private async sendWhatIsDue(): Promise<boolean> {
    const { clock, queues, log } = this.runtime;
    const now = clock.now();
    const due = [...this.alarms.values()].filter(({ at }) => at <= now);
    const surveys = this.surveys.take(now);
    if (due.length + surveys.length === 0) return true;
    try {
      await queues.send([
        ...surveys.map((survey) => outgoing('poll', survey)),
        ...due.map(({ queue, wake }) => outgoing(queue, wake)),
      ]);
    } catch (error) {
      log.error({ error: messageOf(error) }, 'cannot send to the queues');
      if (surveys.some(({ full }) => full)) this.surveys.askForFullLists();
      return false;
    }
    // Repeated until the Machine moves on, because any message may be lost.
    for (const alarm of due) {
      alarm.sent = true;
      alarm.at = now + alarm.repeatMs;
      alarm.repeatMs = Math.max(alarm.repeatMs, Math.min(alarm.repeatMs * 2, MAX_REPEAT_MS));
    }
    return true;
  }
}
