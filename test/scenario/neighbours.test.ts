import { expect, test } from 'vitest';
import { sampleMachine, sampleNode, sampleSecret } from '../../shared/simulator/samples.ts';
import { type Loose, NOTHING, NS, World } from '../support/world.ts';

const CREDENTIALS = 'openstack-cloud-credentials';
const secret = (world: World, name = CREDENTIALS) => world.cluster.get<Loose>('secrets', NS, name);

test('a paused Machine is not touched, even by its deletion', async () => {
  const world = await World.running();
  world.patch('worker-1', { metadata: { annotations: { 'machineq.io/paused': '' } } });
  world.delete('worker-1');
  await world.runFor({ minutes: 20 });
  expect(world.condition('worker-1', 'Paused').status).toBe('True');
  expect(world.counts()).toMatchObject({ servers: 1 });
  world.patch('worker-1', { metadata: { annotations: { 'machineq.io/paused': null } } });
  await world.gone('worker-1', 1);
  expect(world.counts()).toEqual(NOTHING);
});

test('a Machine for which Cluster API is authoritative gets only the Paused condition', async () => {
  const world = new World({ start: false });
  world.apply('worker-1');
  world.patch('worker-1', { spec: { authoritativeAPI: 'ClusterAPI' } });
  world.start();
  await world.runFor({ minutes: 5 });
  expect(world.machine('worker-1').metadata.finalizers).toBeUndefined();
  expect(world.machine('worker-1').status).toMatchObject({
    authoritativeAPI: 'ClusterAPI',
    conditions: [{ type: 'Paused', status: 'True', reason: 'AuthoritativeAPINotMachineAPI' }],
  });

  world.patch('worker-1', { status: { authoritativeAPI: 'MachineAPI' } }, 'status');
  await world.reach('worker-1', 'Provisioned', 1);
  expect(world.condition('worker-1', 'Paused')).toMatchObject({
    status: 'False',
    reason: 'AuthoritativeAPIMachineAPI',
    severity: 'Info',
  });
});

test('a label selector limits the work, also for a step that is already queued', async () => {
  const world = new World({ policy: { selector: 'pool=new' } });
  world.cloud.setup.setQuotas({ cores: 1 });
  for (const name of ['chosen', 'dropped', 'other']) world.apply(name);
  world.patch('chosen', { metadata: { labels: { pool: 'new' } } });
  await world.reach('chosen', 'Provisioned');
  world.patch('dropped', { metadata: { labels: { pool: 'new' } } });
  await world.heldBy('dropped', 'QuotaExceeded');
  world.patch('dropped', { metadata: { labels: { pool: null } } });
  world.cloud.setup.setQuotas({ cores: -1 });
  await world.runFor({ minutes: 11 });
  expect(world.cloud.history().map(({ name }) => name)).toEqual(['chosen']);
  expect(world.machine('other').status).toBeUndefined();
});

test('linking gives a Machine its Node, and the Node what the Machine asks for', async () => {
  const world = new World({ policy: { linkNodes: true } });
  const taint = { key: 'gpu', effect: 'NoSchedule' };
  world.apply('worker-1');
  world.patch('worker-1', { spec: { metadata: { labels: { pool: 'gpu' } }, taints: [taint] } });
  await world.reach('worker-1', 'Provisioned');
  world.cluster.create(sampleNode('worker-1', 'openstack:///someone-else'));
  world.cluster.create(sampleNode('host-7', world.machine('worker-1').spec.providerID));
  await world.runFor({ seconds: 2 });

  expect(world.machine('worker-1').status).toMatchObject({ phase: 'Running', nodeRef: { name: 'host-7' } });
  expect(world.node('host-7')).toMatchObject({
    metadata: { labels: { pool: 'gpu' }, annotations: { 'machine.openshift.io/machine': `${NS}/worker-1` } },
    spec: { taints: [taint] },
  });
  world.delete('worker-1');
  await world.gone('worker-1');
  expect(world.cluster.list<Loose>('nodes').map(({ metadata }) => metadata.name)).toEqual(['worker-1']);
});

test('a MachineSet gets the size of its flavor, under the old keys and the new', async () => {
  const world = new World();
  const template = (flavor: string) => ({ spec: { template: { spec: sampleMachine('x', { flavor }).spec } } });
  const annotations = () => world.cluster.get<Loose>('machinesets', NS, 'workers').metadata.annotations;
  world.cluster.create({
    apiVersion: 'machine.openshift.io/v1beta1',
    kind: 'MachineSet',
    metadata: { name: 'workers', namespace: NS },
    ...template('m1.small'),
  });
  await world.runFor({ seconds: 2 });
  expect(annotations()).toMatchObject({
    'machine.openshift.io/vCPU': '1',
    'machine.openshift.io/memoryMb': '2048',
    'capacity.cluster-autoscaler.kubernetes.io/cpu': '1',
    'capacity.cluster-autoscaler.kubernetes.io/memory': '2048Mi',
  });

  world.cluster.patch('machinesets', NS, 'workers', template('m2.huge'));
  await world.runFor({ seconds: 2 });
  expect(world.events('workers')).toMatchObject([
    { type: 'Warning', reason: 'ReconcileError', message: expect.stringContaining('m2.huge') },
  ]);
  world.cloud.setup.addFlavor('m2.huge', { vcpus: 64 });
  await world.runFor({ minutes: 1 });
  expect(annotations()['machine.openshift.io/vCPU']).toBe('64');

  const calls = world.cloud.calls.total;
  await world.runFor({ minutes: 30 });
  expect(world.cloud.calls.total).toBe(calls);
});

test('a cluster without MachineSets draws no complaint', async () => {
  const world = new World({ start: false });
  world.cluster.uninstall('machinesets');
  world.start();
  world.apply('worker-1');
  await world.reach('worker-1', 'Provisioned');
  expect(world.logs.filter(({ level }) => level === 'warn')).toEqual([]);
});

test('a protected Secret outlasts its deletion and a restart, until the last Machine is gone', async () => {
  const world = await World.running(['a', 'b', 'c'], {}, { policy: { protectSecrets: true } });
  world.cluster.delete('secrets', NS, CREDENTIALS);
  world.restart();
  world.delete('a');
  await world.gone('a', 1);
  expect(secret(world)).toBeDefined();
  world.delete('b');
  world.delete('c');
  await world.runFor({ minutes: 1 });
  expect(world.counts()).toEqual(NOTHING);
  expect(secret(world)).toBeUndefined();
});

test('a protected Secret is let go when its last Machine moves to another', async () => {
  const world = await World.running(['a'], {}, { policy: { protectSecrets: true } });
  world.cluster.create(sampleSecret('newer', { 'clouds.yaml': world.cloud.cloudsYaml() }));
  world.edit('a', { cloudsSecret: { name: 'newer' } });
  await world.runFor({ seconds: 5 });
  expect(secret(world).metadata.finalizers ?? []).toEqual([]);
  expect(secret(world, 'newer').metadata.finalizers).toEqual(['machineq.io/credentials']);
});
