import { expect, test } from 'vitest';
import { cloudWrites, remove } from '../../support/requests.ts';
import { STOCK_STAGES, stockMachine } from '../../support/stock-controller.ts';
import { StockWorld } from '../../support/stock-world.ts';
import { type Loose, NOTHING, NS } from '../../support/world.ts';

const NAME = 'demo-worker-1';
const FULL = { name: NAME, trunk: true, volumes: true };
const ONE_OF_EACH = { ...NOTHING, servers: 1, ports: 1, trunks: 1, volumes: 2 };
const STOCK_TAGS = ['cluster-api-provider-openstack', `${NS}-demo`];

test('a running Machine is adopted with no change to the cloud, its spec, its phase or its labels', async () => {
  const world = new StockWorld();
  const id = await world.stockRuns(FULL);
  const { metadata, spec, status } = world.machine(NAME);
  const seen = new Set<string>();
  world.cluster.onChange(() => {
    const { phase, lastUpdated, errorMessage } = world.machine(NAME)?.status ?? {};
    seen.add([phase, lastUpdated, errorMessage, world.condition(NAME, 'InstanceExists')?.status].join());
  });
  await world.runFor({ minutes: 1 });
  world.start();
  await world.runFor({ minutes: 30 });

  expect(cloudWrites(world)).toEqual([]);
  expect(world.machine(NAME).spec).toEqual(spec);
  expect(world.machine(NAME).metadata).toMatchObject({
    labels: metadata.labels,
    finalizers: metadata.finalizers,
    generation: metadata.generation,
  });
  expect([...seen]).toEqual([`Running,${status.lastUpdated},,True`]);
  expect(world.events(NAME)).toContainEqual(
    expect.objectContaining({ reason: 'Adopted', message: expect.stringContaining(id) }),
  );
  expect(world.machine(NAME).status.conditions.filter((one: Loose) => one.status !== 'True')).toEqual([]);

  world.cloud.admin.setServerStatus(id, 'SHUTOFF');
  await world.until('it is watched', () => world.condition(NAME, 'InstanceHealthy').status === 'False', 1);
  await remove(world, NAME);
  expect(world.counts()).toEqual(NOTHING);
  expect(world.node(NAME)).toBeUndefined();
});

test.each(STOCK_STAGES)(
  'a build that stopped at "%s" ends with one server, and one of everything else',
  async (stage) => {
    const world = new StockWorld();
    const id = await world.stockMakes(FULL, stage);
    world.start();
    await world.reach(NAME, 'Provisioned');
    await world.runFor({ minutes: 5 });

    expect(world.counts()).toEqual(ONE_OF_EACH);
    expect(world.cloud.history()).toHaveLength(1);
    expect(world.machine(NAME).spec.providerID).toBe(`openstack:///${id ?? world.server(NAME).id}`);
    if (id) expect(cloudWrites(world)).toEqual([]);
    await remove(world, NAME);
    expect(world.counts()).toEqual(NOTHING);
  },
);

test.each(STOCK_STAGES)('a Machine that was deleted at "%s" goes with all that was made for it', async (stage) => {
  const world = new StockWorld();
  await world.stockMakes(FULL, stage);
  world.delete(NAME);
  world.start();
  await world.gone(NAME);
  expect(world.counts()).toEqual(NOTHING);
  expect(cloudWrites(world).filter((write) => !write.startsWith('DELETE'))).toEqual([]);
});

test('a deletion that had got as far as the server is finished, with the port and trunk that the stock controller leaks', async () => {
  const world = new StockWorld();
  const id = await world.stockRuns(FULL);
  world.delete(NAME);
  world.cloud.admin.deleteServer(id);
  world.start();
  await world.gone(NAME);
  expect(world.counts()).toEqual(NOTHING);
});

test('a deletion that had got as far as the Node is finished', async () => {
  const world = new StockWorld();
  const id = await world.stockRuns(FULL);
  world.cluster.patch('nodes', undefined, NAME, {
    metadata: { annotations: { 'machine.openshift.io/machine': `${NS}/${NAME}` } },
  });
  world.delete(NAME);
  await world.finish(world.stock.destroy(id));
  world.start();
  await world.gone(NAME);
  expect(world.node(NAME)).toBeUndefined();
});

test('volumes that a refused boot left without ports are not doubled', async () => {
  const world = new StockWorld();
  await world.stockMakes(FULL, 'volumes');
  world.cloud.admin.deletePort(world.cloud.inventory().ports[0]!.id);
  world.start();
  await world.reach(NAME, 'Provisioned');
  expect(world.counts()).toEqual(ONE_OF_EACH);
});

test.each([
  ['failed validation', 'nothing', { errorReason: 'InvalidConfiguration', errorMessage: 'no such flavor' }],
  ['lost its server', 'active', { errorMessage: "can't find created instance" }],
] as const)('a Machine that %s stays Failed as it was, and is deleted in full', async (_what, stage, error) => {
  const world = new StockWorld();
  const id = await world.stockMakes(FULL, stage);
  if (id) world.cloud.admin.deleteServer(id);
  world.patch(NAME, { status: { phase: 'Failed', ...error } }, 'status');
  world.start();
  await world.runFor({ minutes: 30 });
  expect(world.machine(NAME).status).toMatchObject({ phase: 'Failed', ...error });
  expect(cloudWrites(world)).toEqual([]);

  await remove(world, NAME);
  expect(world.counts()).toEqual(NOTHING);
});

