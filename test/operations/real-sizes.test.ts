import { expect, test } from 'vitest';
import { nodesOnServers } from '../../shared/kubernetes/node-search.ts';
import { NODES } from '../../shared/kubernetes/objects.ts';
import { fleetStatus } from '../../shared/operations/fleet-status.ts';
import { proposeFreeze } from '../../shared/operations/freeze.ts';
import { findOrphans } from '../../shared/operations/orphans/find.ts';
import { sampleMachine, sampleNode, sampleSecrets } from '../../shared/simulator/samples.ts';
import { named } from '../support/named.ts';
import { CLUSTER, type Loose, World } from '../support/world.ts';
import { carryOut, operate } from './support.ts';

const ALL = { namespace: undefined };

function tenants(count: number) {
  const world = new World({ start: false });
  for (const namespace of named('tenant', count)) {
    world.cloud.setup.addProject(namespace);
    for (const secret of sampleSecrets(world.cloud.cloudsYaml(namespace), namespace)) world.cluster.create(secret);
    world.cluster.create(sampleMachine('worker-0', {}, namespace));
  }
  return world;
}

const requestsFor = (world: World, path: string) =>
  world.network.calls.map(({ request }) => request).filter(({ url }) => url.startsWith(CLUSTER) && url.includes(path));

test.each([
  ['status reads Leases', fleetStatus, '/leases'],
  ['orphans lists Machines', findOrphans, '/machines?'],
])('%s no more often for more namespaces', async (_, command, path) => {
  const counts = [];
  for (const world of [tenants(2), tenants(12)]) {
    await operate<unknown>(world, command, ALL);
    counts.push(requestsFor(world, path).length);
  }
  expect(counts[0]).toBeGreaterThan(0);
  expect(counts[1]).toBe(counts[0]);
});

test.each([true, false])('status shows whose freeze it is (may list Leases: %s)', async (mayList) => {
  const world = tenants(3);
  await carryOut(world, (runtime) => proposeFreeze(runtime, {}), { namespace: 'tenant-1' });
  if (!mayList) world.cluster.deny({ verb: 'list', resource: 'leases' });
  const { namespaces } = await operate(world, fleetStatus, ALL);
  expect(namespaces.map(({ freezes }) => freezes.length)).toEqual([0, 1, 0]);
});

function nodes(count: number) {
  const world = new World({ start: false });
  for (const name of named('node', count)) world.cluster.create(sampleNode(name, `openstack:///id-${name}`));
  const { kube } = world.runtime();
  const search = (ids: string[]) => operate(world, () => Promise.all(ids.map((id) => nodesOnServers(kube, [id]))));
  return { world, kube, search, namesOn: async (id: string) => (await search([id]))[0]!.map(({ name }) => name) };
}

test('forty searches share one list of Nodes, and later ones list only their metadata', async () => {
  const { world, search } = nodes(60);
  const found = await search(named('id-node', 40));
  expect(found.map((some) => some.map(({ name }) => name).join())).toEqual(named('node', 40));
  expect(await search(named('unjoined', 40))).toEqual(Array(40).fill([]));
  expect(requestsFor(world, '/nodes').map(({ headers }) => headers.accept?.includes('Metadata'))).toEqual([
    false,
    true,
  ]);
});

test('a search sees what has become of the Nodes since the last', async () => {
  const { world, kube, search, namesOn } = nodes(3);
  const { cluster } = world;
  cluster.create({ ...sampleNode('late', ''), spec: {} });
  expect(await namesOn('wanted')).toEqual([]);

  await operate(world, () => kube.patch({ ...NODES, name: 'late' }, { spec: { providerID: 'openstack:///wanted' } }));
  expect(await namesOn('wanted')).toEqual(['late']);

  cluster.delete('nodes', undefined as Loose, 'node-0');
  cluster.create(sampleNode('node-0', 'openstack:///wanted'));
  expect(await namesOn('wanted')).toEqual(['late', 'node-0']);

  world.setNodeReady('node-1', 'False');
  expect(await search(['id-node-1'])).toMatchObject([[{ name: 'node-1', ready: false }]]);

  for (const name of named('new', 60)) cluster.create(sampleNode(name, `openstack:///id-${name}`));
  expect(await namesOn('id-new-59')).toEqual(['new-59']);
});
