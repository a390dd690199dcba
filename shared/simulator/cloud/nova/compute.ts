// What the scheduler and the compute host do with a server after the API has answered.
import { timestamp } from '../../../platform/clock.ts';
import type { Actor, Boot, Port, Project, Server } from '../model.ts';
import { bindPort, removePort, unbindPort } from '../neutron/ports.ts';
import { type CloudState, delayIn, takeNext } from '../state.ts';
import { addVolume, startDeletingVolume, volumeQuotaProblem } from '../volumes.ts';
import { isCellDown, isHostKnownDown, place } from './scheduler.ts';

/** How often a host still binds the ports of a server that was deleted on its way there. */
const LATE_BINDING_CHANCE = 0.25;

export type BootOrder = Omit<Boot, 'id' | 'project' | 'bootedAt'>;

export function changeServer(cloud: CloudState, server: Server, changes: Partial<Server>): void {
  cloud.servers.update(server, { ...changes, updated: cloud.cloudTime });
}

export function faultOf(cloud: CloudState, message: string): Server['fault'] {
  return { code: 500, message, created: timestamp(cloud.cloudTime) };
}

export function recordAction(cloud: CloudState, server: Server, action: string, byNova = false): void {
  server.actions.unshift({ action, at: cloud.cloudTime, requestId: `req-${cloud.uuid()}`, byNova });
}

function charge({ project: { used }, boot: { flavor } }: Server, sign: 1 | -1): void {
  used.instances += sign;
  used.cores += sign * flavor.vcpus;
  used.ram += sign * flavor.ram;
}

export function isHostSilent(cloud: CloudState, server: Server): boolean {
  return isCellDown(cloud, server.boot.zone) || cloud.computeDownSince !== undefined;
}

function isGone(server: Server): boolean {
  return server.status === 'DELETED';
}

/** Adds the row of a server that has yet to be built, and reserves its volumes. */
export function addServer(cloud: CloudState, project: Project, userId: string, order: BootOrder): Server {
  const boot: Boot = { ...order, id: cloud.uuid(), project: project.name, bootedAt: cloud.now };
  const server = cloud.servers.add({
    id: boot.id,
    serial: cloud.boots.push(boot),
    boot,
    project,
    userId,
    name: boot.name,
    tags: [...boot.tags],
    metadata: { ...boot.metadata },
    status: 'BUILD',
    taskState: 'scheduling',
    locked: false,
    hasHost: false,
    spawning: false,
    cachedPortIds: [],
    attachments: [],
    actions: [],
    created: cloud.cloudTime,
    updated: cloud.cloudTime,
  });
  charge(server, 1);
  cloud.serverGroups.get(boot.serverGroupId ?? '')?.members.add(server.id);
  for (const { source_type, uuid = '', delete_on_termination = false } of boot.blockDevices) {
    if (source_type === 'volume') attachVolume(cloud, server, uuid, delete_on_termination, 'reserved');
  }
  return server;
}

export function attachVolume(
  cloud: CloudState,
  server: Server,
  volumeId: string,
  deleteOnTermination: boolean,
  status: 'reserved' | 'in-use',
): void {
  Object.assign(cloud.volumes.get(volumeId)!, { status, serverId: server.id });
  server.attachments.push({ volumeId, deleteOnTermination });
}

export function startBuild(cloud: CloudState, server: Server): void {
  server.doomedBy = takeNext(cloud.buildFailures);
  cloud.after(cloud.timings.schedule, () => schedule(cloud, server));
}

/** Skips the wait, for a server that is meant to have been there all along. */
export function buildAtOnce(cloud: CloudState, server: Server): void {
  recordAction(cloud, server, 'create');
  server.hasHost = true;
  const problem = plugPorts(cloud, server);
  if (problem) failOnHost(cloud, server, problem);
  else activate(cloud, server);
}

