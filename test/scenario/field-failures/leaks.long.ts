import { expect, test } from 'vitest';
import { answer, cloudWrites, DISKS, provision, refusalOf, remove, sent } from '../../support/requests.ts';
import { boots, calls, NOTHING, World } from '../../support/world.ts';

test.each([{ image: 'nope' }, { flavor: 'nope' }, { keyName: 'nope' }, { serverGroupID: 'nope' }])(
  'a Machine with %j makes no port, volume or group before it fails',
  async (spec) => {
    const world = new World();
    const rest = { trunk: true, additionalBlockDevices: DISKS.additionalBlockDevices, serverGroupName: 'workers' };
    expect(await refusalOf(world, { ...rest, ...spec })).toContain('"nope"');
    await remove(world, 'worker-1');
    expect(cloudWrites(world)).toEqual([]);
  },
);

test('a flavor that is withdrawn between the ports and the boot leaves nothing behind', async () => {
  const world = new World();
  world.apply('worker-1', { trunk: true, ...DISKS });
  await world.until('the port exists', () => world.counts().ports);
  world.cloud.setup.removeFlavor('m1.small');
  await world.reach('worker-1', 'Failed');
  expect(world.counts()).toEqual({ ...NOTHING, ports: 1, trunks: 1, volumes: 2 });
  await remove(world, 'worker-1');
  expect(world.counts()).toEqual(NOTHING);
});

test('replacing a Machine that finds no host, again and again, does not pile up ports', async () => {
  const world = await World.running(['worker-0']);
  world.cloud.faults.limitRoom({});
  for (let n = 1; n <= 5; n++) {
    world.apply(`worker-${n}`, { trunk: true, ...DISKS });
    await world.reach(`worker-${n}`, 'Failed');
    await remove(world, `worker-${n}`);
    expect(world.counts()).toEqual({ ...NOTHING, servers: 1, ports: 1 });
  }
});

test('a floating IP that cannot be associated is never allocated twice, and the Machine says why', async () => {
  const world = new World();
  world.cloud.settings.membersMayChooseFloatingIp = true;
  world.apply('worker-1', { networks: [{ filter: { name: 'storage' } }], floatingIP: '198.18.0.50' });
  expect((await world.heldBy('worker-1', 'CloudRejected')).message).toMatch(/floating IP.*not reachable/);
  await world.runFor({ minutes: 30 });
  expect(sent(world, 'floatingip').length).toBeGreaterThan(3);
  expect(world.counts()).toEqual({ ...NOTHING, ports: 1 });
});

test('a reserved floating IP whose association fails is associated later, and nothing is allocated', async () => {
  const world = new World();
  const { address } = world.cloud.admin.addFloatingIp();
  const fault = answer(500, { NeutronError: { type: 'HTTPInternalServerError', message: 'The L3 agent is away.' } });
  const mend = world.network.inject({ when: calls('PUT', /floatingips/), fault });
  world.apply('worker-1', { floatingIP: address });
  expect((await world.heldBy('worker-1', 'CloudUnavailable')).message).toContain('The L3 agent is away.');
  mend();
  await world.reach('worker-1', 'Provisioned');
  expect(world.server('worker-1').addresses).toContain(address);
  expect(sent(world, 'floatingip')).toEqual([]);
});

test.each(['kept', 'lost'])(
  "an allocated floating IP is released and the operator's is not, after a restart with the records %s",
  async (records) => {
    const world = new World();
    world.cloud.settings.membersMayChooseFloatingIp = true;
    const reserved = world.cloud.admin.addFloatingIp();
    await provision(world, { floatingIP: '198.18.0.50' }, 'a');
    await provision(world, { floatingIP: reserved.address }, 'b');
    expect(world.counts().floatingIps).toBe(2);

    world.kill();
    for (const name of records === 'lost' ? ['a', 'b'] : [])
      world.patch(name, { metadata: { annotations: { 'machineq.io/record': null } } });
    world.start();
    await remove(world, 'a', 'b');
    expect(world.cloud.inventory().floatingIps).toMatchObject([{ id: reserved.id, port_id: null }]);
  },
);

