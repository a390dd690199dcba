import { TransientError } from '../../errors/errors.ts';
import { NotServed } from '../../kubernetes/client.ts';
import { factsOf, Node, serverIdIn } from '../../kubernetes/nodes.ts';
import { NODES } from '../../kubernetes/objects.ts';
import { freezeOn } from '../../lifecycle/controls.ts';
import type { Machine } from '../../lifecycle/machine.ts';
import { clusterMarkOf } from '../../lifecycle/marks.ts';
import { API_CHOICES } from '../../machines/apis.ts';
import { eachMachine } from '../../machines/list.ts';
import type { Cloud } from '../../openstack/cloud.ts';
import type { Resource } from '../../openstack/resources.ts';
import { HOUR, steady } from '../../platform/clock.ts';
import { allFinished } from '../../platform/concurrency.ts';
import type { Runtime } from '../../reconcile/runtime.ts';
import { readControls } from '../../reconcile/safety/controls.ts';
import { groupedBy } from '../../text/grouped.ts';
import { unique } from '../../text/json.ts';
import { forEachOf } from '../fleet.ts';
import { withListedLeases } from '../listed-leases.ts';
import { ageOf, type Circumstances, reasonToKeep, type Remains, usersOf, withoutOwned } from './judge.ts';
import { findScope, type Hints, type Project, type Scope } from './scope.ts';
import { lastDeletion } from '../../openstack/server-actions.ts';

export const DEFAULT_GRACE_MS = HOUR;

export interface Orphan {
  project: Project;
  cluster: string;
  /** The same for all that one Machine left. */
  mark: string;
  resource: Resource;
  ageMs?: number;
  /** Why it is left alone. */
  kept?: string;
}

export interface Sweep extends Scope {
  graceMs: number;
  orphans: Orphan[];
  /** Those of the clusters' namespaces that were handed over or uninstalled. */
  released: string[];
  /** Kinds of Machine, other than the runtime's own, that the caller may not list. */
  unreadKinds: Set<string>;
}

/** Resources with the mark of one of our clusters, whose Machine is gone. It changes nothing. */
export async function findOrphans(
  runtime: Runtime,
  { graceMs = DEFAULT_GRACE_MS, ...hints }: Hints & { graceMs?: number } = {},
): Promise<Sweep> {
  const sweep: Sweep = {
    ...(await findScope(runtime, hints)),
    graceMs,
    orphans: [],
    released: [],
    unreadKinds: new Set(),
  };
  const looks = await findInProjects(runtime, sweep, new Map(sweep.projects.map((project) => [project, []])));
  sweep.orphans = [...looks.values()].flatMap((look) => (look instanceof TransientError ? [] : look.orphans));
  for (const [{ label }, look] of looks)
    if (look instanceof TransientError) sweep.troubles.push({ cloud: label, ...look.cause });
  const listed = withListedLeases(runtime);
  for (const namespace of unique([...sweep.clusters.values()].flatMap((namespaces) => [...namespaces]))) {
    if ((await readControls(listed, namespace)).released) sweep.released.push(namespace);
  }
  return sweep;
}

export interface Look {
  orphans: Orphan[];
  /** The id of all that was seen. */
  present: Set<string>;
}

/**
 * One look at some projects, each with the servers to read by id if no list shows them. However many there are, the
 * cluster is read once. A project that cannot be read has its error for an answer.
 */
