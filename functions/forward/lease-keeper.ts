import { TransientError } from '../../shared/errors/errors.ts';
import type { Reason } from '../../shared/errors/reason.ts';
import { Lease } from '../../shared/kubernetes/lease.ts';
import { LEASES } from '../../shared/kubernetes/objects.ts';
import type { Controls } from '../../shared/lifecycle/controls.ts';
import type { MachineApi } from '../../shared/machines/machine-api.ts';
import { SECOND } from '../../shared/platform/clock.ts';
import { mapPooled } from '../../shared/platform/concurrency.ts';
import type { Runtime } from '../../shared/reconcile/runtime.ts';
import { CONTROLS_LEASE, controlsIn } from '../../shared/reconcile/safety/controls.ts';
import { judgeTakeOver, type TakeOverState } from '../../shared/reconcile/safety/take-over.ts';
import { unique } from '../../shared/text/json.ts';
import { messageOf } from '../../shared/text/plain.ts';
import { holdStockLease, reportNamespaceStuck } from './stock-lease.ts';

const CHECK_MS = 10 * SECOND;
/** Lists of many pages are made less often, so that the calls in a minute stay the same. */
const PAUSE_A_PAGE_MS = 5 * SECOND;
/** A new namespace cuts the pause short, to this share. */
const HURRIED = 0.1;
const PLACES_AT_ONCE = 10;

export interface Standing {
  controls: Controls;
  /** Why machineq has stopped where it should act. */
  leaseLost?: Reason;
}

interface Listener {
  resumed(namespaces: ReadonlySet<string>): void;
  /** The controls have been read again. Namespaces that are rightly another controller's are left out. */
  checked(namespaces: Map<string, Standing>): void;
}

interface Place {
  api: MachineApi;
  namespace: string;
  /** As last read. */
  state?: TakeOverState & { controls: Controls };
}

/** The Leases that matter here, by name and then by namespace. */
interface Listed {
  leases: Map<string, Map<string, Lease>>;
  pages: number;
}

/** The forwarder's side of sharing a cluster: it holds the stock controller's Lease if asked to, and knows where not to send work. */
export class LeaseKeeper {
  private readonly runtime: Runtime;
  private readonly listener: Listener;
  private readonly places = new Map<string, Place>();
  private nap = new AbortController();
  private listed: Listed | undefined;
  private saidForbidden = false;

  constructor(runtime: Runtime, listener: Listener) {
    this.runtime = runtime;
    this.listener = listener;
    const { apis, namespace } = runtime;
    if (namespace !== undefined) for (const api of apis) this.include(api, namespace);
  }

  include(api: MachineApi, namespace: string): void {
    const key = `${api.name}/${namespace}`;
    if (this.places.has(key)) return;
    this.places.set(key, { api, namespace });
    this.nap.abort();
  }

  /** Only saves messages: each function checks for itself. */
  standsBy(api: string, namespace: string): boolean {
    return this.places.get(`${api}/${namespace}`)?.state?.acts === false;
  }

  controlsOf(api: string, namespace: string): Controls | undefined {
    const { listed } = this;
    // A forwarder that has just started has listed the Leases before it has checked each place.
    const known = this.places.get(`${api}/${namespace}`)?.state?.controls;
    return known ?? (listed && readable(listed.leases.get(CONTROLS_LEASE)?.get(namespace)));
  }

  async run(signal: AbortSignal): Promise<void> {
    const { clock } = this.runtime;
    signal.addEventListener('abort', () => this.nap.abort(), { once: true });
    while (!signal.aborted) {
      this.nap = new AbortController();
      const pages = await this.checkAll().catch(this.complaint('tell who is in charge'));
      this.listener.checked(new Map([...this.places.values()].flatMap(standingOf)));
      const pauseMs = Math.max(CHECK_MS, (pages ?? 0) * PAUSE_A_PAGE_MS);
      await clock.sleep(pauseMs * HURRIED, signal);
      await clock.sleep(pauseMs * (1 - HURRIED), this.nap.signal);
    }
  }

