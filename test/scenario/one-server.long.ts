import { describe, expect, test } from 'vitest';
import { MINUTE, SECOND } from '../../shared/platform/clock.ts';
import { ADAPTERS } from '../support/adapters.ts';
import { copy, move } from '../support/move.ts';
import { boots, calls, type Loose, NOTHING, World } from '../support/world.ts';

const RECORD = 'machineq.io/record';
const bootsSent = (world: World) => world.network.calls.filter(({ request }) => boots(request));
const portsOf = ({ request }: Loose) => JSON.parse(request.body).server.networks.map(({ port }: Loose) => port);

function expectOneWorkingServer(world: World, name = 'worker-1') {
  const server = world.server(name);
  expect(server.status).toBe('ACTIVE');
  expect(world.cloud.inventory().ports.map(({ id }) => id)).toEqual(server.portIds);
  expect(server.portIds).toHaveLength(1);
  expect(world.machine(name).spec.providerID).toBe(`openstack:///${server.id}`);
}

describe.each(ADAPTERS)('$name', ({ open, running, openShift }) => {
  test('a boot whose answer is lost is adopted', async () => {
    const world = open();
    world.network.inject({ when: boots, fault: { kind: 'lose-answer' } });
    world.apply('worker-1');
    await world.reach('worker-1', 'Provisioned', 1);
    expectOneWorkingServer(world);
    expect(bootsSent(world)).toHaveLength(1);
  });

  test('a boot that never arrives is fenced, and the next uses a new port', async () => {
    const world = open();
    world.network.inject({ when: boots, times: 1, fault: { kind: 'hang' } });
    world.apply('worker-1');
    await world.reach('worker-1', 'Provisioned', 4);
    expectOneWorkingServer(world);
    const [first, second] = bootsSent(world);
    expect(portsOf(first)).not.toEqual(portsOf(second));
    expect(second!.sentAt - first!.sentAt).toBeGreaterThanOrEqual(2 * MINUTE);
  });

  test('a server that came and went while its boot was unanswered is not booted again', async () => {
    const world = open();
    world.network.inject({ when: boots, fault: { kind: 'lose-answer' } });
    world.apply('worker-1');
    await world.until('the boot arrives', () => world.cloud.history().length);
    world.kill();
    await world.runFor({ minutes: 5 });
    world.cloud.admin.deleteServer(world.server('worker-1').id);
    world.start();
    await world.reach('worker-1', 'Failed');
    expect(bootsSent(world)).toHaveLength(1);
  });

  test('an intent that timed out, yet was stored, is read back and acted on once', async () => {
    const world = open();
    world.network.inject({
      when: ({ method, body }) => method === 'PATCH' && body!.includes('booting'),
      times: 1,
      fault: { kind: 'lose-answer' },
    });
    world.apply('worker-1');
    await world.runFor({ seconds: 10 });
    expectOneWorkingServer(world);
    expect(bootsSent(world)).toHaveLength(1);
  });

  test('three copies of the controller boot each Machine once', async () => {
    const world = open();
    world.start();
    world.start();
    const names = Array.from({ length: 10 }, (_, i) => `worker-${i}`);
    for (const name of names) world.apply(name);
    await world.runFor({ minutes: 1 });
    expect(bootsSent(world)).toHaveLength(10);
    expect(world.counts()).toMatchObject({ servers: 10, ports: 10 });
    for (const name of names) world.delete(name);
    await world.runFor({ minutes: 1 });
    expect(names.filter((name) => world.machine(name))).toEqual([]);
    expect(world.counts()).toEqual(NOTHING);
  });

  test.each([
    ['with its record', {}],
    ['without its record', { [RECORD]: undefined }],
    ['with a damaged record', { [RECORD]: '{"v":1,"owner":' }],
  ])('a Machine that is moved %s keeps its server, and takes it along when deleted', async (_how, annotations) => {
    const world = await running();
    const before = world.cloud.inventory();
    world.kill();
    move(world, annotations);
    world.start();
    await world.runFor({ minutes: 15 });
    expect(world.cloud.inventory()).toEqual(before);
    expect(world.condition('worker-1', 'InstanceHealthy').status).toBe('True');
    expect(world.machine('worker-1').status.addresses).toHaveLength(openShift ? 3 : 2);

    world.delete('worker-1');
    await world.gone('worker-1', 1);
    expect(world.counts()).toEqual(NOTHING);
    expect(world.node('worker-1')).toBeUndefined();
  });

  test('a record that is lost in mid-build leads to no second boot', async () => {
    const world = open();
    world.apply('worker-1', { serverMetadata: { lab_delay: '60' } });
    await world.runFor({ seconds: 5 });
    world.patch('worker-1', { metadata: { annotations: { [RECORD]: null } } });
    await world.reach('worker-1', 'Provisioned');
    expectOneWorkingServer(world);
    expect(bootsSent(world)).toHaveLength(1);
  });

  test('a record that is rolled back to before the boot leads to no second boot', async () => {
    const world = open();
    world.cloud.setup.setQuotas({ cores: 0 });
    world.apply('worker-1', { serverMetadata: { lab_delay: '60' } });
    await world.heldBy('worker-1', 'QuotaExceeded');
    const old = world.machine('worker-1').metadata.annotations[RECORD];
    world.cloud.setup.setQuotas({ cores: -1 });
    await world.runFor({ seconds: 20 });
    world.patch('worker-1', { metadata: { annotations: { [RECORD]: old } } });
    await world.reach('worker-1', 'Provisioned');
    expectOneWorkingServer(world);
    expect(world.cloud.history()).toHaveLength(1);
  });

  test("a copy under another name owns nothing: not the original's server, nor its Node", async () => {
    const world = await running();
    const before = world.cloud.inventory();
    copy(world, 'copy');
    if (openShift) world.patch('copy', { status: { nodeRef: { name: 'worker-1' } } }, 'status');
    await world.heldBy('copy', 'ServerNotOwned');
    world.delete('copy');
    await world.gone('copy');
    expect(world.cloud.inventory()).toEqual(before);
    expect(world.node('worker-1').spec.unschedulable).toBeUndefined();
  });

  test("a record edited to point at another Machine's server and port changes neither", async () => {
    const world = await running(['worker-1', 'victim']);
    const victim = world.server('victim');
    const forged = world.record('worker-1');
    forged.attempt.serverId = victim.id;
    forged.attempt.ports[0].id = victim.portIds[0];
    forged.footprint.ports.push('victim-0');
    world.patch('worker-1', { metadata: { annotations: { [RECORD]: JSON.stringify(forged) } } });
    world.delete('worker-1');
    await world.runFor({ minutes: 20 });
    expect(world.server('victim')).toEqual(victim);
    expect(world.node('victim')).toBeDefined();
  });

  test('addresses with no provider id forbid a boot', async () => {
    const world = open({ start: false });
    world.apply('worker-1');
    world.patch('worker-1', { status: { addresses: [{ type: 'InternalIP', address: '10.0.0.9' }] } }, 'status');
    world.start();
    await world.runFor({ minutes: 30 });
    expect(world.condition('worker-1', 'Reconciled').reason).toBe('ServerNotOwned');
    expect(world.cloud.history()).toEqual([]);
    expect(world.cloud.calls.total).toBeLessThan(200);
  });
});

