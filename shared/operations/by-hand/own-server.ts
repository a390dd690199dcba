import { takeInventory } from '../../inventory/take-inventory.ts';
import { admit } from '../../lifecycle/admit.ts';
import { currentRecord, serverIdOf } from '../../lifecycle/machine.ts';
import { type Cloud, cloudOf } from '../../openstack/cloud.ts';
import type { Server } from '../../openstack/resources.ts';
import { connect } from '../../reconcile/credentials.ts';
import type { Runtime } from '../../reconcile/runtime.ts';
import type { Member } from '../fleet.ts';

/** The Machine's server, proven to be its own as a step would prove it, or why there is none. */
export async function ownServer(
  runtime: Runtime,
  { api, machine }: Member,
): Promise<{ cloud: Cloud; server: Server } | { why: string }> {
  const now = runtime.clock.now();
  const record = currentRecord(machine) ?? admit(machine, now, undefined).record;
  const id = serverIdOf(machine, record);
  if (id === undefined) return { why: 'It has no server.' };
  const { session, onRecord } = await connect(runtime, api, machine, record);
  const cloud = cloudOf(session);
  const situation = { machine, record, policy: runtime.policy, now, nonce: '' };
  const { pointer } = await takeInventory(cloud, situation, { onRecord, everything: false });
  if (pointer?.kind === 'found') return { cloud, server: pointer.server };
  return {
    why: pointer?.kind === 'foreign' ? `Server ${id} is not this Machine's.` : `Nova does not show server ${id}.`,
  };
}
