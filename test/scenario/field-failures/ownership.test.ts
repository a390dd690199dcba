import { expect, test } from 'vitest';
import { sampleMachine, sampleSecrets } from '../../../shared/simulator/samples.ts';
import { cloudWrites, DISKS, provision, remove } from '../../support/requests.ts';
import { StockWorld } from '../../support/stock-world.ts';
import { boots, type Loose, NS, World } from '../../support/world.ts';

const STOCK_TAGS = ['cluster-api-provider-openstack', `${NS}-demo`];
const forget = (world: World, name: string) =>
  world.patch(name, { metadata: { annotations: { 'machineq.io/record': null } } });

test('the controller is killed after each boot is accepted, and three Machines end with three servers', async () => {
  const world = new World();
  const names = ['a', 'b', 'c'];
  for (const [index, name] of names.entries()) {
    world.apply(name);
    await world.until('Nova has taken the boot', () => world.cloud.history().length > index);
    world.restart();
  }
  for (const name of names) await world.reach(name, 'Provisioned');
  await world.runFor({ minutes: 15 });
  expect(world.cloud.history().map(({ name }) => name)).toEqual(names);
  for (const name of names) expect(world.machine(name).spec.providerID).toContain(world.server(name).id);
});

test("of two servers with its name and no id on record, the one that has its port is the Machine's", async () => {
  const world = new StockWorld();
  const id = await world.stockMakes({ name: 'worker-1' }, 'boot');
  await world.runFor({ seconds: 10 });
  const leftover = world.cloud.admin.addServer({ name: 'worker-1', tags: STOCK_TAGS });
  world.start();
  await world.reach('worker-1', 'Provisioned');
  expect(world.machine('worker-1').spec.providerID).toBe(`openstack:///${id}`);
  await remove(world, 'worker-1');
  expect(world.server('worker-1').id).toBe(leftover);
});

test('two servers that cannot be told apart are both reported, and nothing is made or deleted', async () => {
  const world = new StockWorld();
  await world.stockMakes({ name: 'worker-1' }, 'nothing');
  const [first, second] = [1, 2].map(() => world.cloud.admin.addServer({ name: 'worker-1', tags: STOCK_TAGS }));
  world.start();
  const { message } = await world.heldBy('worker-1', 'DuplicateServers');
  expect(message).toContain(first);
  expect(message).toContain(second);
  await world.runFor({ minutes: 20 });
  expect(cloudWrites(world)).toEqual([]);

  world.patch('worker-1', { spec: { providerID: `openstack:///${second}` } });
  await world.until('the advice works', () => world.condition('worker-1', 'Reconciled').status === 'True');
  expect(world.record('worker-1').attempt.serverId).toBe(second);
});

test.each(['kept', 'lost'])(
  'a running node keeps its server and port while its cell is down, its record %s',
  async (record) => {
    const world = await World.running();
    const before = world.cloud.inventory();
    world.cloud.faults.cellDown();
    if (record === 'lost') forget(world, 'worker-1');
    await world.runFor({ minutes: 30 });
    world.cloud.faults.cellUp();
    await world.runFor({ minutes: 6 });
    expect(world.cloud.inventory()).toEqual(before);
    expect(world.machine('worker-1').status.phase).toBe('Running');
    expect(world.condition('worker-1', 'Reconciled').status).toBe('True');
  },
);

test('a cell goes down just after a boot whose answer was lost, and the port is not rolled back', async () => {
  const world = new World();
  world.network.inject({ when: boots, times: 1, fault: { kind: 'lose-answer' } });
  world.apply('worker-1');
  await world.until('the port is bound', () => world.cloud.inventory().ports[0]?.device_id);
  world.cloud.faults.cellDown();
  await world.runFor({ minutes: 30 });
  world.cloud.faults.cellUp();
  await world.reach('worker-1', 'Provisioned');
  expect(cloudWrites(world)).toEqual(['POST ports', 'PUT tags', 'POST servers']);
});

test.each([
  ['worker-1', 'worker-10'],
  ['worker.1', 'worker-1'],
  ['worker', 'worker-0'],
])('work on %s never touches %s, even with no record', async (name, neighbour) => {
  const world = await World.running([neighbour], { trunk: true, ...DISKS });
  const theirs = world.cloud.inventory();
  await provision(world, { trunk: true, ...DISKS }, name);
  forget(world, name);
  await remove(world, name);
  expect(world.cloud.inventory()).toEqual(theirs);
});

test.each([
  ['another namespace', 'other', 'lab1'],
  ['another namespace and a longer cluster name', 'other', 'lab12'],
])('a Machine of the same name in %s keeps everything when this one is deleted', async (_where, namespace, cluster) => {
  const world = new World();
  const create = async (inNamespace: string, label: string) => {
    const machine: Loose = sampleMachine('worker-1', { trunk: true, ...DISKS }, inNamespace);
    machine.metadata.labels['machine.openshift.io/cluster-api-cluster'] = label;
    world.cluster.create(machine);
    await world.until('it is up', () => world.cluster.get<Loose>('machines', inNamespace, 'worker-1').spec.providerID);
  };
  for (const secret of sampleSecrets(world.cloud.cloudsYaml(), namespace)) world.cluster.create(secret);
  await create(namespace, cluster);
  const theirs = world.cloud.inventory();

  await create(NS, 'lab1');
  forget(world, 'worker-1');
  await remove(world, 'worker-1');
  expect(world.cloud.inventory()).toEqual(theirs);
});

test("a Machine with no record leaves the unattached ports and volumes of another cluster's namesake alone", async () => {
  const world = new World();
  for (const secret of sampleSecrets(world.cloud.cloudsYaml(), 'other')) world.cluster.create(secret);
  await provision(world, DISKS);
  world.cloud.setup.setQuotas({ instances: 0 });
  world.cluster.create(sampleMachine('worker-1', DISKS, 'other'));
  await world.runFor({ minutes: 1 });
  const waiting = world.cloud.inventory().volumes.filter(({ status }) => status === 'available');
  expect(waiting).toHaveLength(2);

  forget(world, 'worker-1');
  await remove(world, 'worker-1');
  expect(world.cloud.inventory().volumes).toEqual(waiting);
  expect(world.counts().ports).toBe(1);
});
