import type { Cloud } from '../../shared/openstack/cloud.ts';
import { hadNoEffect } from '../../shared/openstack/faults.ts';
import type { ResolvedSpec } from '../../shared/openstack/server-spec.ts';
import type { Acting } from '../../shared/reconcile/step.ts';
import { digest } from '../../shared/text/json.ts';
import { messageOf } from '../../shared/text/plain.ts';

// Longer than a create of unknown outcome is given to land, so that the next holder sees the group if it was made.
const GROUP_LEASE_SECONDS = 120;

/** Nova lets many groups share a name, so Machines that race for one take a Lease. False while another holds it. */
export async function ensureServerGroup(
  { runtime: { leases, log }, record: { owner }, nonce }: Acting,
  cloud: Cloud,
  { serverGroup, serverSpec }: ResolvedSpec,
  onCreated: (id: string) => void,
): Promise<boolean> {
  if (!serverGroup || serverGroup.id !== undefined) return true;
  const { name } = serverGroup;
  const lease = {
    namespace: owner.namespace,
    name: `machineq-server-group-${digest([await cloud.session.projectId(), name], 12)}`,
  };
  // It runs out by itself, so a failure here must not hide what became of the group.
  const release = (): Promise<void> =>
    leases
      .release(lease, nonce)
      .catch((error: unknown) => log.warn({ ...lease, error: messageOf(error) }, 'Lease not given back'));
  let creating = false;
  try {
    // Taking it may fail and yet be stored.
    if ((await leases.acquire(lease, nonce, GROUP_LEASE_SECONDS)) !== nonce) return false;
    creating = !(await cloud.compute.serverGroups()).some((group) => group.name === name);
    if (creating) onCreated((await cloud.compute.createServerGroup(name, serverSpec.serverGroup?.policy)).id);
  } catch (error) {
    if (!creating || hadNoEffect(error)) await release();
    throw error;
  }
  await release();
  return true;
}
