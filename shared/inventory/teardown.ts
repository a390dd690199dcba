import { TransientError } from '../errors/errors.ts';
import { type Reason, reason } from '../errors/reason.ts';
import type { Outcome } from '../lifecycle/decision.ts';
import type { MachineRecord } from '../lifecycle/record.ts';
import type { Cloud } from '../openstack/cloud.ts';
import { isForbidden, isOutdated } from '../openstack/faults.ts';
import { describe, type Port, type Resource, type Volume } from '../openstack/resources.ts';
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

/** What can be deleted next. One resource holds up only those that the cloud would not delete before it. */
export function nextInTeardown(inventory: Inventory): TeardownMove | undefined {
  const { floatingIps, trunks, ports, volumes, strangerIds, unproven, unread } = inventory;
  const servers = serversIn(inventory);
  if (servers.length > 0) return { kind: 'remove', resources: servers };

  const taken = ports.filter(({ deviceId }) => strangerIds.some((id) => id === deviceId));
  const isTaken = (portId: string | undefined): boolean => taken.some(({ id }) => id === portId);
  const free = [
    ...[...floatingIps, ...trunks].filter(({ portId }) => !isTaken(portId)),
    ...ports.filter(({ id }) => !isTaken(id) && !trunks.some(({ portId }) => portId === id)),
    ...volumes.filter(isDeletable),
  ];
  if (free.length > 0) return { kind: 'remove', resources: free };

  if (taken[0]) return { kind: 'blocked', why: takenByStranger(taken[0]) };
  if (unproven.length > 0) {
    const message = `The record names ${describe(unproven)}, but nothing else shows that it is this Machine's.`;
    return { kind: 'blocked', why: reason('OwnershipUnproven', message) };
  }
  const [volume] = volumes;
  if (!volume) return unread && { kind: 'blocked', why: unread };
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

/** Tries each of them, whatever becomes of the others. It throws the first error, naming all that is left. */
export async function removeAll(
  cloud: Cloud,
  { resources }: Remove,
): Promise<{ amend: (record: MachineRecord) => MachineRecord; outcome: Outcome } | undefined> {
  const failures = new Map<Resource, unknown>();
  const attempt = (resource: Resource): Promise<unknown> =>
    removeResource(cloud, resource).catch((error: unknown) => failures.set(resource, error));
  // Deleting a port detaches its floating IP, which would race with deleting that.
  const isLater = (one: Resource): boolean =>
    resources.some((other) => other.kind === 'floating-ip' && other.portId === one.id);
  await Promise.all(resources.filter((one) => !isLater(one)).map(attempt));
  await Promise.all(resources.filter(isLater).map(attempt));

  const left = resources.filter((one) => failures.has(one));
  const error = left[0] && failures.get(left[0]);
  if (left.some((one) => one.kind === 'server' && one.status === 'SOFT_DELETED' && isForbidden(failures.get(one))))
    return { amend: (record) => ({ ...record, forceRefused: true }), outcome: { kind: 'again' } };
  if (left.length > 1 && error instanceof TransientError && !isOutdated(error)) {
    const { code, message, retryAfterMs, cause } = error;
    throw new TransientError(code, `${message} Also left: ${describe(left.slice(1))}.`, { retryAfterMs, ...cause });
  }
  if (left.length > 0) throw error;
  return undefined;
}
