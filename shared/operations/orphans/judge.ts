import type { NodeFacts } from '../../kubernetes/nodes.ts';
import { type Freeze, freezeReason } from '../../lifecycle/controls.ts';
import type { Machine } from '../../lifecycle/machine.ts';
import { markOf } from '../../lifecycle/marks.ts';
import type { Resource } from '../../openstack/resources.ts';
import { volumeDescription } from '../../openstack/server-spec.ts';
import { durationText } from '../../text/duration.ts';
import { groupedBy } from '../../text/grouped.ts';

/** What one Machine that is gone left in one project. */
export interface Remains {
  mark: string;
  cluster: string;
  resources: Resource[];
}

export interface Circumstances {
  /** By the cloud's clock. */
  now: number;
  graceMs: number;
  freeze?: Freeze;
  readyNodes: readonly Pick<NodeFacts, 'name' | 'serverId'>[];
  /** Servers that something still names, and that are proven deleted. */
  deletedServerIds: ReadonlySet<string>;
}

/**
 * Drops whatever a Machine that exists may own. A mark proves ownership, but its absence proves nothing: a Machine
 * that was re-created without its record finds its resources by id and by name.
 */
export function withoutOwned<R extends Remains>(all: readonly R[], machines: readonly Machine[]): R[] {
  const marks = new Set<string>();
  const ids = new Set<string | undefined>();
  const byName = groupedBy(machines, ({ ref }) => ref.name);
  for (const machine of machines) {
    const { ref, uid, cluster, stored } = machine;
    const record = stored.kind === 'read' ? stored.record : undefined;
    marks.add(markOf({ ...ref, uid, cluster }));
    if (record) marks.add(markOf(record.owner));
    const { serverId, ports = [], volumeIds = [] } = record?.attempt ?? {};
    for (const id of [machine.providerServerId, serverId, ...ports.map((port) => port.id), ...volumeIds]) ids.add(id);
  }
  const hasNamesake = ({ cluster, resources }: Remains): boolean =>
    resources.some((resource) =>
      namesakesOf(resource, byName).some(
        // Its label may have been edited or removed, so its namespace is enough.
        (machine) => machine.cluster === cluster || cluster.startsWith(`${machine.ref.namespace}-`),
      ),
    );

  const unowned = all.filter(
    (remains) => !marks.has(remains.mark) && !remains.resources.some(({ id }) => ids.has(id)) && !hasNamesake(remains),
  );
  if (unowned.length === 0) return [];
  // A new Machine may be about to borrow the address that an old one left.
  const wanted = new Set(machines.flatMap((machine) => machine.createdNames().floatingIps));
  const isWanted = (resource: Resource): boolean => resource.kind === 'floating-ip' && wanted.has(resource.address);
  return unowned
    .map((remains) => ({ ...remains, resources: remains.resources.filter((resource) => !isWanted(resource)) }))
    .filter(({ resources }) => resources.length > 0);
}

/** A server has its Machine's name, and anything else adds "-" and a suffix. */
function namesakesOf({ kind, name, description }: Resource, byName: ReadonlyMap<string, Machine[]>): Machine[] {
  if (kind === 'server') return byName.get(name) ?? [];
  return [...name.matchAll(/-/g)].flatMap(({ index }) => {
    const suffix = name.slice(index + 1);
    // "worker-1-0" is far likelier to be of "worker-1" than of "worker", so such a suffix needs more to go on.
    const fits = (machine: Machine): boolean =>
      !suffix.includes('-') ||
      machine.createdNames().ports.includes(name) ||
      description === volumeDescription(machine.ref.name, suffix);
    return byName.get(name.slice(0, index))?.filter(fits) ?? [];
  });
}

export function ageOf({ created }: Resource, now: number): number | undefined {
  const at = created ? Date.parse(/(Z|[+-]\d\d:\d\d)$/.test(created) ? created : `${created}Z`) : NaN;
  return Number.isNaN(at) ? undefined : Math.max(0, now - at);
}

/** Why this must not be deleted now. Undefined if it may be. */
export function reasonToKeep(resource: Resource, remains: Remains, circumstances: Circumstances): string | undefined {
  return reasonToKeepAll(remains, circumstances) ?? strangerUsing(resource, remains, circumstances);
}

function reasonToKeepAll(
  { resources }: Remains,
  { now, graceMs, freeze, readyNodes }: Circumstances,
): string | undefined {
  const servers = resources.filter(({ kind }) => kind === 'server');
  const node = readyNodes.find(({ name, serverId }) =>
    servers.some((server) =>
      serverId === undefined ? name.split('.')[0] === server.name.split('.')[0] : serverId === server.id,
    ),
  );
  if (node) return `Node ${node.name} is Ready.`;
  if (freeze) return freezeReason(freeze).message;
  const ages = resources.map((resource) => ageOf(resource, now));
  if (ages.includes(undefined)) return 'The cloud does not say when this was made.';
  if (ages.some((age = 0) => age < graceMs)) return `Within the grace period of ${durationText(graceMs)}.`;
  return undefined;
}

function strangerUsing(resource: Resource, remains: Remains, circumstances: Circumstances): string | undefined {
  const own = (id: string): Resource | undefined => remains.resources.find((other) => other.id === id);
  if (resource.kind === 'server') return undefined;
  if (resource.kind === 'trunk' || resource.kind === 'floating-ip') {
    if (resource.portId === undefined) return undefined;
    const port = own(resource.portId);
    return port
      ? strangerUsing(port, remains, circumstances)
      : `Attached to port ${resource.portId}, which is another's.`;
  }
  const stranger = usersOf(resource).find((id) => !own(id) && !circumstances.deletedServerIds.has(id));
  return stranger && `Attached to ${stranger}, which is another's.`;
}

/** The servers, or other devices, that a port or volume is attached to. */
export function usersOf(resource: Resource): string[] {
  if (resource.kind === 'volume') return resource.serverIds;
  return resource.kind === 'port' && resource.deviceId ? [resource.deviceId] : [];
}
