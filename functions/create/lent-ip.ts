import { TransientError } from '../../shared/errors/errors.ts';
import { reason } from '../../shared/errors/reason.ts';
import { Conflict } from '../../shared/kubernetes/client.ts';
import { act, type Decision, wait } from '../../shared/lifecycle/decision.ts';
import { waitingSince } from '../../shared/lifecycle/waits.ts';
import type { Cloud } from '../../shared/openstack/cloud.ts';
import { OpenStackError } from '../../shared/openstack/faults.ts';
import type { Port } from '../../shared/openstack/resources.ts';
import type { ServerSpec } from '../../shared/openstack/server-spec.ts';
import { MINUTE, SECOND } from '../../shared/platform/clock.ts';
import type { Context } from '../../shared/reconcile/context.ts';
import type { Acting } from '../../shared/reconcile/step.ts';

export interface ChangeClaim {
  kind: 'claimAddress' | 'dropClaim';
}

/** The address that a pool lends the Machine, or what must happen before there is one. */
export async function planLentIp({
  runtime,
  view,
  situation: { record, now },
}: Context): Promise<Decision<ChangeClaim> | ServerSpec['lentIp']> {
  const claim = await view.addressClaim?.look(runtime.kube);
  const waitMs = Math.min(MINUTE, 2 * SECOND + (now - (waitingSince(record) ?? now)) / 4);
  switch (claim?.is) {
    case 'absent':
      return act(record, `Ask the pool for a floating IP, with IPAddressClaim ${claim.name}.`, {
        kind: 'claimAddress',
      });
    case 'outdated': {
      const summary = `Give up IPAddressClaim ${claim.name}, which is being deleted or names another pool.`;
      return { ...wait(record, reason('DependencyNotReady', summary), waitMs), summary, action: { kind: 'dropClaim' } };
    }
    case 'pending':
      return wait(record, reason('DependencyNotReady', claim.why), waitMs);
    default:
      return claim && { field: claim.field, address: claim.address };
  }
}

export async function changeClaim({ runtime: { kube }, store }: Acting, { kind }: ChangeClaim): Promise<void> {
  if (kind === 'dropClaim') return store.view.addressClaim?.release(kube);
  await store.view.addressClaim?.make(kube).catch((error: unknown) => {
    // Another delivery has made it.
    if (!(error instanceof Conflict)) throw error;
  });
}

/** To the first port that a router connects to the address's network. Neutron says which by refusing the others. */
export async function attachLentIp(
  { network }: Cloud,
  wanted: ServerSpec['lentIp'],
  ports: readonly Port[],
  own: readonly Port[],
): Promise<void> {
  if (!wanted) return;
  const { field, address } = wanted;
  const [ip] = await network.floatingIps({ floating_ip_address: address });
  if (!ip)
    throw new TransientError(
      'DependencyNotReady',
      `${field}: the pool lends ${address}, but the project has no such floating IP.`,
    );
  if (ports.some(({ id }) => id === ip.portId)) return;
  // A create that took effect late can put a twin ahead of the port that was given the address.
  if (ip.portId && !own.some(({ id, deviceId }) => id === ip.portId && deviceId === undefined))
    throw new TransientError('ResourceInUse', `${field}: ${address} is attached to port ${ip.portId}.`);
  let refusal = '';
  for (const port of ports) {
    try {
      return await network.attachFloatingIp(ip.id, port.id, ip.revision);
    } catch (error) {
      const isUnfit =
        error instanceof OpenStackError &&
        (error.type === 'ExternalGatewayForFloatingIPNotFound' || error.status === 400);
      if (!isUnfit) throw error;
      refusal ||= error.words;
    }
  }
  throw new TransientError('DependencyNotReady', `${field}: ${address} fits none of the server's ports. ${refusal}`);
}
