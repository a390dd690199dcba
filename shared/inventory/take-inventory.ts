import { TransientError } from '../errors/errors.ts';
import { NO_NAMES, recordedIds, widened } from '../lifecycle/created-names.ts';
import { serverIdOf } from '../lifecycle/machine.ts';
import { carriesMark, searchTag } from '../lifecycle/marks.ts';
import { type CreatedNames, expectsServer, type MachineRecord } from '../lifecycle/record.ts';
import type { Situation } from '../lifecycle/situation.ts';
import { isBootUnconfirmed, isBootUnsettled } from '../lifecycle/state.ts';
import { waitsForNova } from '../lifecycle/waits.ts';
import type { Cloud } from '../openstack/cloud.ts';
import { distinct, type Lookup, type Port, type Resource, type Server, type Volume } from '../openstack/resources.ts';
import { lastDeletion } from '../openstack/server-actions.ts';
import { MINUTE } from '../platform/clock.ts';
import { allFinished } from '../platform/concurrency.ts';
import { unique } from '../text/json.ts';
import { type Attachments, findAttachments, NO_ATTACHMENTS } from './attachments.ts';
import { EMPTY_INVENTORY, type Inventory } from './inventory.ts';
import { isRecorded, ownsFloatingIp, ownsPort, ownsServer, ownsTrunk, ownsVolume } from './ownership.ts';
import { sharedReads } from './shared-reads.ts';

export interface Scope {
  /** The credentials lead to the very cloud and project that the record names. */
  onRecord: boolean;
  /** Also trunks, volumes and floating IPs, which a plain poll has no use for. */
  everything: boolean;
  /** A server that is still there goes first, so nothing else need be read yet. Nor does a forbidden read stop the rest. */
  forTeardown?: boolean;
}

/** Reads what the cloud holds for one Machine. Whatever cannot be read is thrown, never left out. */
export async function takeInventory(cloud: Cloud, situation: Situation, scope: Scope): Promise<Inventory> {
  const { machine, record, policy } = situation;
  const id = serverIdOf(machine, record);
  let { pointed, server } = byOwnership(
    id === undefined ? undefined : await readPointer(cloud, situation, id, scope.forTeardown),
    record,
  );
  const isRetained = (one: Server): boolean =>
    one.status === 'SOFT_DELETED' && (policy.softDelete === 'keep' || !!record.forceRefused);
  if (server && scope.forTeardown && !isRetained(server))
    return { ...EMPTY_INVENTORY, pointer: { kind: 'found', id: server.id, server } };

  const createdNames = record.search
    ? widened(record.createdNames, machine.createdNames())
    : (record.createdNames ?? NO_NAMES);
  const building = server?.status === 'BUILD' && !scope.everything;
  const seenPorts = building ? [] : await findPorts(cloud, situation, createdNames, server);
  // Deleting a server unbinds its ports. Read before that, a lost server would pass for a bad build, and be replaced.
  if (server && seemsCutOff(server, seenPorts, record))
    ({ pointed, server } = byOwnership(await cloud.compute.server(server.id), record));
  const { otherServers: others, strangerIds } = await findOtherServers(cloud, situation, id, seenPorts);
  const serverIds = [...(pointed && !server ? [] : [id ?? []].flat()), ...others.map((other) => other.id)];
  const ports = seenPorts.filter((port) => ownsPort(port, record, createdNames, serverIds));
  const servers = server ? [server, ...others] : others;
  const seen = scope.everything
    ? await findAttachments(cloud, record, createdNames, { servers, ports }, scope.forTeardown)
    : NO_ATTACHMENTS;
  const retained = (scope.forTeardown ? servers : others).filter(isRetained);
  const otherServers = others.filter((other) => !retained.includes(other));
  const inventory: Inventory = {
    otherServers,
    strangerIds,
    ...sorted(record, { ports, seenPorts, seen, serverIds, retained }),
  };

  if (id === undefined) {
    if (otherServers.length === 0) inventory.vanishedServerId = await findVanished(cloud, situation);
  } else if (server && retained.includes(server)) {
    inventory.pointer = { kind: 'gone', id };
  } else if (pointed) {
    inventory.pointer = { kind: server ? 'found' : 'foreign', id, server: pointed };
  } else {
    const proven = scope.onRecord || ports.length > 0 || (await hasSecondWitness(cloud, situation, id));
    inventory.pointer = { kind: proven ? 'gone' : 'unproven', id };
  }
  if (pointed && !server) inventory.strangerIds = [...strangerIds, pointed.id];
  if (!server && otherServers.length === 0 && restsOnAList(situation, id) && (await cloud.compute.hidesServers())) {
    throw new TransientError(
      'CellDown',
      'A Nova cell is unreachable, so a server of this Machine could be hidden in it.',
    );
  }
  return inventory;
}

