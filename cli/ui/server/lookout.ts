import type { History } from '../../../shared/history/history.ts';
import { Lease, Leases } from '../../../shared/kubernetes/lease.ts';
import { LEASES } from '../../../shared/kubernetes/objects.ts';
import { type Mailbox, mailboxOf } from '../../../shared/operations/dead-letters/list.ts';
import { FleetMirror } from '../../../shared/operations/fleet-mirror.ts';
import { readFleet, type Viewpoint } from '../../../shared/operations/fleet.ts';
import { MINUTE, SECOND } from '../../../shared/platform/clock.ts';
import { type Queues, withSend } from '../../../shared/queue/queues.ts';
import { patientRuntime, type Runtime } from '../../../shared/reconcile/runtime.ts';
import { CONTROLS_LEASE } from '../../../shared/reconcile/safety/controls.ts';
import { refuse } from './guards.ts';
import { LetterReading } from './letter-reading.ts';
import { Moment } from './moment.ts';

const IDLE_MS = 2 * MINUTE;

/** Everything that the console reads. All viewers share it, and it is dropped when nobody looks. */
export class Lookout {
  /** For what is costly: a look at the cloud, or a day of transitions. */
  readonly slow: Moment;
  readonly closed: AbortSignal;
  private readonly brief: Moment;
  private readonly runtime: Runtime;
  private letters = new LetterReading();
  private watch: { mirror: FleetMirror; stop: AbortController; usedAt: number } | undefined;

  constructor(runtime: Runtime, closed: AbortSignal) {
    this.runtime = runtime;
    this.closed = closed;
    this.brief = new Moment(runtime.clock, SECOND);
    this.slow = new Moment(runtime.clock, 10 * SECOND);
    closed.addEventListener('abort', () => this.watch?.stop.abort());
  }

  /** Undefined: all. */
  get namespace(): string | undefined {
    return this.runtime.namespace;
  }

  get apis(): Runtime['apis'] {
    return this.runtime.apis;
  }

  get mirror(): FleetMirror {
    const usedAt = this.runtime.clock.now();
    if (this.watch) return Object.assign(this.watch, { usedAt }).mirror;
    const stop = new AbortController();
    if (this.closed.aborted) stop.abort();
    this.watch = { mirror: new FleetMirror(this.runtime, stop.signal), stop, usedAt };
    void this.dropWhenIdle(this.watch);
    return this.watch.mirror;
  }

  /** Those with Machines, and those that once had a problem or a freeze, whose letters may outlive their Machines. */
  async namespaces(): Promise<string[]> {
    const controlled = await this.slow.lookups.share('namespaces', async () => {
      const leases = await this.runtime.kube.list(LEASES, Lease, { fieldSelector: `metadata.name=${CONTROLS_LEASE}` });
      return leases.flatMap(({ metadata }) => metadata.namespace ?? []);
    });
    return [...(await this.mirror.namespaces()), ...controlled];
  }

  /** For actions, which must read what they change afresh. */
  acting(only?: Viewpoint['only']): Viewpoint {
    return { ...patientRuntime(this.runtime), watched: () => this.mirror.fleet(), only };
  }

  /** For views, whose reads may be a second old. */
  viewing(only?: Viewpoint['only']): Viewpoint {
    const { clock, history } = this.runtime;
    const { lookups } = this.brief;
    const kube = this.runtime.kube.sharing(lookups);
    const shared = { kube, lookups, leases: new Leases(kube, clock), queues: this.sharedQueues() };
    return { ...this.acting(only), ...shared, history: history && this.sharedHistory(history) };
  }

  async mailbox({ only }: Viewpoint): Promise<Mailbox & { readAt: number }> {
    // Asked each time, so that an old reading does not hide an outage.
    const depth = await this.sharedQueues().depth('dead-letter');
    const reading = await this.letters.read(this.runtime, depth);
    const viewpoint = this.viewing(only);
    const fleet = await readFleet(viewpoint);
    const key = ['mailbox', reading.readAt, this.mirror.version, only && [...only]];
    const mailbox = await this.brief.lookups.share(key, () => mailboxOf(viewpoint, reading, fleet));
    return { ...mailbox, readAt: reading.readAt };
  }

  /** After a change of our own. */
  forget(): void {
    this.brief.end();
    this.slow.end();
    this.letters = new LetterReading();
  }

  private sharedQueues(): Queues {
    const { queues } = this.runtime;
    return {
      ...withSend(queues, (messages) => queues.send(messages)),
      depth: (queue) => this.brief.lookups.share(['depth', queue], () => queues.depth(queue)),
    };
  }

  private sharedHistory(history: History): History {
    return {
      find: (query) =>
        (query.kinds?.includes('transition') ? this.slow : this.brief).lookups.share(query, () => history.find(query)),
      add: (entries) => history.add(entries),
      close: () => undefined,
    };
  }

  private async dropWhenIdle(watch: NonNullable<Lookout['watch']>): Promise<void> {
    const { clock } = this.runtime;
    const { signal } = watch.stop;
    while (!signal.aborted && clock.now() - watch.usedAt < IDLE_MS) await clock.sleep(IDLE_MS / 4, signal);
    watch.stop.abort();
    this.watch = undefined;
    this.forget();
  }
}

/** Narrows a viewpoint to the namespace that a request names, which must be one of the console's own. */
export function within(viewpoint: Viewpoint, namespace = viewpoint.namespace): Viewpoint {
  if ((viewpoint.namespace ?? namespace) === namespace) return { ...viewpoint, namespace };
  return refuse(404, `This console shows only namespace ${viewpoint.namespace}.`);
}