  /** Returns the number of pages that it listed. */
  private async checkAll(): Promise<number | undefined> {
    const { runtime } = this;
    if (runtime.policy.takeOver) {
      await mapPooled([...this.places.values()], PLACES_AT_ONCE, ({ api, namespace }) =>
        holdStockLease(runtime, api, namespace).catch(this.complaint("hold the stock controller's Lease", namespace)),
      );
    }
    const listed = (this.listed = await this.list());
    // A namespace whose last Machine has gone is found in no other way, and its problems or freezes have yet to end.
    for (const [namespace, lease] of listed?.leases.get(CONTROLS_LEASE) ?? [])
      for (const api of runtime.apis)
        if (!this.places.has(`${api.name}/${namespace}`) && hasLooseEnds(readable(lease))) this.include(api, namespace);

    const resumed = new Set<string>();
    await mapPooled([...this.places.values()], PLACES_AT_ONCE, async (place) => {
      const stoodBy = place.state?.acts === false;
      await this.check(place, listed).catch(this.complaint('tell who is in charge', place.namespace));
      if (stoodBy && place.state?.acts) resumed.add(place.namespace);
    });
    if (resumed.size > 0) this.listener.resumed(resumed);
    return listed?.pages;
  }

  /** Undefined where each has to be read by itself. */
  private async list(): Promise<Listed | undefined> {
    const { kube, apis, namespace, log } = this.runtime;
    if (namespace !== undefined) return undefined;
    const listed: Listed = { leases: new Map(), pages: 0 };
    try {
      for (const name of unique([CONTROLS_LEASE, ...apis.flatMap(({ stockLease }) => stockLease ?? [])])) {
        const found = new Map<string, Lease>();
        listed.leases.set(name, found);
        await kube.eachPage(LEASES, Lease, { fieldSelector: `metadata.name=${name}` }, (page) => {
          listed.pages++;
          for (const lease of page) found.set(lease.metadata.namespace ?? '', lease);
        });
      }
      return listed;
    } catch (error) {
      if (!(error instanceof TransientError) || error.code !== 'ClusterForbidden') throw error;
      if (!this.saidForbidden)
        log.warn({}, `Reading each namespace's Leases by itself, and none where no Machine is left: ${error.message}`);
      this.saidForbidden = true;
      return undefined;
    }
  }

  private async check(place: Place, listed: Listed | undefined): Promise<void> {
    const { runtime } = this;
    const { api, namespace, state: before } = place;
    const read = async (name: string | undefined): Promise<Lease | undefined> => {
      if (name === undefined) return undefined;
      return listed ? listed.leases.get(name)?.get(namespace) : runtime.leases.read({ namespace, name });
    };
    const [own, stock] = await Promise.all([read(CONTROLS_LEASE), read(api.stockLease)]);
    const controls = controlsIn(own);
    const state = judgeTakeOver(runtime, api, namespace, controls, stock);
    // Only the forwarder that sees it happen, or each scheduled one would say it again.
    if (!state.acts && state.lapsed && before?.acts) await reportNamespaceStuck(runtime, namespace, state.why);
    place.state = { ...state, controls };
    const earlier = before?.acts === false ? before.why.message : undefined;
    if (!state.acts && state.why.message !== earlier)
      runtime.log.warn({ namespace, code: state.why.code }, `Standing by: ${state.why.message}`);
    if (state.acts && earlier) runtime.log.info({ namespace }, 'no longer standing by');
  }

  private complaint(doing: string, namespace?: string): (error: unknown) => undefined {
    return (error) => {
      // The watch reports an unreachable cluster already.
      const level = error instanceof TransientError && error.code === 'ClusterUnavailable' ? 'debug' : 'error';
      this.runtime.log[level]({ namespace }, `Cannot ${doing}: ${messageOf(error)}`);
    };
  }
}

function standingOf({ namespace, state }: Place): [string, Standing][] {
  if (!state || (!state.acts && state.why.code !== 'LeaseLost')) return [];
  return [[namespace, { controls: state.controls, leaseLost: state.acts ? undefined : state.why }]];
}

function hasLooseEnds(controls: Controls | undefined): boolean {
  return !!controls && (!!controls.problems || controls.freezes.some(({ until }) => until !== undefined));
}

function readable(lease: Lease | undefined): Controls | undefined {
  try {
    return controlsIn(lease);
  } catch {
    // A newer release wrote them.
    return undefined;
  }
}
