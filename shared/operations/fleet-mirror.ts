import { crashOf } from '../errors/crash.ts';
import { TransientError } from '../errors/errors.ts';
import { follow, type Follower } from '../kubernetes/follow.ts';
import type { Kind, KubeObject } from '../kubernetes/objects.ts';
import { requireServed } from '../machines/apis.ts';
import type { MachineApi } from '../machines/machine-api.ts';
import { RelatedCache } from '../machines/related-cache.ts';
import type { Runtime } from '../reconcile/runtime.ts';
import { unique } from '../text/json.ts';
import { byFullName, type Member } from './fleet.ts';

export interface Outage {
  since: number;
  error: TransientError;
}

/** The runtime's Machines, kept up to date by one watch for each kind until `signal` aborts. */
export class FleetMirror {
  /** Grows with each change. */
  version = 0;
  /** The version of each namespace's last change. */
  readonly changes = new Map<string, number>();
  private readonly runtime: Runtime;
  private readonly members = new Map<string, Member>();
  private readonly related = new RelatedCache();
  private readonly outages = new Map<Kind, Outage>();
  private readonly absent = new Set<Kind>();
  private readonly begun: Promise<unknown>;
  private sorted: Member[] | undefined;

  constructor(runtime: Runtime, signal: AbortSignal) {
    this.runtime = runtime;
    const { apis } = runtime;
    const others = unique(apis.flatMap(({ relatedKinds = [] }) => relatedKinds)).map((kind) =>
      this.watch(kind, undefined, signal, (key, object) => {
        for (const [user, one] of this.related.note(key, kind, object)) this.note(user, one.api, one.object);
      }),
    );
    const own = apis.map((api) => this.watch(api.resource, api, signal, (key, object) => this.note(key, api, object)));
    this.begun = Promise.all([...others, ...own]);
  }

  async outage(): Promise<Outage | undefined> {
    await this.begun;
    return [...this.outages.values()][0];
  }

  /** Throws while the cluster cannot be watched, since old news would pass for the present. */
  async fleet(): Promise<Member[]> {
    const outage = await this.outage();
    if (outage) throw outage.error;
    const { kube, apis, namespace } = this.runtime;
    if (apis.every(({ resource }) => this.absent.has(resource))) await requireServed(kube, apis, { namespace });
    return (this.sorted ??= [...this.members.values()].sort(byFullName));
  }

  /** Those that have had a Machine since the watch began. */
  async namespaces(): Promise<string[]> {
    await this.begun;
    // Otherwise an outage would read as a lack of rights.
    if (this.changes.size === 0) await this.fleet();
    return [...this.changes.keys()];
  }

  /** The kinds of Machine that the cluster has. Never none, since a right to none would be everybody's. */
  async kinds(): Promise<Kind[]> {
    await this.begun;
    const all = this.runtime.apis.map(({ resource }) => resource);
    const served = all.filter((kind) => !this.absent.has(kind));
    return served.length > 0 ? served : all;
  }

  private note(key: string, api: MachineApi, object: KubeObject | undefined): void {
    const view = this.related.read(key, api, object);
    const { machine } = view ?? this.members.get(key) ?? {};
    if (view) this.members.set(key, { api, view, machine: view.machine });
    else this.members.delete(key);
    if (machine) this.changes.set(machine.ref.namespace, ++this.version);
    this.sorted = undefined;
  }

  /** Resolves once the first list has worked or failed. */
  private watch(
    kind: Kind,
    api: MachineApi | undefined,
    signal: AbortSignal,
    changed: (key: string, object?: KubeObject) => void,
  ): Promise<void> {
    const { namespace, policy, clock, log } = this.runtime;
    return new Promise((begin) => {
      const settle = (isAbsent: boolean): void => {
        this.absent[isAbsent ? 'add' : 'delete'](kind);
        this.outages.delete(kind);
        begin();
      };
      const failed = (error: TransientError): void => {
        this.outages.set(kind, { since: this.outages.get(kind)?.since ?? clock.now(), error });
        begin();
      };
      const follower: Follower = {
        ...{ changed, removed: changed, failed, current: () => settle(false) },
        absent: !api || api.optional ? () => settle(true) : undefined,
      };
      follow(this.runtime, { ...kind, namespace }, { labelSelector: api && policy.selector }, follower, signal)
        .catch((error: unknown) => log.error(crashOf(error), "The console's watch crashed."))
        .finally(() => failed(new TransientError('InternalError', `The watch of ${kind.plural} has ended.`)));
    });
  }
}
