import * as z from 'zod';
import { Conflict } from '../kubernetes/client.ts';
import { Lease, type LeaseRef, microTime } from '../kubernetes/lease.ts';
import { LEASES } from '../kubernetes/objects.ts';
import { SECOND } from '../platform/clock.ts';
import { QueueAddress } from './queue-address.ts';
import { digest } from '../text/json.ts';
import { growable } from '../text/stored-format.ts';
import type { Runtime } from './runtime.ts';

/** The label of a controller's Lease, and the annotation that describes the controller. */
export const PRESENCE_KEY = 'machineq.io/controller';
export const PRESENCE_VERSION = 1;
/** Where the Lease of a controller of all namespaces is. */
export const COMMON_NAMESPACE = 'default';
/** Heartbeats come every 45 to 60 s, so one may be lost. */
export const GONE_AFTER_SECONDS = 180;
const RENEW_MS = 40 * SECOND;

export const Presence = growable({
  v: z.literal(PRESENCE_VERSION),
  apis: z.array(z.string()),
  selector: z.string().optional(),
  allNamespaces: z.boolean(),
  queues: QueueAddress.optional().catch(undefined),
});
export type Presence = z.infer<typeof Presence>;

type Scope = Pick<Runtime, 'apis' | 'namespace' | 'policy'>;

/** Copies of one controller share it. Controllers of other APIs or selectors have their own. */
export function presenceLeaseOf({ apis, namespace, policy }: Scope): LeaseRef {
  const scope = digest([apis.map(({ name }) => name), policy.selector ?? '', namespace === undefined], 8);
  return { namespace: namespace ?? COMMON_NAMESPACE, name: `machineq-controller-${scope}` };
}

/** Says in the cluster that this controller is alive, unless that was just said. */
export async function showPresence(runtime: Runtime): Promise<void> {
  const { kube, leases, clock, apis, namespace, policy, queueAddress } = runtime;
  const ref = presenceLeaseOf(runtime);
  const lease = await leases.read(ref);
  const now = clock.now();
  if (Math.abs(now - Date.parse(lease?.spec.renewTime ?? '')) < RENEW_MS) return;

  const presence: Presence = {
    v: PRESENCE_VERSION,
    apis: apis.map(({ name }) => name),
    selector: policy.selector,
    allNamespaces: namespace === undefined,
    queues: queueAddress,
  };
  const marks = { labels: { [PRESENCE_KEY]: 'true' }, annotations: { [PRESENCE_KEY]: JSON.stringify(presence) } };
  const spec = { holderIdentity: 'machineq', leaseDurationSeconds: GONE_AFTER_SECONDS, renewTime: microTime(now) };
  try {
    if (lease) {
      const { resourceVersion } = lease.metadata;
      await kube.patch({ ...LEASES, ...ref }, { metadata: { resourceVersion, ...marks }, spec });
    } else {
      const body = { apiVersion: LEASES.apiVersion, kind: 'Lease', metadata: { ...ref, ...marks }, spec };
      await kube.create({ ...LEASES, namespace: ref.namespace }, body, Lease);
    }
  } catch (error) {
    // Another copy has just done it.
    if (!(error instanceof Conflict)) throw error;
  }
}