test('a running Machine whose server is in ERROR, or whose spec machineq would refuse, stays Running', async () => {
  const world = new StockWorld();
  world.cloud.admin.setServerStatus(await world.stockRuns({ ...FULL, name: 'sick' }), 'ERROR', 'Quota exceeded');
  await world.stockRuns({ ...FULL, name: 'odd' });
  world.edit('odd', { tags: ['a/b'], image: 'long-gone' });
  world.start();
  await world.runFor({ minutes: 30 });
  expect(['sick', 'odd'].map((name) => world.machine(name).status.phase)).toEqual(['Running', 'Running']);
  expect(cloudWrites(world)).toEqual([]);

  await remove(world, 'sick', 'odd');
  expect(world.counts()).toEqual(NOTHING);
});

test('a cell that is down during the switch hides a server, and no second one is booted', async () => {
  const world = new StockWorld();
  const id = await world.stockMakes(FULL, 'boot');
  await world.runFor({ seconds: 0.5 });
  world.cloud.faults.cellDown();
  world.start();
  await world.runFor({ minutes: 30 });
  world.cloud.faults.cellUp();
  await world.reach(NAME, 'Provisioned');
  expect(world.machine(NAME).spec.providerID).toContain(id);
  expect(cloudWrites(world)).toEqual([]);
});

test('what only has the right name is not adopted, and outlives the Machine', async () => {
  const world = new StockWorld();
  const { admin } = world.cloud;
  const elsewhere = 'Created by cluster-api-provider-openstack cluster openshift-machine-api-demo2';
  admin.addServer({ name: NAME, portIds: [admin.addPort({ name: `${NAME}-0` })] });
  admin.addServer({ name: NAME, tags: ['cluster-api-provider-openstack', `${NS}-demo2`] });
  admin.addServer({ name: NAME.toUpperCase(), tags: STOCK_TAGS });
  const neighbour = admin.addServer({
    name: `${NAME}0`,
    tags: STOCK_TAGS,
    portIds: [admin.addPort({ name: `${NAME}-0`, tags: STOCK_TAGS })],
  });
  admin.addTrunk(admin.addPort({ name: `${NAME}-0`, description: elsewhere }), {
    name: `${NAME}-0`,
    description: elsewhere,
  });
  admin.addVolume({ name: `${NAME}-root` });
  admin.attachVolume(
    neighbour,
    admin.addVolume({ name: `${NAME}-data`, description: `Additional block device for ${NAME}` }),
  );
  await world.runFor({ seconds: 5 });
  const theirs = world.cloud.inventory();

  await world.stockMakes(FULL, 'nothing');
  world.start();
  await world.reach(NAME, 'Provisioned');
  expect(theirs.servers.filter(({ id }) => world.machine(NAME).spec.providerID.endsWith(id))).toEqual([]);
  await remove(world, NAME);
  expect(world.cloud.inventory()).toEqual(theirs);
});

test('a provider id that points at a server without the marks is reported, and the server is never deleted', async () => {
  const world = new StockWorld();
  const id = world.cloud.admin.addServer({ name: NAME });
  world.cluster.create(stockMachine({ name: NAME }, world.clock.now(), id));
  world.start();
  await world.heldBy(NAME, 'ServerNotOwned');
  world.delete(NAME);
  await world.runFor({ minutes: 30 });
  expect(cloudWrites(world)).toEqual([]);
});

test('a port or volume that someone attached to an adopted server outlives it', async () => {
  const world = new StockWorld();
  const { admin } = world.cloud;
  const [own, extra] = [
    admin.addPort({ name: `${NAME}-0`, tags: STOCK_TAGS }),
    admin.addPort({ name: `${NAME}-debug` }),
  ];
  const id = admin.addServer({ name: NAME, tags: STOCK_TAGS, portIds: [own, extra] });
  const claim = admin.attachVolume(id);
  world.cluster.create(stockMachine({ name: NAME }, world.clock.now(), id));
  world.start();
  await remove(world, NAME);
  expect(world.cloud.inventory()).toMatchObject({ servers: [], ports: [{ id: extra }], volumes: [{ id: claim }] });
});

test.each([
  ['demo-master-0-0', { tags: ['openshiftClusterID=demo'] }],
  ['demo-master-port-0', { metadata: { openshiftClusterID: 'demo' } }],
])(
  'a control-plane server that the installer made, with port %s, is adopted and can be deleted',
  async (portName, marks) => {
    const world = new StockWorld();
    const name = 'demo-master-0';
    const portId = world.cloud.admin.addPort({ name: portName, tags: ['openshiftClusterID=demo'] });
    const id = world.cloud.admin.addServer({ name, portIds: [portId], ...marks });
    world.cluster.create(stockMachine({ name, metadata: { openshiftClusterID: 'demo' } }, world.clock.now(), id));
    world.edit(name, { tags: ['openshiftClusterID=demo'] });
    world.join(name);
    world.start();
    await world.runFor({ minutes: 10 });
    expect(world.condition(name, 'Reconciled')).toMatchObject({ status: 'True' });
    expect(cloudWrites(world)).toEqual([]);

    await remove(world, name);
    expect(world.counts()).toEqual(NOTHING);
  },
);
