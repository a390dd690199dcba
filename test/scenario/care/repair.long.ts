import { describe, expect, test } from 'vitest';
import { STEPS } from '../../../functions/all.ts';
import { RECORD_ANNOTATION } from '../../../shared/lifecycle/record.ts';
import { explain } from '../../../shared/operations/explain/explain.ts';
import { proposeFreeze, proposeUnfreeze } from '../../../shared/operations/freeze.ts';
import { NoAnswer } from '../../../shared/platform/transport.ts';
import { carryOut, operate } from '../../operations/support.ts';
import { ADAPTERS } from '../../support/adapters.ts';
import { ClusterApiWorld } from '../../support/cluster-api-world.ts';
import { named } from '../../support/named.ts';
import { World } from '../../support/world.ts';
import { putInError, reboots, runningOwned, says, starts, stop, tap } from './support.ts';

const REPAIR = { policy: { repair: true } };
const isActive = (world: World, name: string) => world.server(name).status === 'ACTIVE';
const story = (world: World, name: string) =>
  world.history
    .entries()
    .flatMap(({ machine, code }) => (machine?.name === name && code.startsWith('Repair') ? code : []));

async function comesBack(world: World, name: string, minutes = 3) {
  await world.until(`${name} is ACTIVE`, () => isActive(world, name), minutes);
  world.setNodeReady(name, 'True');
  await world.until(
    `${name} is repaired`,
    () => world.record(name).repair.state === 'over' && !world.condition(name, 'Repaired'),
    3,
  );
}

describe.each(ADAPTERS)('under $name', ({ open }) => {
  test("Nova's stop is undone, and a person's never is, even if the server then shows ERROR", async () => {
    const world = await runningOwned(open(REPAIR), ['a', 'b']);
    const [started, rebooted] = [tap(world, starts), tap(world, reboots)];
    stop(world, 'a', 'nova');
    stop(world, 'b', 'person');
    await says(world, 'a', 'Repaired', 'asked for a start', 1);
    await comesBack(world, 'a');
    await says(world, 'b', 'InstanceHealthy', 'It is not repaired now. User ');
    putInError(world, 'b');
    await world.runFor({ minutes: 25 });
    expect([started.length, rebooted.length, story(world, 'a')]).toEqual([1, 0, ['Repairing', 'Repaired']]);
    expect([world.condition('a', 'Repaired'), world.condition('a', 'InstanceHealthy').status]).toEqual([
      undefined,
      'True',
    ]);
    expect(world.letters()).toMatchObject([{ cause: { message: expect.stringMatching(/User \w+ stopped it/) } }]);
  });

  test('a server in ERROR is rebooted only once its Node has stopped reporting', async () => {
    const world = await runningOwned(open(REPAIR), ['a', 'b']);
    const sent = tap(world, reboots);
    putInError(world, 'a', 'True');
    putInError(world, 'b', 'False');
    await says(world, 'a', 'InstanceHealthy', 'Its Node is Ready');
    await world.runFor({ minutes: 20 });
    expect(sent).toEqual([]);
    world.setNodeReady('a', 'Unknown');
    await comesBack(world, 'a');
    expect(sent.map(({ body }) => body)).toEqual(['{"reboot":{"type":"HARD"}}']);
  });

  test('an annotation forbids it, until it is removed', async () => {
    const world = await runningOwned(open(REPAIR), ['a']);
    const annotate = (value: string | null) => {
      const patch = { metadata: { annotations: { 'machineq.io/no-repair': value } } };
      return world instanceof ClusterApiWorld ? world.patchOwner('a', patch) : world.patch('a', patch);
    };
    annotate('');
    stop(world, 'a', 'nova');
    await world.runFor({ minutes: 12 });
    expect(isActive(world, 'a')).toBe(false);
    annotate(null);
    await comesBack(world, 'a', 1);
  });

  test('few are repaired at once, and one of the control plane', async () => {
    const [workers, masters] = [named('w', 5), named('m', 3)];
    const world = await runningOwned(await runningOwned(open(REPAIR), workers), masters, 'control-plane');
    const active = () => [workers, masters].map((names) => names.filter((name) => isActive(world, name)).length);
    for (const name of [...workers, ...masters]) stop(world, name, 'nova');
    await world.runFor({ minutes: 3 });
    expect(active()).toEqual([3, 1]);
    for (const name of [...workers, ...masters]) if (isActive(world, name)) world.setNodeReady(name, 'True');
    await world.runFor({ minutes: 3 });
    expect(active()).toEqual([5, 2]);
  });
});

test('a workload cluster that Cluster API cannot reach is not a silent Node', async () => {
  const world = await ClusterApiWorld.running(['a'], {}, REPAIR);
  putInError(world, 'a');
  world.patchOwner(
    'a',
    { status: { conditions: [{ type: 'NodeReady', status: 'Unknown', reason: 'ConnectionDown' }] } },
    'status',
  );
  await world.runFor({ minutes: 10 });
  expect(world.server('a').status).toBe('ERROR');
});