export async function findInProjects(
  runtime: Runtime,
  { clusters, graceMs, unreadKinds }: Sweep,
  projects: ReadonlyMap<Project, readonly string[]>,
): Promise<Map<Project, Look | TransientError>> {
  const byMark = new Map([...clusters.keys()].map((cluster) => [clusterMarkOf(cluster), cluster]));
  const clusterOf = ({ stamp }: Resource): string | undefined => byMark.get(stamp?.cluster ?? '');
  const isOurs = (resource: Resource): boolean => clusterOf(resource) !== undefined;
  const readings = await forEachOf([...projects], async ([project, serverIds]) => {
    try {
      const { resources, deletedServerIds } = await readProject(project.cloud, isOurs, serverIds);
      const look: Look = { orphans: [], present: new Set(resources.map(({ id }) => id)) };
      const now = project.cloud.session.wire.cloudTime(steady(runtime.clock).now());
      const marked = [...groupedBy(resources.filter(isOurs), ({ stamp }) => stamp?.mark)].flatMap(([mark, group]) => {
        const cluster = clusterOf(group[0]);
        if (mark === undefined || cluster === undefined) return [];
        return [{ mark, cluster, resources: group, project, look, now, deletedServerIds }];
      });
      return { project, look, marked };
    } catch (error) {
      if (!(error instanceof TransientError) || error.code.startsWith('Cluster')) throw error;
      return { project, look: error, marked: [] };
    }
  });
  const looks = new Map(readings.map(({ project, look }) => [project, look]));
  if (readings.every(({ look }) => look instanceof TransientError)) return looks;

  // After the clouds, so that the Machine of anything seen there is either in this list or gone.
  const marked = readings.flatMap((reading) => reading.marked);
  const unowned = withoutOwned(marked, await allMachines(runtime, unreadKinds));
  if (unowned.length === 0) return looks;

  const [readyNodesOf, listed] = [await listReadyNodes(runtime), withListedLeases(runtime)];
  const byCluster = groupedBy(unowned, ({ cluster }) => cluster);
  for (const [cluster, namespaces] of clusters) {
    const ofCluster = byCluster.get(cluster);
    if (!ofCluster) continue;
    const controls = await allFinished([...namespaces].map((namespace) => readControls(listed, namespace)));
    for (const remains of ofCluster) {
      const { project, mark, look, now, deletedServerIds } = remains;
      const freeze = controls.map((one) => freezeOn(one, project.credentials)).find(Boolean);
      const circumstances = { now, graceMs, freeze, readyNodes: readyNodesOf(remains), deletedServerIds };
      for (const resource of remains.resources) {
        const kept = reasonToKeep(resource, remains, circumstances);
        look.orphans.push({ project, cluster, mark, resource, ageMs: ageOf(resource, now), kept });
      }
    }
  }
  return looks;
}

async function readProject(
  { session, compute, network, storage }: Cloud,
  isOurs: (resource: Resource) => boolean,
  serverIds: readonly string[],
): Promise<{ resources: Resource[]; deletedServerIds: Set<string> }> {
  if (await compute.hidesServers())
    throw new TransientError('CellDown', 'A Nova cell is unreachable, so the list of servers is incomplete.');
  // Neutron shows an administrator every project.
  const query = { project_id: await session.projectId() };
  const lists = await allFinished<Resource[]>([
    compute.servers({}),
    network.floatingIps(query),
    network.hasExtension('trunk').then((has) => (has ? network.trunks(query) : [])),
    network.ports(query),
    session.offers('Cinder').then((has) => (has ? storage.volumes({}) : [])),
  ]);
  const resources = lists.flat();

  // Lists leave out a soft-deleted server, and another project's gives the same 404 as a deleted one.
  const listed = new Set(resources.map(({ id }) => id));
  const deletedServerIds = new Set<string>();
  for (const id of unique([...serverIds, ...resources.filter(isOurs).flatMap(usersOf)])) {
    if (listed.has(id)) continue;
    const answer = await compute.server(id);
    if (answer.kind === 'found') resources.unshift(answer.value);
    else if (serverIds.includes(id) || lastDeletion(await compute.actions(id))) deletedServerIds.add(id);
  }
  return { resources, deletedServerIds };
}

/**
 * Of every kind, since one may have been handed to another controller. With no selector, and from every namespace if
 * we may: "a-b" with label "c" has the mark of "a" with "b-c".
 */
async function allMachines(runtime: Runtime, unreadKinds: Set<string>): Promise<Machine[]> {
  const machines: Machine[] = [];
  const forbidden = (error: unknown): boolean => error instanceof TransientError && error.code === 'ClusterForbidden';
  for (const api of unique([...runtime.apis, ...Object.values(API_CHOICES).flat()])) {
    const list = (namespace?: string): Promise<void> =>
      eachMachine(runtime, api, { namespace }, ({ machine }) => machines.push(machine));
    try {
      await list().catch((error: unknown) => {
        if (!forbidden(error) || !runtime.namespace) throw error;
        return list(runtime.namespace);
      });
    } catch (error) {
      if (runtime.apis.includes(api) || !(forbidden(error) || error instanceof NotServed)) throw error;
      if (forbidden(error)) unreadKinds.add(api.resource.kind);
    }
  }
  return machines;
}

/** Gives a function that finds those with the id, or failing an id the host name, of a server among some remains. */
async function listReadyNodes({ kube }: Runtime): Promise<(remains: Remains) => Circumstances['readyNodes']> {
  const ready: Circumstances['readyNodes'][number][] = [];
  await kube.eachPage(NODES, Node, {}, (nodes) => {
    for (const node of nodes.filter((one) => factsOf(one).ready))
      ready.push({ name: node.metadata.name, serverId: serverIdIn(node.spec?.providerID) });
  });
  const index = groupedBy(ready, ({ name, serverId }) => serverId ?? name.split('.')[0]);
  return ({ resources }) =>
    resources.flatMap((one) =>
      one.kind === 'server' ? [one.id, one.name.split('.')[0]].flatMap((key) => index.get(key) ?? []) : [],
    );
}
