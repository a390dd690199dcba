import { reason } from '../../shared/errors/reason.ts';
import { type Inventory, serversIn } from '../../shared/inventory/inventory.ts';
import { isDeletable } from '../../shared/inventory/teardown.ts';
import { again, type Decision, retry, wait } from '../../shared/lifecycle/decision.ts';
import type { MachineRecord } from '../../shared/lifecycle/record.ts';
import { describe, type Resource } from '../../shared/openstack/resources.ts';
import { MINUTE, SECOND } from '../../shared/platform/clock.ts';

/** The next resources to delete, in the order that the cloud insists on. Undefined once nothing is left. */
export function decideTeardown(record: MachineRecord, inventory: Inventory): Decision | undefined {
  const { floatingIps, trunks, ports, volumes, strangerIds } = inventory;
  const remove = (resources: Resource[]): Decision =>
    again(record, `Delete ${describe(resources)}.`, { kind: 'remove', resources });

  // The request is repeated on purpose: that is what frees a server whose host has been dead for a minute.
  const servers = serversIn(inventory);
  if (servers.length > 0) {
    const states = servers.map(({ id, status, fault }) => `${id} (${[status, fault].filter(Boolean).join(': ')})`);
    const message = `Nova is deleting server ${states.join(', ')}. If this lasts, an administrator must check its host.`;
    return { ...remove(servers), outcome: { kind: 'wait', cause: reason('ServerDeleting', message), ms: MINUTE } };
  }

  const taken = ports.find(({ deviceId }) => strangerIds.includes(deviceId));
  if (taken) {
    const message = `Port ${taken.id} is in use by server ${taken.deviceId}, which is not this Machine's.`;
    return retry(record, reason('ResourceInUse', message));
  }
  if (floatingIps.length + trunks.length > 0) return remove([...floatingIps, ...trunks]);
  const free = [...ports, ...volumes.filter(isDeletable)];
  if (free.length > 0) return remove(free);

  const [volume] = volumes;
  if (!volume) return undefined;
  const state = `Volume ${volume.name} (${volume.id}) is ${volume.status}`;
  if (/^(deleting|creating|downloading|detaching)$/.test(volume.status)) {
    const waited = record.hold?.cause.code === 'VolumePending';
    return wait(record, reason('VolumePending', `${state}.`), (waited ? 10 : 2) * SECOND);
  }
  return retry(record, reason('ResourceInUse', `${state}.`));
}