function schedule(cloud: CloudState, server: Server): void {
  if (server.status !== 'BUILD') return;
  recordAction(cloud, server, 'create');
  const problem = server.doomedBy?.stage === 'scheduling' ? server.doomedBy.message : place(cloud, server);
  if (problem !== undefined) return failBuild(cloud, server, problem);
  changeServer(cloud, server, { hasHost: true, taskState: null });
  cloud.after(
    cloud.timings.bind,
    () => prepare(cloud, server),
    () => isHostSilent(cloud, server),
  );
}

function prepare(cloud: CloudState, server: Server): void {
  if (isGone(server)) return bindTooLate(cloud, server);
  if (server.status !== 'BUILD') return;
  const problem = plugPorts(cloud, server) ?? prepareVolumes(cloud, server);
  if (problem) return failOnHost(cloud, server, problem);
  changeServer(cloud, server, { spawning: true, taskState: 'spawning' });
  const duration = cloud.timings.spawn + delayIn(server.metadata, 'lab_delay');
  cloud.after(
    duration,
    () => finishSpawn(cloud, server),
    () => isHostSilent(cloud, server),
  );
}

function requestedPorts(cloud: CloudState, server: Server): Port[] {
  return server.boot.portIds.flatMap((id) => cloud.ports.get(id) ?? []);
}

function aborted(server: Server, reason: string): string {
  return `Build of instance ${server.id} aborted: ${reason}`;
}

/** Returns the fault if it cannot. */
function plugPorts(cloud: CloudState, server: Server): string | undefined {
  const ports = requestedPorts(cloud, server);
  const isUsable = ports.length === server.boot.portIds.length && ports.every((port) => !port.device_id);
  if (!isUsable || cloud.down.has('neutron')) {
    return aborted(server, 'Failed to allocate the network(s), not rescheduling.');
  }
  for (const port of ports) bindPort(cloud, port, server.id, server.boot.zone);
  server.cachedPortIds = [...server.boot.portIds];
  return undefined;
}

/** Returns the fault if it cannot. */
function prepareVolumes(cloud: CloudState, server: Server): string | undefined {
  for (const device of server.boot.blockDevices) {
    if (device.destination_type !== 'volume') continue;
    if (cloud.down.has('cinder')) return aborted(server, 'Failure prepping block device.');
    if (device.source_type === 'volume') {
      const volume = cloud.volumes.get(device.uuid ?? '');
      if (!volume) return aborted(server, `Volume ${device.uuid} could not be found.`);
      volume.status = 'in-use';
      continue;
    }
    const size = device.volume_size ?? 1;
    const problem = volumeQuotaProblem(cloud, server.project, size);
    if (problem) return aborted(server, problem);
    const volume = addVolume(cloud, server.project, {
      name: '',
      size,
      imageId: device.uuid,
      type: device.volume_type ?? undefined,
    });
    attachVolume(cloud, server, volume.id, device.delete_on_termination ?? false, 'in-use');
  }
  return undefined;
}

function bindTooLate(cloud: CloudState, server: Server): void {
  if (cloud.down.has('neutron') || cloud.random.fraction() >= LATE_BINDING_CHANCE) return;
  for (const port of requestedPorts(cloud, server)) {
    if (!port.device_id) bindPort(cloud, port, server.id, server.boot.zone);
  }
  cloud.after(
    cloud.timings.spawn,
    () => releasePorts(cloud, server),
    () => cloud.down.has('neutron'),
  );
}

function finishSpawn(cloud: CloudState, server: Server): void {
  server.spawning = false;
  if (isGone(server)) return;
  if (server.taskState === 'deleting') return tearDown(cloud, server);
  if (server.status !== 'BUILD') return;
  if (server.doomedBy) return failOnHost(cloud, server, server.doomedBy.message);
  if (server.metadata.lab_fail === 'yes') return failOnHost(cloud, server, aborted(server, 'lab_fail is set'));
  activate(cloud, server);
}

