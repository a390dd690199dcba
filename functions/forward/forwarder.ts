import { crashOf } from '../../shared/errors/crash.ts';
import { follow, type Follower } from '../../shared/kubernetes/follow.ts';
import { type Kind, type KubeObject, NODES } from '../../shared/kubernetes/objects.ts';
import { currentRecord, inputsOf } from '../../shared/lifecycle/machine.ts';
import { isOursToTouch, nextLook, stepOf } from '../../shared/lifecycle/route.ts';
import type { MachineApi, MachineView } from '../../shared/machines/machine-api.ts';
import { RelatedCache } from '../../shared/machines/related-cache.ts';
import { type Clock, HOUR, MINUTE, SECOND, steady } from '../../shared/platform/clock.ts';
import type { FleetCounts } from '../../shared/platform/meter.ts';
import { showsLoss } from '../../shared/reconcile/lost-writes.ts';
import { type Heartbeat, MESSAGE_VERSION, outgoing, type WakeUp, wakeUp } from '../../shared/reconcile/messages.ts';
import type { Runtime } from '../../shared/reconcile/runtime.ts';
import { isBehind } from '../../shared/reconcile/status-sync.ts';
import { messageOf } from '../../shared/text/plain.ts';
import { Departures } from './departures.ts';
import { FleetWatch } from './fleet-watch.ts';
import { LeaseKeeper, type Standing } from './lease-keeper.ts';
import { NodeIndex } from './node-index.ts';
import { ReviewRota } from './review-rota.ts';
import { ScanSchedule } from './scan-schedule.ts';
import { type Timer, Timers } from './timers.ts';

/** A step's own continuation should have come by then. If it has not, it was lost. */
const OVERDUE_MS = 20 * SECOND;
/** A step writes the record and then the status. The moment in between needs no wake-up. */
const REPORT_AFTER_MS = SECOND;
/** A healthy watch is renewed every 45 s, and a kind that is absent is asked for every minute. */
const OUTDATED_MS = 90 * SECOND;
const SEND_RETRY_MS = 2 * SECOND;

const ignore = (): void => undefined;

export interface ForwarderOptions {
  /** Another forwarder was running a moment ago, so starting is no gap that calls for full lists. Its heartbeats count only once they have passed the queue. */
  continuing?: boolean;
}

/** Turns watch events into wake-ups and requests for cloud scans. It writes to no Machine and never calls a cloud. */
export class Forwarder {
  private readonly runtime: Runtime;
  /** Timers and scans keep its time. Records and messages keep the runtime's. */
  private readonly steady: Clock;
  private readonly timers: Timers;
  private readonly scans: ScanSchedule;
  private readonly links = new NodeIndex((key, timer) => this.setTimer(key, timer));
  private readonly related = new RelatedCache();
  private readonly leaseKeeper: LeaseKeeper;
  private readonly fleet: FleetWatch;
  private readonly reviews: ReviewRota;
  private readonly departures: Departures;
  /** When each API's Machines were last known to be all there, in steady time. */
  private readonly listedAt = new Map<MachineApi, number>();
  private counts: FleetCounts | undefined;
  /** Sent once, since the next is never far behind. */
  private heartbeats: Heartbeat[] = [];
  private sleepsUntil = 0;
  private nap = new AbortController();

  constructor(runtime: Runtime) {
    this.runtime = runtime;
    this.steady = steady(runtime.clock);
    this.scans = new ScanSchedule(runtime.clock);
    this.timers = new Timers(runtime.clock);
    this.fleet = new FleetWatch(runtime);
    this.reviews = new ReviewRota(runtime.policy.stuckAfterMs);
    this.departures = new Departures(runtime);
    this.leaseKeeper = new LeaseKeeper(runtime, {
      resumed: (namespaces) => this.catchUp(namespaces),
      checked: (namespaces) => this.review(namespaces),
    });
  }