test('a floating IP that another port has is waited for, not taken', async () => {
  const world = new World();
  const portId = world.cloud.admin.addPort();
  const { address } = world.cloud.admin.addFloatingIp({ portId });
  world.apply('worker-1', { floatingIP: address });
  expect((await world.heldBy('worker-1', 'ResourceInUse')).message).toContain(portId);
  await remove(world, 'worker-1');
  expect(world.cloud.inventory().floatingIps).toMatchObject([{ port_id: portId }]);
});

test("the Machine's volumes are gone before its finalizer is, and a workload's volume stays", async () => {
  const world = await World.running(['worker-1'], DISKS);
  world.cloud.timings.deleteVolume = 90_000;
  const claim = world.cloud.admin.addVolume({ name: 'worker-1-logs' });
  world.cloud.admin.attachVolume(world.server('worker-1').id, claim);
  await remove(world, 'worker-1');
  expect(world.cloud.inventory().volumes).toMatchObject([{ id: claim, status: 'available' }]);
});

test('volumes that were never attached are deleted, even if they are still being made', async () => {
  const world = new World();
  world.cloud.timings.createVolume = 120_000;
  world.apply('worker-1', DISKS);
  await world.heldBy('worker-1', 'VolumePending');
  await remove(world, 'worker-1');
  expect(world.counts()).toEqual(NOTHING);
  expect(world.cloud.history()).toEqual([]);
});

test('a volume that ends in error is replaced, not left beside the good one', async () => {
  const world = new World();
  world.cloud.faults.failNextVolumes();
  await provision(world, { trunk: true, ...DISKS });
  expect(world.counts()).toEqual({ ...NOTHING, servers: 1, ports: 1, trunks: 1, volumes: 2 });
});

const CREATES = {
  port: calls('POST', /\/ports$/),
  "port's tags": calls('PUT', /\/ports\/.*\/tags$/),
  trunk: calls('POST', /\/trunks$/),
  "trunk's tags": calls('PUT', /\/trunks\/.*\/tags$/),
  volume: calls('POST', /\/volumes$/),
  'floating IP': calls('POST', /\/floatingips$/),
  server: boots,
};
const MISHAPS = [{ kind: 'lose-answer' }, { kind: 'hang' }, { kind: 'late-effect', afterMs: 70_000 }] as const;

test.each(
  Object.entries(CREATES).flatMap(([what, when]) => MISHAPS.map((fault) => [what, fault.kind, when, fault] as const)),
)(
  'the request for the %s meets "%s", and the Machine still ends with one of each, complete',
  async (_what, _kind, when, fault) => {
    const world = new World();
    world.cloud.settings.membersMayChooseFloatingIp = true;
    world.network.inject({ when, fault, times: 1 });
    await provision(world, { trunk: true, ...DISKS, floatingIP: '198.18.0.50', tags: ['team=a'] });
    await world.runFor({ minutes: 5 });

    const { ports, trunks, floatingIps } = world.cloud.inventory();
    expect(world.counts()).toEqual({ servers: 1, ports: 1, trunks: 1, floatingIps: 1, volumes: 2 });
    expect([ports[0]!.tags, trunks[0]!.tags]).toEqual(Array(2).fill(expect.arrayContaining(['team=a'])));
    expect(floatingIps[0]!.port_id).toBe(ports[0]!.id);
    await remove(world, 'worker-1');
    expect(world.counts()).toEqual(NOTHING);
  },
);

test('a port that was never tagged is found by the deletion', async () => {
  const world = new World();
  world.network.inject({ when: CREATES["port's tags"], fault: { kind: 'refuse' } });
  world.apply('worker-1');
  await world.heldBy('worker-1', 'CloudUnavailable');
  expect(world.cloud.inventory().ports).toMatchObject([{ tags: [] }]);
  await remove(world, 'worker-1');
  expect(world.counts()).toEqual(NOTHING);
});
