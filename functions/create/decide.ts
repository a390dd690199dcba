import { reason } from '../../shared/errors/reason.ts';
import type { Inventory } from '../../shared/inventory/inventory.ts';
import { again, type Decision, type Situation, wait } from '../../shared/lifecycle/decision.ts';
import { editedFields } from '../../shared/lifecycle/machine.ts';
import { type MachineRecord, withAttempt } from '../../shared/lifecycle/record.ts';
import { abandon, newAttempt, portPointers, widened } from '../../shared/lifecycle/transitions.ts';
import { describe, type Resource } from '../../shared/openstack/resources.ts';
import type { ResolvedSpec } from '../../shared/openstack/server-spec.ts';
import { MINUTE, SECOND } from '../../shared/platform/clock.ts';

export interface CreateObservation {
  plan: ResolvedSpec;
  userData: string | undefined;
  inventory: Inventory;
}

/** What must be settled before the spec is even read. */
export function decideBeforeCreate({ machine, record }: Situation): Decision | undefined {
  // The Machine changes when that arrives, which cuts the wait short.
  if (machine.awaiting) return wait(record, machine.awaiting, 10 * MINUTE);
  const edited = editedFields(machine, record);
  if (edited.length === 0) return undefined;
  return again(withAttempt(record, { stage: 'clearing' }), `Start afresh: ${edited.join(', ')} changed before boot.`);
}

export function decideCreate(situation: Situation, { plan, userData, inventory }: CreateObservation): Decision {
  const { now, policy } = situation;
  const attempt = situation.record.attempt ?? newAttempt(situation);
  const record: MachineRecord = { ...situation.record, attempt };
  const existing = ofAttempt(inventory, attempt.id);
  const ports = plan.ports.flatMap(({ name }) => firstNamed(existing.ports, name) ?? []);
  const volumes = plan.volumes.flatMap(({ name }) => firstNamed(existing.volumes, name) ?? []);
  const booting = withAttempt(record, {
    stage: 'booting',
    bootAt: now,
    ports: portPointers(ports),
    volumeIds: volumes.map(({ id }) => id),
  });
  const open = { openUntil: now + policy.bootGraceMs };

  // Only a record that was rolled back can be this far behind the cloud.
  if (existing.otherServers.length > 0 || inventory.otherServers.some((server) => holdsPort(inventory, server.id))) {
    return again({ ...record, search: true }, 'A server of this Machine exists already: find out which to adopt.');
  }
  // A late arrival may hold the very quota that this attempt is waiting for.
  const strays = inventory.otherServers.filter((server) => !server.going);
  if (strays.length > 0) {
    const summary = `Delete ${describe(strays)}, left by an earlier attempt.`;
    return { ...wait(record, reason('ServerDeleting', summary), SECOND), summary, effect: remove(strays) };
  }
  const taken = ports.find((port) => port.deviceId !== '');
  if (taken)
    return wait(record, reason('ResourceInUse', `Port ${taken.id} is bound to ${taken.deviceId}.`), 60 * SECOND);

  if (!isPrepared(plan, existing)) {
    const footprint = widened(record.footprint, {
      ports: plan.ports.map(({ name }) => name),
      volumes: plan.volumes.map(({ name }) => name),
      floatingIps: plan.serverSpec.floatingIp ? [plan.serverSpec.floatingIp.address] : [],
      trunks: plan.ports.some(({ trunk }) => trunk),
    });
    const summary = 'Create the ports and whatever else the server needs.';
    return again({ ...record, ...open, footprint }, summary, { kind: 'prepare', plan, existing });
  }

  const broken = volumes.find(({ status }) => status.startsWith('error'));
  if (broken)
    return abandon(record, reason('VolumeError', `Cinder could not make volume ${broken.name} (${broken.id}).`));
  const pending = volumes.find(({ status }) => status !== 'available');
  if (pending) {
    const since = record.hold?.cause.code === 'VolumePending' ? record.hold.since : now;
    const ms = Math.min(30 * SECOND, 2 * SECOND + (now - since) / 4);
    return wait(record, reason('VolumePending', `Volume ${pending.name} (${pending.id}) is ${pending.status}.`), ms);
  }

  return {
    summary: 'Boot the server.',
    record: { ...booting, ...open },
    effect: { kind: 'boot', plan, userData },
    // A survey notices the end of the build long before this.
    outcome: { kind: 'wait', cause: reason('ServerBuilding', 'Nova is building the server.'), ms: 60 * SECOND },
  };
}

/** A create that took effect late can leave two of one name. Every delivery must pick the same. */
export function firstNamed<T extends Resource>(resources: readonly T[], name: string): T | undefined {
  return resources.filter((resource) => resource.name === name).sort((a, b) => (a.id < b.id ? -1 : 1))[0];
}

export function hasTags(resource: Resource, tags: readonly string[]): boolean {
  return tags.every((tag) => resource.tags.includes(tag));
}

function isPrepared(plan: ResolvedSpec, { ports, trunks, volumes, floatingIps }: Inventory): boolean {
  const portsReady = plan.ports.every(({ name, tags, trunk }, index) => {
    const port = firstNamed(ports, name);
    if (!port || !hasTags(port, tags)) return false;
    if (trunk && !trunks.some((found) => found.portId === port.id && hasTags(found, tags))) return false;
    return index > 0 || !plan.serverSpec.floatingIp || floatingIps.some(({ portId }) => portId === port.id);
  });
  const groupReady = !plan.serverGroup || plan.serverGroup.id !== undefined;
  return portsReady && groupReady && plan.volumes.every(({ name }) => firstNamed(volumes, name));
}

function ofAttempt(inventory: Inventory, id: string): Inventory {
  const matches = ({ stamp }: Resource): boolean => stamp?.attempt === id;
  return {
    ...inventory,
    otherServers: inventory.otherServers.filter(matches),
    ports: inventory.ports.filter(matches),
    volumes: inventory.volumes.filter(matches),
    floatingIps: [...inventory.floatingIps, ...inventory.borrowedFloatingIps],
  };
}

function holdsPort({ ports }: Inventory, serverId: string): boolean {
  return ports.some(({ deviceId }) => deviceId === serverId);
}

function remove(resources: Resource[]): Decision['effect'] {
  return { kind: 'remove', resources };
}