  async run(signal: AbortSignal, { continuing = false }: ForwarderOptions = {}): Promise<void> {
    const { apis, namespace, meter, policy } = this.runtime;
    const watch = (
      kind: Kind,
      note: (key: string, object?: KubeObject) => void,
      { unselected, ...more }: Partial<Follower> & { unselected?: boolean },
    ): Promise<void> => {
      const guarded = (key: string, object?: KubeObject): void => {
        try {
          note(key, object);
        } catch (error) {
          // One object must not stop the watch for all the others.
          this.runtime.log.error({ object: key, ...crashOf(error) }, 'cannot route this object');
        }
      };
      const target = kind === NODES ? kind : { ...kind, namespace };
      const query = unselected ? {} : { labelSelector: policy.selector };
      return follow(this.runtime, target, query, { changed: guarded, removed: guarded, ...more }, signal);
    };

    const work = [this.dispatch(signal), this.leaseKeeper.run(signal)];
    // Until these are known, every Machine would look changed.
    const related = [...new Set(apis.flatMap((api) => api.relatedKinds ?? []))].map(
      (kind) =>
        new Promise<void>((resolve) => {
          const more = { current: () => resolve(), absent: resolve, unselected: true };
          work.push(watch(kind, (key, object) => this.noteRelated(key, kind, object), more).finally(resolve));
        }),
    );
    await Promise.all(related);

    for (const api of apis) {
      let expectedGap = continuing;
      const listed = (): void => void this.listedAt.set(api, this.steady.now());
      const current = (afterGap: boolean): void => {
        if (!continuing) meter.heartbeat();
        if (afterGap && !expectedGap) this.catchUp();
        expectedGap = false;
        listed();
        // The history's retries need no timer of their own.
        void this.runtime.recorder.flush();
        this.beat({ fleet: this.counts });
      };
      work.push(
        watch(api.resource, (key, object) => this.noteMachine(key, api, object), {
          current,
          absent: api.optional ? listed : undefined,
        }),
      );
      if (api.templates)
        work.push(
          watch(api.templates.resource, (key, object) => this.noteTemplate(key, api, object), { absent: ignore }),
        );
    }
    if (policy.linkNodes)
      work.push(watch(NODES, (key, object) => this.links.noteNode(key, object), { unselected: true }));
    await Promise.all(work);
  }

  /** What was sent during the gap probably came to nothing, and what changed in the clouds was not followed up. */
  private catchUp(namespaces?: ReadonlySet<string>): void {
    this.timers.repeatSoon();
    this.scans.askForFullLists(namespaces);
    this.wakeFor(0);
  }

  /** Only while the view is up to date: an outdated one could call a problem over. */
  private review(namespaces: Map<string, Standing>): void {
    const { apis, meter } = this.runtime;
    const isCurrent = apis.every((api) => this.steady.now() - (this.listedAt.get(api) ?? -Infinity) < OUTDATED_MS);
    this.counts = isCurrent ? this.fleet.counts([...namespaces.values()].map(({ controls }) => controls)) : undefined;
    if (!this.counts) return;
    meter.fleet?.(this.counts);
    const seen = [...namespaces].flatMap(([namespace, standing]) => {
      const review = this.fleet.review(namespace, standing);
      return review ? [{ review, controls: standing.controls }] : [];
    });
    for (const review of this.reviews.choose(seen)) this.beat({ review });
  }

  private beat(news: Pick<Heartbeat, 'fleet' | 'review'>): void {
    this.heartbeats.push({ v: MESSAGE_VERSION, kind: 'heartbeat', ...news });
    this.wakeFor(0);
  }

  private noteMachine(key: string, api: MachineApi, object: KubeObject | undefined): void {
    const now = this.runtime.clock.now();
    const view = this.related.read(key, api, object);
    const machine = view && isOursToTouch(view.machine) ? view.machine : undefined;
    if (view) this.leaseKeeper.include(api, view.machine.ref.namespace);
    const timer = view && this.timerFor(api, view, now);
    this.setTimer(key, timer);
    this.fleet.note(key, view?.machine, timer && { state: timer.state, at: now + (timer.at - this.steady.now()) });
    this.departures.note(key, view?.machine);
    this.wakeFor(this.scans.note(key, machine));
    if (this.runtime.policy.linkNodes) this.links.noteMachine(key, view?.nodeSettings && machine);
  }

