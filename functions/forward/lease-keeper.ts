import { TransientError } from '../../shared/errors/errors.ts';
import type { Reason } from '../../shared/errors/reason.ts';
import { holderOf } from '../../shared/kubernetes/lease.ts';
import type { Controls } from '../../shared/lifecycle/controls.ts';
import { DEAD_LETTER_VERSION, deadLetterId } from '../../shared/lifecycle/dead-letter.ts';
import type { MachineApi } from '../../shared/machines/machine-api.ts';
import { MINUTE, SECOND, timestamp } from '../../shared/platform/clock.ts';
import { sendDeadLetters } from '../../shared/reconcile/dead-letters.ts';
import type { Runtime } from '../../shared/reconcile/runtime.ts';
import { namespacesWithProblems, readControls, updateControls } from '../../shared/reconcile/safety/controls.ts';
import {
  ACT_AFTER_ANNOTATION,
  leaseLost,
  MARGIN_MS,
  OUR_HOLDER,
  takeOverStateIn,
} from '../../shared/reconcile/safety/take-over.ts';
import { messageOf } from '../../shared/text/plain.ts';

const CHECK_MS = 10 * SECOND;

export interface Standing {
  controls: Controls;
  /** Why machineq has stopped where it should act. */
  leaseLost?: Reason;
}

interface Listener {
  resumed(): void;
  /** The controls have been read again. Namespaces that are rightly another controller's are left out. */
  checked(namespaces: Map<string, Standing>): void;
}

interface Place {
  api: MachineApi;
  namespace: string;
  /** Why machineq stands by there. */
  standingBy?: string;
  acted?: boolean;
  leaseLost?: Reason;
  /** As last read. */
  controls?: Controls;
}

/** The forwarder's side of sharing a cluster: it holds the stock controller's Lease if asked to, and knows where not to send work. */
export class LeaseKeeper {
  private readonly runtime: Runtime;
  private readonly listener: Listener;
  private readonly places = new Map<string, Place>();
  private nap = new AbortController();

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
    return this.places.get(`${api}/${namespace}`)?.standingBy !== undefined;
  }

  async run(signal: AbortSignal): Promise<void> {
    signal.addEventListener('abort', () => this.nap.abort(), { once: true });
    let searched = this.runtime.namespace !== undefined;
    while (!signal.aborted) {
      searched ||= await this.findTroubled();
      this.nap = new AbortController();
      for (const place of this.places.values()) await this.check(place);
      const places = [...this.places.values()];
      const active = places.flatMap(({ namespace, controls, standingBy, leaseLost }) =>
        controls && (!standingBy || leaseLost) ? [[namespace, { controls, leaseLost }] as const] : [],
      );
      this.listener.checked(new Map(active));
      if (!signal.aborted) await this.runtime.clock.sleep(CHECK_MS, this.nap.signal);
    }
  }

  /** A namespace whose last Machine has gone is found in no other way, and its problems have yet to end. False: try again. */
  private async findTroubled(): Promise<boolean> {
    const { apis, log } = this.runtime;
    try {
      for (const namespace of await namespacesWithProblems(this.runtime))
        for (const api of apis) this.include(api, namespace);
    } catch (error) {
      if (error instanceof TransientError && error.code === 'ClusterUnavailable') return false;
      log.warn({}, `Cannot look for problems in namespaces without Machines: ${messageOf(error)}`);
    }
    return true;
  }

  private async check(place: Place): Promise<void> {
    const { runtime } = this;
    const { api, namespace, standingBy } = place;
    // The watch reports an unreachable cluster already.
    const complain = (doing: string) => (error: unknown) => {
      const level = error instanceof TransientError && error.code === 'ClusterUnavailable' ? 'debug' : 'error';
      runtime.log[level]({ namespace }, `Cannot ${doing}: ${messageOf(error)}`);
    };
    if (runtime.policy.takeOver)
      await holdStockLease(runtime, api, namespace).catch(complain("hold the stock controller's Lease"));
    try {
      const takeOver = await takeOverStateIn(runtime, api, namespace);
      // Only the forwarder that sees it happen, or each scheduled one would say it again.
      if (!takeOver.acts && takeOver.lapsed && place.acted)
        await reportNamespaceStuck(runtime, namespace, takeOver.why);
      place.acted = takeOver.acts;
      place.controls = takeOver.controls;
      place.leaseLost = !takeOver.acts && takeOver.why.code === 'LeaseLost' ? takeOver.why : undefined;
      place.standingBy = takeOver.acts ? undefined : takeOver.why.message;
      if (place.standingBy === standingBy) return;
      if (!takeOver.acts)
        return runtime.log.warn({ namespace, code: takeOver.why.code }, `Standing by: ${takeOver.why.message}`);
      runtime.log.info({ namespace }, 'no longer standing by');
      this.listener.resumed();
    } catch (error) {
      complain('tell who is in charge')(error);
    }
  }
}

/** Long, so that the stock controller stays idle while machineq restarts or is upgraded. */
const HOLD_SECONDS = 3600;
const RENEW_MS = MINUTE;
/** A displaced leader goes on working until its renewal gives up, which takes up to 130 s. */
const LEAST_DISPLACEMENT_MS = 120 * SECOND;

/** Takes the stock controller's Lease, or renews our hold on it. Once lost or released, it is never taken again unasked. */
export async function holdStockLease(runtime: Runtime, api: MachineApi, namespace: string): Promise<void> {
  const { leases, clock, log } = runtime;
  if (!api.stockLease) return;
  const ref = { namespace, name: api.stockLease };
  // In this order: `release` and a take-over each write the Lease on the far side of the controls.
  const lease = await leases.read(ref);
  const controls = await readControls(runtime, namespace);
  const now = clock.now();
  const noteLease = (state: 'held' | 'lost'): Promise<unknown> =>
    updateControls(runtime, namespace, (latest) => (latest.released ? latest : { ...latest, lease: state }));
  if (controls.released || controls.lease === 'lost') return;

  if (lease?.spec.holderIdentity === OUR_HOLDER) {
    if (!(Math.abs(now - Date.parse(lease.spec.renewTime ?? '')) < RENEW_MS))
      await leases.write(ref, lease, OUR_HOLDER, HOLD_SECONDS);
    if (!controls.lease) await noteLease('held');
  } else if (controls.lease === 'held') {
    // Another copy may have taken it between our two reads.
    const latest = await leases.read(ref);
    if (latest?.spec.holderIdentity === OUR_HOLDER) return;
    await reportNamespaceStuck(runtime, namespace, leaseLost(namespace, ref.name, latest));
    await noteLease('lost');
  } else {
    const leadMs = Math.max((lease?.spec.leaseDurationSeconds ?? 0) * SECOND, LEAST_DISPLACEMENT_MS) + MARGIN_MS;
    const actAfter = timestamp(holderOf(lease, now - leadMs) ? now + leadMs : now);
    if (!(await leases.write(ref, lease, OUR_HOLDER, HOLD_SECONDS, { [ACT_AFTER_ANNOTATION]: actAfter }))) return;
    log.info({ namespace, actAfter }, "took the stock controller's Lease");
    await noteLease('held');
  }
}

export function reportNamespaceStuck(runtime: Runtime, namespace: string, why: Reason): Promise<void> {
  const [id, now] = [deadLetterId(namespace, 'stuck', why.code), runtime.clock.now()];
  return sendDeadLetters(runtime, [
    {
      v: DEAD_LETTER_VERSION,
      id,
      kind: 'stuck',
      step: 'forward',
      namespace,
      cause: why,
      since: now,
      at: now,
      tries: 0,
    },
  ]);
}