function activate(cloud: CloudState, server: Server): void {
  server.boot.activeAt = cloud.now;
  changeServer(cloud, server, { status: 'ACTIVE', taskState: null });
}

function failOnHost(cloud: CloudState, server: Server, message: string): void {
  // The clean-up does not ask whose the ports are, so the loser of a race unbinds the winner's.
  for (const port of cloud.down.has('neutron') ? [] : requestedPorts(cloud, server)) {
    if (port.device_id) unbindPort(cloud, port);
  }
  releaseVolumes(cloud, server);
  failBuild(cloud, server, message);
}

function failBuild(cloud: CloudState, server: Server, message: string): void {
  server.boot.failure = { at: cloud.now, message };
  changeServer(cloud, server, { status: 'ERROR', taskState: null, cachedPortIds: [], fault: faultOf(cloud, message) });
}

function releasePorts(cloud: CloudState, server: Server): void {
  for (const port of [...cloud.ports.under(`device_id=${server.id}`)]) {
    // Nova takes a port that it does not remember being given for one of its own making.
    const isRemembered = isGone(server) || server.status === 'ERROR' || server.cachedPortIds.includes(port.id);
    if (isRemembered || cloud.trunks.first(`port_id=${port.id}`)) unbindPort(cloud, port);
    else removePort(cloud, port);
  }
}

function releaseVolumes(cloud: CloudState, server: Server): void {
  for (const { volumeId, deleteOnTermination } of server.attachments.splice(0)) {
    const release = (): void => {
      const volume = cloud.volumes.get(volumeId);
      if (volume?.serverId !== server.id) return;
      Object.assign(volume, { status: 'available', serverId: undefined });
      if (deleteOnTermination) startDeletingVolume(cloud, volume);
    };
    if (cloud.down.has('cinder')) cloud.after(0, release, () => cloud.down.has('cinder'));
    else release();
  }
}

export function startDeletion(cloud: CloudState, server: Server, by: Actor, force: boolean): void {
  server.boot.deletedBy ??= by;
  if (server.status === 'SOFT_DELETED' && !force) return;
  if (server.taskState === 'scheduling') {
    removeServer(cloud, server, by);
    return cloud.servers.remove(server);
  }
  const isRepeat = server.taskState === 'deleting';
  const isStillOnItsWay = server.status === 'BUILD' && !server.spawning;
  if (!server.hasHost || isStillOnItsWay || isHostKnownDown(cloud)) return removeServer(cloud, server, by);
  if (isRepeat) return;
  recordAction(cloud, server, 'delete');
  if (cloud.settings.softDelete && !force && server.boot.activeAt !== undefined) {
    return changeServer(cloud, server, { status: 'SOFT_DELETED', taskState: null });
  }
  changeServer(cloud, server, { taskState: 'deleting' });
  if (!server.spawning) tearDown(cloud, server);
}

function tearDown(cloud: CloudState, server: Server): void {
  cloud.after(
    cloud.timings.deleteServer + delayIn(server.metadata, 'lab_delete_delay'),
    () => removeServer(cloud, server, 'api'),
    () => isHostSilent(cloud, server) || cloud.down.has('neutron'),
  );
}

/** The end of every deletion: the row stays, without its marks. */
export function removeServer(cloud: CloudState, server: Server, by: Actor): void {
  if (isGone(server)) return;
  if (server.actions[0]?.action !== 'delete') recordAction(cloud, server, 'delete');
  server.boot.deletedBy ??= by;
  server.boot.goneAt = cloud.now;
  releasePorts(cloud, server);
  releaseVolumes(cloud, server);
  charge(server, -1);
  cloud.serverGroups.get(server.boot.serverGroupId ?? '')?.members.delete(server.id);
  changeServer(cloud, server, { status: 'DELETED', taskState: null, tags: [], metadata: {}, cachedPortIds: [] });
}
