import { expect, test } from 'vitest';
import { openMailbox } from '../../shared/operations/dead-letters/list.ts';
import { carryOutRedrive, planRedrive } from '../../shared/operations/dead-letters/redrive.ts';
import type { Mark } from '../../shared/simulator/cloud/settings.ts';
import { operate } from '../operations/support.ts';
import { bringUp, FULL_SPEC, fullWorld } from '../support/full-machine.ts';
import { boots, calls, type Loose, NOTHING, type World } from '../support/world.ts';

const ONE_OF_EACH = { servers: 1, ports: 2, trunks: 2, floatingIps: 1, volumes: 1 };
const creates = (world: World, path: string) =>
  world.network.calls.filter(({ request: { method, url } }) => method === 'POST' && url.endsWith(path)).length;

async function expectHealthyAndThenGone(world: World) {
  const { addresses } = world.machine('worker-1').status;
  // A full scan, and then a poll.
  await world.runFor({ minutes: 11 });
  world.edit('worker-1', { flavor: 'm1.large' });
  await world.runFor({ seconds: 30 });
  expect(world.condition('worker-1', 'InstanceHealthy').status).toBe('True');
  expect(world.machine('worker-1').status.addresses).toEqual(addresses);
  expect(world.counts()).toEqual(ONE_OF_EACH);
  expect(world.cloud.history()).toHaveLength(1);

  world.delete('worker-1');
  await world.gone('worker-1');
  expect(world.counts()).toEqual(NOTHING);
}

const text = { name: 'renamed', description: 'mine now' };
const edits = (kind: string, changes: object) =>
  Object.entries(changes).map(([field, value]) => [kind, field, value] as const);

test.each([
  ...edits('servers', { ...text, tags: [], metadata: {} }),
  ...edits('ports', { ...text, tags: [], mac_address: 'fa:16:3e:00:00:99' }),
  ...edits('trunks', { ...text, tags: [] }),
  ...edits('floatingIps', { description: text.description }),
  ...edits('volumes', { ...text, metadata: {} }),
])('one of its %s has its %s changed: it stays healthy, and nothing leaks', async (kind, field, value) => {
  const world = fullWorld();
  await bringUp(world);
  const [first] = (world.cloud.inventory() as Loose)[kind].toSorted((a: Loose, b: Loose) => (a.name < b.name ? -1 : 1));
  world.cloud.admin.edit(first.id, { [field]: value });
  await expectHealthyAndThenGone(world);
});

test.each<Mark[]>([
  ['server.tags'],
  ['server.description'],
  ['port.description'],
  ['port.tags'],
  ['port.description', 'port.tags'],
  ['trunk.description', 'trunk.tags'],
  ['floatingip.description'],
  ['volume.metadata'],
])('a cloud that never keeps %s gets one of each, and nothing leaks', async (...marks) => {
  const world = fullWorld();
  world.cloud.settings.dropsMarks = marks;
  await bringUp(world);
  expect(['/ports', '/trunks', '/floatingips', '/volumes'].map((path) => creates(world, path))).toEqual([2, 2, 1, 1]);
  await expectHealthyAndThenGone(world);
});

test("a back end that changes the first port's MAC address does not change the order of the addresses", async () => {
  const world = fullWorld();
  await bringUp(world, { networks: FULL_SPEC.networks.toReversed() });
  const { addresses } = world.machine('worker-1').status;
  world.cloud.admin.edit(world.record('worker-1').attempt.ports[0].id, { mac_address: 'fa:16:3e:00:00:99' });
  await world.runFor({ minutes: 11 });
  expect(world.record('worker-1').attempt.ports[0].mac).toBe('fa:16:3e:00:00:99');
  expect(world.machine('worker-1').status.addresses).toEqual(addresses);
});

test('a recorded port with no sign left is named and waited for, and the rest goes', async () => {
  const world = fullWorld();
  await bringUp(world, { rootVolume: FULL_SPEC.rootVolume });
  const { id } = world.cloud.inventory().ports[0]!;
  world.cloud.admin.edit(id, { ...text, tags: [] });
  world.delete('worker-1');

  expect((await world.heldBy('worker-1', 'OwnershipUnproven')).message).toContain(`port ${id}`);
  await world.runFor({ minutes: 10 });
  expect(world.counts()).toEqual({ ...NOTHING, ports: 1 });
  expect(world.node('worker-1')).toBeUndefined();
  world.cloud.admin.deletePort(id);
  await world.gone('worker-1');
});

test('a boot with no answer, on a cloud that drops server tags, leaves no server that ended in ERROR', async () => {
  const world = fullWorld();
  world.cloud.settings.dropsMarks = ['server.tags'];
  world.cloud.faults.failNextBuilds();
  world.network.inject({ when: boots, fault: { kind: 'lose-answer' }, times: 1 });
  world.apply('worker-1');
  await world.until('it is booted', () => world.cloud.history().length > 0);
  world.delete('worker-1');
  await world.gone('worker-1');
  expect(world.counts()).toEqual(NOTHING);
});

test('ports that keep vanishing are made only a few times, until a redrive', async () => {
  const world = fullWorld();
  let vanishing = true;
  const handle = world.cloud.handle.bind(world.cloud);
  world.cloud.handle = (request) => {
    const response = handle(request);
    if (vanishing && request.url.endsWith('/tags')) world.cloud.admin.deletePort(request.url.split('/').at(-2)!);
    return response;
  };
  world.apply('worker-1');
  await world.runFor({ minutes: 60 });
  expect(world.condition('worker-1', 'Reconciled').reason).toBe('NoProgress');
  expect(creates(world, '/ports')).toBe(5);

  vanishing = false;
  await operate(world, async (runtime) =>
    carryOutRedrive(runtime, await planRedrive(runtime, await openMailbox(runtime), ['worker-1'], {})),
  );
  await world.reach('worker-1', 'Provisioned');
});

test('where marks are dropped and answers are lost, unmarked ports do not pile up', async () => {
  const world = fullWorld();
  world.cloud.settings.dropsMarks = ['port.description'];
  world.network.inject({ when: calls('POST', /\/ports$/), fault: { kind: 'lose-answer' } });
  world.apply('worker-1');
  await world.runFor({ minutes: 60 });
  expect(world.counts().ports).toBe(3);
  const { reason, message } = world.condition('worker-1', 'Reconciled');
  expect([reason, message]).toEqual([
    'OwnershipUnproven',
    expect.stringContaining(world.cloud.inventory().ports[0]!.id),
  ]);
});