/** Sorts what was seen by whose it is. */
function sorted(
  record: MachineRecord,
  found: { ports: Port[]; seenPorts: Port[]; seen: Attachments; serverIds: string[]; retained: Server[] },
): Omit<Inventory, 'otherServers' | 'strangerIds'> {
  const { ports, seenPorts, seen, serverIds, retained } = found;
  const trunks = seen.trunks.filter((trunk) => ownsTrunk(trunk, record, ports));
  const volumes = seen.volumes.filter((volume) => ownsVolume(volume, record, serverIds, ports));
  const floatingIps = seen.floatingIps.filter((ip) => ownsFloatingIp(ip, record, ports));
  const owned = new Set<Resource>([...ports, ...trunks, ...volumes, ...floatingIps]);
  const rest = [...seenPorts, ...seen.volumes, ...seen.floatingIps].filter((one) => !owned.has(one));
  const goesWithServer = (volume: Volume): boolean => retained.some(({ id }) => volume.serverIds.includes(id));
  const isLoose = (one: Resource): boolean =>
    one.kind === 'port' ? !one.deviceId : one.kind === 'volume' && one.serverIds.length === 0;
  return {
    ports,
    trunks,
    floatingIps,
    volumes: volumes.filter((volume) => !goesWithServer(volume)),
    retained: [...retained, ...volumes.filter(goesWithServer)],
    borrowedFloatingIps: seen.floatingIps.filter((ip) => !owned.has(ip) && ports.some(({ id }) => id === ip.portId)),
    unproven: rest.filter((one) => isRecorded(one, record)),
    namesakes: rest.filter((one) => !one.stamp && isLoose(one)),
    unread: seen.unread,
  };
}

/** `pointed` is whatever has the id, and `server` is the same only if it is the Machine's. */
function byOwnership(looked: Lookup<Server> | undefined, record: MachineRecord): { pointed?: Server; server?: Server } {
  const pointed = looked?.kind === 'found' ? looked.value : undefined;
  return { pointed, server: pointed && ownsServer(pointed, record) ? pointed : undefined };
}

function seemsCutOff({ id, status, going }: Server, ports: readonly Port[], { attempt }: MachineRecord): boolean {
  const unbound = (port: Port): boolean => port.deviceId !== id && !!attempt?.ports.some((own) => own.id === port.id);
  return status === 'ACTIVE' && !going && ports.some(unbound);
}

/** With `expectIt`, a server that was there when last seen is looked for together with other Machines'. */
export function readPointer(
  { session, compute }: Cloud,
  { machine, record }: Situation,
  id: string,
  expectIt = false,
): Promise<Lookup<Server>> {
  const likely = expectIt && !record.inherited && expectsServer(record) && !waitsForNova(machine, record);
  return likely ? sharedReads(session).expectedServer(id, record.owner) : compute.server(id);
}

/** Whether "there is no server" would be concluded from a list, with nothing like a fence to make it safe. */
function restsOnAList({ machine, record }: Situation, id: string | undefined): boolean {
  return (
    (record.search === true && id === undefined) ||
    (machine.deleting && (isBootUnsettled(record) || record.unseenBoot === true))
  );
}