// Nothing of a Machine API bears on the rest.

test.each([100_000, 119_000, 119_400, 119_900, 120_300, 121_000, 125_000, 300_000])(
  'a boot that arrives %i ms late ends in one server',
  async (afterMs) => {
    const world = new World();
    world.network.inject({ when: boots, times: 1, fault: { kind: 'late-effect', afterMs } });
    world.apply('worker-1');
    await world.runFor({ minutes: 15 });
    expectOneWorkingServer(world);
    expect(world.letters()).toMatchObject([{ cause: { code: 'NodeNotJoined' } }]);
  },
);

test('a refused connection leaves the port usable', async () => {
  const world = new World();
  world.network.inject({ when: boots, times: 1, fault: { kind: 'refuse' } });
  world.apply('worker-1');
  await world.reach('worker-1', 'Provisioned', 1);
  const [first, second] = bootsSent(world);
  expect(portsOf(first)).toEqual(portsOf(second));
});

test('a port that is created late is swept up', async () => {
  const world = new World();
  world.network.inject({
    when: calls('POST', /\/ports$/),
    times: 1,
    fault: { kind: 'late-effect', afterMs: 90 * SECOND },
  });
  world.apply('worker-1');
  await world.runFor({ minutes: 10 });
  expectOneWorkingServer(world);
});

test.each([
  ['boot', boots],
  ['port', calls('POST', /\/ports$/)],
])('deletion waits for a %s that is still on its way', async (_what, when) => {
  const world = new World();
  world.network.inject({ when, times: 1, fault: { kind: 'late-effect', afterMs: 90 * SECOND } });
  world.apply('worker-1');
  await world.runFor({ seconds: 5 });
  world.delete('worker-1');
  await world.gone('worker-1');
  await world.runFor({ minutes: 10 });
  expect(world.counts()).toEqual(NOTHING);
});

test('a server whose port is deleted before it is in use is replaced; afterwards it is only reported', async () => {
  const world = new World();
  world.apply('worker-1', { serverMetadata: { lab_delay: '20' } });
  await world.runFor({ seconds: 5 });
  world.cloud.admin.deletePort(world.server('worker-1').portIds[0]!);
  await world.reach('worker-1', 'Provisioned');
  expectOneWorkingServer(world);

  const { id, portIds } = world.server('worker-1');
  world.cloud.admin.deletePort(portIds[0]!);
  await world.runFor({ minutes: 11 });
  expect(world.server('worker-1').id).toBe(id);
  expect(world.condition('worker-1', 'InstanceHealthy').reason).toBe('PortDetached');
});
