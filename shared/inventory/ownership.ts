import { carriesMark, clusterLabelOf, clusterMarkOf, madeForCluster } from '../lifecycle/marks.ts';
import type { CreatedNames, MachineRecord, Owner } from '../lifecycle/record.ts';
import type { FloatingIp, Port, Server, Trunk, Volume } from '../openstack/resources.ts';
import { volumeDescription } from '../openstack/server-spec.ts';

// A resource is the Machine's if it carries its mark. One that predates the record needs the cluster's marks and
// the exact name instead, and must not be attached to anything else. A name alone is never enough.

export function ownsServer(server: Server, { owner, inherited }: MachineRecord): boolean {
  if (carriesMark(server, owner)) return true;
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
  if (!inherited || !madeForCluster(port, owner) || !isNamedFor(port, owner)) return false;
  return port.deviceId === undefined ? createdNames.ports.includes(port.name) : serverIds.includes(port.deviceId);
}

/** Older installers named the port of `ID-master-0` `ID-master-port-0`. */
function isNamedFor({ name }: Port, owner: Owner): boolean {
  return name.startsWith(`${owner.name}-`) || name === owner.name.replace(/-master-(\d+)$/, '-master-port-$1');
}

export function ownsTrunk(trunk: Trunk, { owner, inherited }: MachineRecord, ports: readonly Port[]): boolean {
  const parent = ports.find(({ id }) => id === trunk.portId);
  if (!parent) return false;
  return (
    carriesMark(trunk, owner) ||
    (inherited === true &&
      [parent.name, parent.name.replace('-master-port-', '-master-trunk-')].includes(trunk.name) &&
      madeForCluster(trunk, owner))
  );
}

export function ownsVolume(
  volume: Volume,
  { owner, inherited, attempt }: MachineRecord,
  serverIds: readonly string[],
  ports: readonly Port[],
): boolean {
  if (carriesMark(volume, owner)) return true;
  const disk = volume.name.slice(owner.name.length + 1);
  const named = volume.name === `${owner.name}-${disk}` && volume.description === volumeDescription(owner.name, disk);
  if (!inherited || !named || isAnotherClusters(volume, owner)) return false;
  if (volume.serverIds.length > 0) return volume.serverIds.every((id) => serverIds.includes(id));
  // The stock controller's volumes do not name their cluster, so something else must tie a loose one to this one.
  const clusterLabel = clusterLabelOf(owner);
  const namedForCluster = clusterLabel !== '' && owner.name.startsWith(`${clusterLabel}-`);
  // A server holds its own volumes, so beside one, ports say nothing about a loose volume.
  const midBuild = serverIds.length === 0 && ports.length > 0;
  return volume.stamp !== undefined || namedForCluster || midBuild || attempt?.volumeIds.includes(volume.id) === true;
}

/** Only an address that the Machine's spec named is ever asked about. */
export function ownsFloatingIp(ip: FloatingIp, { owner, inherited }: MachineRecord, ports: readonly Port[]): boolean {
  if (carriesMark(ip, owner)) return true;
  if (!inherited || !ip.stamp || isAnotherClusters(ip, owner)) return false;
  return ip.portId === undefined || ports.some(({ id }) => id === ip.portId);
}

function isAnotherClusters({ stamp }: Volume | FloatingIp, { cluster }: Owner): boolean {
  return stamp !== undefined && stamp.cluster !== clusterMarkOf(cluster);
}