test('nothing is repaired without the setting, and turning it on finds what broke before', async () => {
  const world = await World.running(['a']);
  stop(world, 'a', 'nova');
  await world.runFor({ minutes: 20 });
  expect(isActive(world, 'a')).toBe(false);
  const { steps } = await operate(world, (runtime) => explain(runtime, STEPS, 'a'), REPAIR);
  expect(steps).toMatchObject([{ effect: 'start', summary: expect.stringContaining('which Nova itself stopped') }]);
  world.kill();
  world.start(REPAIR);
  await comesBack(world, 'a', 1);
});

test('a Machine that has not joined, a locked server and a stop without a trace are left alone', async () => {
  const world = await World.running(['locked', 'traceless'], {}, REPAIR);
  world.apply('new');
  await world.reach('new', 'Provisioned');
  const sent = tap(world, starts);
  world.cloud.admin.stopServer(world.server('new').id, 'nova');
  world.cloud.admin.lockServer(world.server('locked').id);
  stop(world, 'locked', 'nova');
  world.cloud.admin.setServerStatus(world.server('traceless').id, 'SHUTOFF');
  await says(world, 'locked', 'InstanceHealthy', 'It is locked');
  await says(world, 'traceless', 'InstanceHealthy', 'does not say who stopped it');
  await world.runFor({ minutes: 15 });
  expect(sent).toEqual([]);
});

test('a freeze holds a repair back', async () => {
  const world = await World.running(['a'], {}, REPAIR);
  await carryOut(world, (runtime) => proposeFreeze(runtime, {}));
  stop(world, 'a', 'nova');
  expect((await world.heldBy('a', 'Frozen')).message).toContain('Held back: Start server');
  await world.runFor({ minutes: 10 });
  expect(isActive(world, 'a')).toBe(false);
  await carryOut(world, (runtime) => proposeUnfreeze(runtime, {}));
  await comesBack(world, 'a');
});

test.each([
  ['arrived is not repeated', true],
  ['was lost is repeated after the grace', false],
])('a reboot with no answer that %s', async (_story, arrives) => {
  const world = await World.running(['a'], {}, REPAIR);
  const arrived = tap(world, reboots);
  const send = world.network.send.bind(world.network);
  const sentAt: number[] = [];
  world.network.send = async (request) => {
    if (!reboots(request) || sentAt.push(world.clock.now()) > 1) return send(request);
    expect(world.record('a').repair).toMatchObject({ action: 'reboot', state: 'underWay' });
    if (arrives) await send(request);
    // As if the reboot had failed, which leaves nothing but the list of actions to tell by.
    putInError(world, 'a');
    throw new NoAnswer('the connection broke', true);
  };
  putInError(world, 'a');
  await world.runFor({ minutes: 30 });
  expect([arrived.length, sentAt.length]).toEqual([1, arrives ? 1 : 2]);
  if (!arrives) expect(sentAt[1]! - sentAt[0]!).toBeGreaterThan(115_000);
});

test('a repair that does not help is told, is not repeated, and does not fail the Machine', async () => {
  const world = await World.running(['a'], {}, REPAIR);
  const sent = tap(world, reboots);
  putInError(world, 'a');
  await world.until('a letter comes', () => world.letters().length > 0);
  expect(world.letters()).toMatchObject([
    { cause: { code: 'RepairFailed', message: expect.stringContaining('health check') } },
  ]);
  putInError(world, 'a');
  await world.runFor({ minutes: 45 });
  expect([sent.length, world.machine('a').status.phase, story(world, 'a')]).toEqual([
    1,
    'Running',
    ['Repairing', 'RepairFailed'],
  ]);
  world.cloud.admin.setServerStatus(world.server('a').id, 'ACTIVE');
  await comesBack(world, 'a');
});

test("a refusal is given up on, in the cloud's words", async () => {
  const world = await World.running(['a'], {}, REPAIR);
  const sent = tap(world, starts);
  world.cloud.faults.forbid('POST', /action$/);
  stop(world, 'a', 'nova');
  await says(world, 'a', 'Repaired', 'health check. Nova answered HTTP 403', 8);
  await world.runFor({ minutes: 20 });
  expect(sent).toHaveLength(3);
});

test('a server that keeps stopping rests between repairs, and gets three a day', async () => {
  const world = await World.running(['a'], {}, REPAIR);
  const times = [];
  for (let round = 0; round < 3; round++) {
    stop(world, 'a', 'nova');
    await comesBack(world, 'a', 17);
    times.push(world.record('a').repair.at);
  }
  expect(Math.min(times[1] - times[0], times[2] - times[1])).toBeGreaterThanOrEqual(15 * 60_000);
  stop(world, 'a', 'nova');
  await says(world, 'a', 'InstanceHealthy', '3 times within a day');
  await world.runFor({ minutes: 40 });
  expect(isActive(world, 'a')).toBe(false);
});

test("a record that is lost does not bring a second reboot: Nova's list remembers the first", async () => {
  const world = await World.running(['a'], {}, REPAIR);
  const sent = tap(world, reboots);
  putInError(world, 'a');
  await world.until('it is rebooted', () => isActive(world, 'a'));
  putInError(world, 'a');
  world.patch('a', { metadata: { annotations: { [RECORD_ANNOTATION]: null } } });
  await says(world, 'a', 'InstanceHealthy', 'less than 15 minutes ago');
  expect(sent).toHaveLength(1);
});
