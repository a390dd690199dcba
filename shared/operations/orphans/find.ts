import { TransientError } from '../../errors/errors.ts';
import { NotServed } from '../../kubernetes/client.ts';
import { Node, serverIdIn } from '../../kubernetes/nodes.ts';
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
import { unique } from '../../text/json.ts';
import { ageOf, type Circumstances, reasonToKeep, type Remains, usersOf, withoutOwned } from './judge.ts';
import { findScope, type Hints, type Project, type Scope } from './scope.ts';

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
  for (const project of sweep.projects) {
    try {
      sweep.orphans = sweep.orphans.concat((await findInProject(runtime, sweep, project)).orphans);
    } catch (error) {
      if (!(error instanceof TransientError) || error.code.startsWith('Cluster')) throw error;
      sweep.troubles.push({ cloud: project.label, ...error.cause });
    }
  }
  for (const namespace of unique([...sweep.clusters.values()].flatMap((namespaces) => [...namespaces]))) {
    if ((await readControls(runtime, namespace)).released) sweep.released.push(namespace);
  }
  return sweep;
}

/** One look at a project. `serverIds` are read by id if no list shows them. `present` has the id of all that was seen. */
export async function findInProject(
  runtime: Runtime,
  { clusters, graceMs, unreadKinds }: Sweep,
  project: Project,
  serverIds: readonly string[] = [],
): Promise<{ orphans: Orphan[]; present: Set<string> }> {
  const { cloud, credentials } = project;
  const byMark = new Map([...clusters.keys()].map((cluster) => [clusterMarkOf(cluster), cluster]));
  const clusterOf = ({ stamp }: Resource): string | undefined => byMark.get(stamp?.cluster ?? '');
  const { resources, deletedServerIds } = await readProject(cloud, (one) => clusterOf(one) !== undefined, serverIds);
  const present = new Set(resources.map(({ id }) => id));

  const groups = new Map<string, Remains>();
  for (const resource of resources) {
    const [cluster, mark] = [clusterOf(resource), resource.stamp?.mark];
    if (cluster === undefined || mark === undefined) continue;
    const remains = groups.get(mark) ?? { mark, cluster, resources: [] };
    remains.resources.push(resource);
    groups.set(mark, remains);
  }
  // After the cloud, so that the Machine of anything seen there is either in this list or gone.
  const unowned = withoutOwned([...groups.values()], await allMachines(runtime, unreadKinds));
  if (unowned.length === 0) return { orphans: [], present };

  const readyNodes = await listReadyNodes(runtime);
  const now = cloud.session.wire.cloudTime(steady(runtime.clock).now());
  const orphans: Orphan[][] = [];
  for (const [cluster, namespaces] of clusters) {
    const controls = await allFinished([...namespaces].map((namespace) => readControls(runtime, namespace)));
    const freeze = controls.map((one) => freezeOn(one, credentials)).find(Boolean);
    const circumstances = { now, graceMs, freeze, readyNodes, deletedServerIds };
    for (const remains of unowned.filter((one) => one.cluster === cluster)) {
      const judged = remains.resources.map((resource) => {
        const kept = reasonToKeep(resource, remains, circumstances);
        return { project, cluster, mark: remains.mark, resource, ageMs: ageOf(resource, now), kept };
      });
      orphans.push(judged);
    }
  }
  return { orphans: orphans.flat(), present };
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
    else if (serverIds.includes(id) || (await compute.remembersDeleting(id))) deletedServerIds.add(id);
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

async function listReadyNodes({ kube }: Runtime): Promise<Circumstances['readyNodes']> {
  return (await kube.list(NODES, Node))
    .filter((node) => node.status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True'))
    .map(({ metadata, spec }) => ({ name: metadata.name, serverId: serverIdIn(spec?.providerID) }));
}