  private noteRelated(key: string, kind: Kind, object: KubeObject | undefined): void {
    for (const [machineKey, dependent] of this.related.note(key, kind, object))
      this.noteMachine(machineKey, dependent.api, dependent.object);
  }

  private noteTemplate(key: string, api: MachineApi, object: KubeObject | undefined): void {
    if (!object || !api.templates?.lacksCapacity(object, this.runtime.policy.pciAliases))
      return this.setTimer(key, undefined);
    const { namespace = '', name, uid, generation } = object.metadata;
    const template = { api: api.name, namespace, name };
    const message = outgoing('poll', { v: MESSAGE_VERSION, kind: 'capacity', template });
    this.leaseKeeper.include(api, namespace);
    this.setTimer(key, { ...template, message, state: `${uid}/${generation}`, at: 0 });
  }

  private timerFor(api: MachineApi, view: MachineView, now: number): Timer | undefined {
    const { machine } = view;
    const timer = (why: WakeUp['why'], detail: unknown, at: number, repeatMs?: number): Timer => ({
      ...machine.ref,
      message: outgoing(why === 'report' ? 'poll' : stepOf(machine), wakeUp(machine.ref, why)),
      state: JSON.stringify([machine.uid, why, detail]),
      at: this.steady.now() + (at - now),
      repeatMs,
      createdAt: machine.createdAt,
    });
    if (machine.stored.kind === 'newer') return timer('report', 'newer', now, HOUR);
    const next = nextLook(machine, this.runtime.policy, now);
    const { chain, claim, notBefore } = currentRecord(machine) ?? {};
    // A write that is partly lost is no progress, and must not start the repeats afresh.
    const progress = showsLoss(view.object) ? 'none' : [chain, claim];
    if (next?.why === 'change') return timer('change', [progress === 'none' || chain, inputsOf(machine)], now);
    if (isBehind(api, view, now))
      return timer('report', [progress, machine.paused, machine.nodeName], now + REPORT_AFTER_MS);
    if (next?.why === 'watch') return timer('overdue', [chain, next.at], Math.max(now, next.at));
    return next && timer('overdue', [chain, notBefore ?? next.at], next.at + OVERDUE_MS);
  }

  private setTimer(key: string, timer: Timer | undefined): void {
    this.wakeFor(this.timers.set(key, timer));
  }

  private wakeFor(at: number): void {
    if (at < this.sleepsUntil) this.nap.abort();
  }

  private async dispatch(signal: AbortSignal): Promise<void> {
    const clock = this.steady;
    signal.addEventListener('abort', () => this.nap.abort(), { once: true });
    while (!signal.aborted) {
      const sent = await this.sendWhatIsDue();
      const next = Math.min(this.scans.nextAt(), this.timers.nextAt(), clock.now() + MINUTE);
      if (!sent) await clock.sleep(SEND_RETRY_MS, signal);
      else if (next > clock.now() && !signal.aborted && this.heartbeats.length === 0) {
        [this.sleepsUntil, this.nap] = [next, new AbortController()];
        await clock.sleep(next - clock.now(), this.nap.signal);
        this.sleepsUntil = 0;
      }
    }
  }

  private async sendWhatIsDue(): Promise<boolean> {
    const { queues, log } = this.runtime;
    const due = this.timers.due();
    const scans = this.scans.take(this.leaseKeeper);
    const wanted = ({ api, namespace }: { api: string; namespace: string }): boolean =>
      !this.leaseKeeper.standsBy(api, namespace);
    const messages = [
      ...this.heartbeats.splice(0).map((heartbeat) => outgoing('poll', heartbeat)),
      ...scans.map((scan) => outgoing('poll', scan)),
      ...due.filter(wanted).map(({ message }) => ({ ...message, repeatable: true })),
    ];
    try {
      if (messages.length > 0) await queues.send(messages);
    } catch (error) {
      log.error({ error: messageOf(error) }, 'cannot send to the queues');
      if (scans.some(({ full }) => full)) this.scans.askForFullLists();
      return false;
    }
    this.timers.snooze(due);
    return true;
  }
}
