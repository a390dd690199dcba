import { reason } from '../../shared/errors/reason.ts';
import type { Inventory } from '../../shared/inventory/inventory.ts';
import { isDeletable, type Remove } from '../../shared/inventory/teardown.ts';
import type { NodeFacts } from '../../shared/kubernetes/nodes.ts';
import { type Decision, retry, wait } from '../../shared/lifecycle/decision.ts';
import { carriesMark } from '../../shared/lifecycle/marks.ts';
import type { MachineRecord } from '../../shared/lifecycle/record.ts';
import type { Situation } from '../../shared/lifecycle/situation.ts';
import { describe, type Resource } from '../../shared/openstack/resources.ts';
import { SECOND } from '../../shared/platform/clock.ts';

/** Removes what late or repeated creates left beside the real server. Undefined if there is nothing. */
export function decideStrays(
  { machine, record }: Situation,
  inventory: Inventory,
  nodes: NodeFacts[],
): Decision<Remove> | undefined {
  const strays = straysIn(record, inventory);
  if (strays.length === 0) return undefined;
  const inUse = strays.find(
    ({ id }) => id === machine.providerServerId || nodes.some(({ serverId }) => serverId === id),
  );
  if (inUse)
    return retry(
      record,
      reason('DuplicateServers', `Server ${inUse.id} also carries this Machine's mark, and is in use.`),
    );
  const summary = `Delete ${describe(strays)}, left by a create that took effect late.`;
  return {
    ...wait(record, reason('ServerDeleting', summary), 10 * SECOND),
    summary,
    action: { kind: 'remove', resources: strays },
  };
}

/** What carries the Machine's own mark but is no part of its server, and can be deleted now. */
function straysIn(record: MachineRecord, inventory: Inventory): Resource[] {
  const marked = (resource: Resource): boolean => carriesMark(resource, record.owner);
  const servers = inventory.otherServers.filter(marked);
  if (servers.length > 0 || !inventory.pointer) return servers;

  const { ports = [], volumeIds = [] } = record.attempt ?? {};
  const sparePorts = inventory.ports.filter(
    (port) => marked(port) && port.deviceId === undefined && !ports.some(({ id }) => id === port.id),
  );
  const spareTrunks = inventory.trunks.filter(({ portId }) => sparePorts.some(({ id }) => id === portId));
  const spareVolumes = inventory.volumes.filter(
    (volume) => marked(volume) && isDeletable(volume) && !volumeIds.includes(volume.id),
  );
  return spareTrunks.length > 0 ? spareTrunks : [...sparePorts, ...spareVolumes];
}
