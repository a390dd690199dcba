import { recordedIds } from '../lifecycle/created-names.ts';
import {
  carriesMark,
  clusterLabelOf,
  clusterMarkOf,
  describedByCapo,
  isUnmarked,
  madeForCluster,
} from '../lifecycle/marks.ts';
import type { CreatedNames, MachineRecord, Owner } from '../lifecycle/record.ts';
import type { FloatingIp, Port, Resource, Server, Trunk, Volume } from '../openstack/resources.ts';
import { volumeDescription } from '../openstack/server-spec.ts';

// A resource is the Machine's if it carries its mark. Without one it takes two other signs, so that no single field
// can lose it: the record's id with the name, or for what predates the record, the cluster's marks with the name.
// It must then not be attached to anything else. A name alone is never enough, and neither is an id.

export function ownsServer(server: Server, { owner, inherited, adopted }: MachineRecord): boolean {
  if (carriesMark(server, owner)) return true;
  if (server.id === adopted && server.name === owner.name && isUnmarked(server)) return true;
  return inherited === true && server.name === owner.name && madeForCluster(server, owner);
}

export function ownsPort(
  port: Port,
  record: MachineRecord,
  createdNames: CreatedNames,
  serverIds: readonly string[],
): boolean {
  const { owner, inherited } = record;
  if (carriesMark(port, owner)) return true;
  const inPlace = port.deviceId === undefined || serverIds.includes(port.deviceId);
  if (isRecorded(port, record) && inPlace && (isNamedFor(port, owner) || madeForCluster(port, owner))) return true;
  if (record.adopted !== undefined && createdNames.ports.includes(port.name) && isUnmarked(port))
    if (port.deviceId === undefined ? describedByCapo(port, owner) : port.deviceId === record.adopted && inPlace)
      return true;
  if (!inherited || !madeForCluster(port, owner) || !isNamedFor(port, owner)) return false;
  return port.deviceId === undefined ? createdNames.ports.includes(port.name) : inPlace;
}

/** Older installers named the port of `ID-master-0` `ID-master-port-0`. */
function isNamedFor({ name }: Port, owner: Owner): boolean {
  return name.startsWith(`${owner.name}-`) || name === owner.name.replace(/-master-(\d+)$/, '-master-port-$1');
}

export function ownsTrunk(trunk: Trunk, record: MachineRecord, ports: readonly Port[]): boolean {
  const { owner, inherited } = record;
  const parent = ports.find(({ id }) => id === trunk.portId);
  if (!parent) return false;
  if (carriesMark(trunk, owner) || isRecorded(trunk, record)) return true;
  const named = [parent.name, parent.name.replace('-master-port-', '-master-trunk-')].includes(trunk.name);
  if (named && record.adopted !== undefined && isUnmarked(trunk)) return true;
  return named && (inherited ? madeForCluster(trunk, owner) : !trunk.stamp && record.createdNames?.trunks === true);
}

export function ownsVolume(
  volume: Volume,
  record: MachineRecord,
  serverIds: readonly string[],
  ports: readonly Port[],
): boolean {
  const { owner, inherited } = record;
  if (carriesMark(volume, owner)) return true;
  const inPlace = volume.serverIds.every((id) => serverIds.includes(id));
  const hint = volume.name.startsWith(`${owner.name}-`) || volume.description.endsWith(` for ${owner.name}`);
  if (isRecorded(volume, record) && inPlace && hint) return true;
  const disk = volume.name.slice(owner.name.length + 1);
  const named = volume.name === `${owner.name}-${disk}` && volume.description === volumeDescription(owner.name, disk);
  if (!inherited || !named || isAnotherClusters(volume, owner)) return false;
  if (volume.serverIds.length > 0) return inPlace;
  // The stock controller's volumes do not name their cluster, so something else must tie a loose one to this one.
  const clusterLabel = clusterLabelOf(owner);
  const namedForCluster = clusterLabel !== '' && owner.name.startsWith(`${clusterLabel}-`);
  // A server holds its own volumes, so beside one, ports say nothing about a loose volume.
  const midBuild = serverIds.length === 0 && ports.length > 0;
  return volume.stamp !== undefined || namedForCluster || midBuild;
}

/** Only an address that the Machine's spec named is ever asked about. */
export function ownsFloatingIp(ip: FloatingIp, record: MachineRecord, ports: readonly Port[]): boolean {
  const { owner, inherited } = record;
  if (carriesMark(ip, owner)) return true;
  const inPlace = ip.portId === undefined || ports.some(({ id }) => id === ip.portId);
  return inPlace && (isRecorded(ip, record) || (inherited === true && !!ip.stamp && !isAnotherClusters(ip, owner)));
}

/** The record holds its id, and nobody's mark is on it. */
export function isRecorded(resource: Exclude<Resource, Server>, record: MachineRecord): boolean {
  const { stamp, kind, id } = resource;
  return !stamp && recordedIds(record, kind).includes(id);
}

function isAnotherClusters({ stamp }: Volume | FloatingIp, { cluster }: Owner): boolean {
  return stamp !== undefined && stamp.cluster !== clusterMarkOf(cluster);
}
