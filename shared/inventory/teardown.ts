import { type Reason, reason } from '../errors/reason.ts';
import type { Cloud } from '../openstack/cloud.ts';
import type { Port, Resource, Volume } from '../openstack/resources.ts';
import { allFinished } from '../platform/concurrency.ts';
import { type Inventory, serversIn } from './inventory.ts';

export function isDeletable({ status, serverIds }: Volume): boolean {
  return serverIds.length === 0 && /^(available|error|error_extending|error_restoring)$/.test(status);
}

/** An action that every step has a use for. */
export interface Remove {
  kind: 'remove';
  resources: Resource[];
}

export type TeardownMove = Remove | { kind: 'wait' | 'blocked'; why: Reason };

/** What can be deleted next, in the order that the cloud insists on. Undefined once nothing is left. */
export function nextInTeardown(inventory: Inventory): TeardownMove | undefined {
  const { floatingIps, trunks, ports, volumes, strangerIds } = inventory;
  const servers = serversIn(inventory);
  if (servers.length > 0) return { kind: 'remove', resources: servers };

  const taken = ports.find(({ deviceId }) => strangerIds.some((id) => id === deviceId));
  if (taken) return { kind: 'blocked', why: takenByStranger(taken) };
  if (floatingIps.length + trunks.length > 0) return { kind: 'remove', resources: [...floatingIps, ...trunks] };
  const free = [...ports, ...volumes.filter(isDeletable)];
  if (free.length > 0) return { kind: 'remove', resources: free };

  const [volume] = volumes;
  if (!volume) return undefined;
  const state = `Volume ${volume.name} (${volume.id}) is ${volume.status}.`;
  return /^(deleting|creating|downloading|detaching)$/.test(volume.status)
    ? { kind: 'wait', why: reason('VolumePending', state) }
    : { kind: 'blocked', why: reason('ResourceInUse', state) };
}

export function takenByStranger({ id, deviceId }: Port): Reason {
  return reason('ResourceInUse', `Port ${id} is in use by server ${deviceId}, which is not this Machine's.`);
}

export function removeResource({ compute, network, storage }: Cloud, resource: Resource): Promise<void> {
  if (resource.kind === 'server') return compute.deleteServer(resource);
  return resource.kind === 'volume' ? storage.deleteVolume(resource) : network.delete(resource);
}

export async function removeAll(cloud: Cloud, { resources }: Remove): Promise<void> {
  await allFinished(resources.map((resource) => removeResource(cloud, resource)));
}
