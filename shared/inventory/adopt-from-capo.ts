import { TransientError } from '../errors/errors.ts';
import type { MachineRecord } from '../lifecycle/record.ts';
import type { Situation } from '../lifecycle/situation.ts';
import type { Cloud } from '../openstack/cloud.ts';
import { capoPortsOf, doubtAbout } from './capo-evidence.ts';
import type { Inventory } from './inventory.ts';

/** The record to search with, where CAPO has left this Machine something that the inventory could not call its own. */
export async function withCaposWork(
  cloud: Cloud,
  { machine, record }: Situation,
  { pointer }: Inventory,
): Promise<MachineRecord | undefined> {
  if (!machine.mayBeCapos || !record.inherited || record.adopted !== undefined) return undefined;
  const adopting = (adopted: string): MachineRecord => ({ ...record, adopted, search: true, attempt: undefined });
  // It was adopted and tagged before its record was lost. Its ports were not.
  if (pointer?.kind === 'found') return record.search && !pointer.server.stamp ? adopting(pointer.id) : undefined;
  if (pointer?.kind === 'foreign')
    return (await doubtAbout(cloud, machine, pointer.server)) ? undefined : adopting(pointer.id);
  if (record.server) return undefined;

  const ports = await capoPortsOf(cloud, machine, record.owner);
  // Its server is gone, and has left its ports behind.
  if (pointer && pointer.id === machine.providerServerId)
    return ports.some(({ deviceId }) => deviceId === undefined) ? adopting(pointer.id) : undefined;
  const serverId = record.search ? ports.find(({ deviceId }) => deviceId !== undefined)?.deviceId : undefined;
  if (serverId === undefined || machine.providerId !== undefined) return undefined;
  throw new TransientError(
    'ServerNotOwned',
    `CAPO seems to have booted server ${serverId} for this Machine, which has no provider id to prove it. Set spec.providerID to openstack:///${serverId}, or delete that server.`,
  );
}