async function findPorts(
  cloud: Cloud,
  { record }: Situation,
  createdNames: CreatedNames,
  server?: Server,
): Promise<Port[]> {
  const { network } = cloud;
  const ports = await sharedReads(cloud.session).portsNamed(createdNames.ports);
  // A renamed port is still ours, and must not be taken for a deleted one.
  const missing = recordedIds(record, 'port').filter((id) => !ports.some((port) => port.id === id));
  ports.push(...(await network.ports({ id: missing })));
  if (record.search) {
    if (server) ports.push(...(await network.ports({ device_id: server.id })));
    if (await network.hasExtension('standard-attr-tag'))
      ports.push(...(await network.ports({ tags: searchTag(record.owner) })));
  }
  return distinct(ports);
}

async function findOtherServers(
  { compute }: Cloud,
  { record }: Situation,
  pointerId: string | undefined,
  ports: readonly Port[],
): Promise<Pick<Inventory, 'otherServers' | 'strangerIds'>> {
  const { owner, search, openUntil, attempt } = record;
  const listed = search || openUntil !== undefined ? await compute.servers({ tag: searchTag(owner) }) : [];
  // A search can inherit ports whose boot is still on its way, under an earlier mark or another controller's.
  const unsettled = pointerId === undefined && (isBootUnconfirmed(record) || record.unseenBoot === true);
  // And a server may have lost its tags, or a cloud may never keep them.
  const untagged = (search || unsettled) && pointerId === undefined && listed.length === 0 && !record.unseenBoot;
  if (untagged || (record.inherited && (search || unsettled)))
    listed.push(...(await compute.servers({ name: owner.name })));
  // A list by tag hides a server that is soft-deleted or untagged, and a stray may have no port that leads to it.
  if (record.unseenBoot && !search) {
    const everNamed = await compute.servers({ name: owner.name, changedSince: 0 });
    listed.push(...everNamed.filter(({ status }) => status !== 'DELETED'));
  }

  // A port's binding is evidence even while the server's cell is down: the read by id then fails, as it should.
  const awaitsBoot = ({ id }: Port): boolean => unsettled && attempt?.ports.some((own) => own.id === id) === true;
  const bound = ports
    .filter((port) => search || carriesMark(port, owner) || awaitsBoot(port))
    .flatMap(({ deviceId }) => deviceId ?? []);
  const ids = unique([...listed.filter((server) => ownsServer(server, record)).map(({ id }) => id), ...bound]);
  const read = await allFinished(ids.filter((id) => id !== pointerId).map((id) => compute.server(id)));
  const servers = read.flatMap((answer) => (answer.kind === 'found' ? [answer.value] : []));
  const awaited = ({ id, stamp }: Server): boolean =>
    ports.some((port) => port.deviceId === id && awaitsBoot(port)) ||
    (unsettled && stamp !== undefined && stamp.attempt === attempt?.id);
  // Beside a known server, a namesake from the stock controller may be anyone's leftover.
  const owned = (server: Server): boolean =>
    carriesMark(server, owner) ||
    (pointerId === undefined && (search === true || awaited(server)) && ownsServer(server, record));
  return {
    otherServers: servers.filter(owned),
    strangerIds: servers.filter((server) => !owned(server)).map(({ id }) => id),
  };
}

/** A server that came and went unseen may have used up its bootstrap token: it must not be booted again. */
async function findVanished({ session, compute }: Cloud, { machine, record }: Situation): Promise<string | undefined> {
  const { attempt, owner } = record;
  if (machine.deleting || record.search || !attempt || !isBootUnconfirmed(record)) return undefined;
  const changedSince = session.wire.cloudTime(attempt.bootAt ?? 0) - 5 * MINUTE;
  const changed = await compute.servers({ name: owner.name, changedSince });
  const gone = changed.find(
    (server) => /DELETED$/.test(server.status) && ownsServer(server, record) && server.stamp?.attempt === attempt.id,
  );
  // One that never ran may be a bad build that machineq itself was clearing away when the record was lost.
  return record.inherited && !gone?.everActive ? undefined : gone?.id;
}

/** Another project's server gives the same 404 as a deleted one. */
async function hasSecondWitness({ compute }: Cloud, { record }: Situation, id: string): Promise<boolean> {
  if (lastDeletion(await compute.actions(id))) return true;
  const { cluster } = record.owner;
  // The cluster's other servers show that this is its project.
  return cluster !== '' && (await compute.servers({ tag: cluster })).some(({ tags }) => tags.includes(cluster));
}
