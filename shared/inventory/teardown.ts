import { carriesMark } from '../lifecycle/marks.ts';
import type { MachineRecord } from '../lifecycle/record.ts';
import type { Resource, Volume } from '../openstack/resources.ts';
import type { Inventory } from './inventory.ts';

export function isDeletable({ status, serverIds }: Volume): boolean {
  return serverIds.length === 0 && /^(available|error|error_extending|error_restoring)$/.test(status);
}

/** What carries the Machine's own mark but is no part of its server, and can be deleted now. */
export function straysIn(record: MachineRecord, inventory: Inventory): Resource[] {
  const marked = (resource: Resource): boolean => carriesMark(resource, record.owner);
  const servers = inventory.otherServers.filter(marked);
  if (servers.length > 0 || !inventory.pointer) return servers;

  const { ports = [], volumeIds = [] } = record.attempt ?? {};
  const sparePorts = inventory.ports.filter(
    (port) => marked(port) && port.deviceId === '' && !ports.some(({ id }) => id === port.id),
  );
  const spareTrunks = inventory.trunks.filter(({ portId }) => sparePorts.some(({ id }) => id === portId));
  const spareVolumes = inventory.volumes.filter(
    (volume) => marked(volume) && isDeletable(volume) && !volumeIds.includes(volume.id),
  );
  return spareTrunks.length > 0 ? spareTrunks : [...sparePorts, ...spareVolumes];
}
