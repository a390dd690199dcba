import { describe, expect, test } from 'vitest';
import { STEPS } from '../../../functions/all.ts';
import { explain } from '../../../shared/operations/explain/explain.ts';
import { MINUTE, SECOND } from '../../../shared/platform/clock.ts';
import { operate } from '../../operations/support.ts';
import { ADAPTERS, failureIn, phaseIn } from '../../support/adapters.ts';
import { sent } from '../../support/requests.ts';
import { NOTHING, World } from '../../support/world.ts';
import { roomy } from './support.ts';

const EXHAUSTED = 'Exceeded maximum number of retries. Exhausted all hosts available for retrying build failures.';
const TROUBLES = [
  ['NoCapacity', 'No valid host', (world: World) => world.cloud.faults.limitRoom({})],
  ['ServerError', EXHAUSTED, (world: World) => world.cloud.faults.failNextBuilds(EXHAUSTED, { count: Infinity })],
  [
    'CloudRejected',
    'Odd words',
    (world: World) => world.cloud.faults.refuseNextBoots('Odd words', { count: Infinity }),
  ],
] as const;

describe.each(TROUBLES)('%s', (code, words, begin) => {
  test.each(ADAPTERS.slice(0, 2))(
    "fails at the deadline with Nova's words, and holds nothing, under $name",
    async ({ open }) => {
      const world = open();
      begin(world);
      const began = world.clock.now();
      world.apply('worker-1');
      await world.reach('worker-1', 'Failed');
      expect(world.clock.now() - began).toBeGreaterThanOrEqual(5 * MINUTE);
      expect(world.clock.now() - began).toBeLessThan(6 * MINUTE);
      expect(failureIn(world, 'worker-1')).toContain(words);
      await world.until('it has a letter', () => world.letters().length);
      expect(world.letters()).toMatchObject([{ kind: 'failed', cause: { code } }]);
      expect(world.counts().servers).toBe(0);
      world.delete('worker-1');
      await world.gone('worker-1');
      expect(world.counts()).toEqual(NOTHING);
    },
  );

  test('that passes before the deadline fails nothing', async () => {
    const world = new World();
    begin(world);
    world.apply('worker-1');
    await world.runFor({ minutes: 4, seconds: 45 });
    world.cloud.faults.clear();
    await world.reach('worker-1', 'Provisioned', 1);
    expect([world.counts(), world.letters()]).toEqual([{ ...NOTHING, servers: 1, ports: 1 }, []]);
  });

  test.each([
    [0, 1],
    [1, 2],
  ])('with a deadline of %i ms fails after %i boots', async (buildDeadlineMs, expected) => {
    const world = new World({ policy: { buildDeadlineMs } });
    begin(world);
    world.apply('worker-1');
    await world.reach('worker-1', 'Failed', 1);
    expect([sent(world, 'server').length, world.record('worker-1').failure.tries]).toEqual([expected, expected]);
  });
});

test.each([
  ['Placement is down', 'CloudUnavailable', (world: World) => world.cloud.faults.serviceDown('placement')],
  [
    'the quota is full',
    'QuotaExceeded',
    (world: World) => world.cloud.faults.failNextBuilds('Project p is over a limit for cores', { count: Infinity }),
  ],
])('the clock stands still while %s', async (_what, code, begin) => {
  const world = new World();
  world.cloud.faults.limitRoom({});
  world.apply('worker-1');
  await world.runFor({ minutes: 2 });
  begin(world);
  await world.runFor({ minutes: 20 });
  const { waiting, failedBuilds } = await operate(world, (runtime) => explain(runtime, STEPS, 'worker-1'));
  expect([waiting?.code, failedBuilds?.clockRuns]).toEqual([code, false]);
  expect(failedBuilds?.spentSeconds).toBeLessThanOrEqual(120);

  world.cloud.faults.clear();
  world.cloud.faults.serviceUp('placement');
  world.cloud.faults.limitRoom({});
  await world.heldBy('worker-1', 'NoCapacity');
  const resumed = world.clock.now();
  await world.reach('worker-1', 'Failed');
  expect(world.clock.now() - resumed).toBeGreaterThan(3 * MINUTE - 10 * SECOND);
});

test('an edit starts the clock again', async () => {
  const world = roomy(new World());
  world.cloud.faults.limitRoom({});
  world.apply('worker-1');
  await world.runFor({ minutes: 4 });
  world.edit('worker-1', { flavor: 'second' });
  await world.runFor({ minutes: 4, seconds: 50 });
  expect(phaseIn(world, 'worker-1')).toBe('Provisioning');
  await world.reach('worker-1', 'Failed', 2);
});

test('a zone that has gone with its cell is waited for', async () => {
  const world = roomy(new World());
  world.apply('worker-0', { availabilityZone: 'az2' });
  await world.reach('worker-0', 'Provisioned');
  await world.runFor({ minutes: 3 });
  world.cloud.faults.cellDown('az2');
  world.apply('worker-1', { availabilityZone: 'az2' });
  await world.runFor({ minutes: 10 });
  expect(world.condition('worker-1', 'Reconciled').reason).toBe('CellDown');
  world.cloud.faults.cellUp();
  await world.reach('worker-1', 'Provisioned');
});

test('a flavor with no disk fails as soon as Nova refuses it', async () => {
  const world = new World();
  world.cloud.setup.addFlavor('diskless', { vcpus: 1, ram: 2048, disk: 0 });
  world.apply('worker-1', { flavor: 'diskless' });
  await world.reach('worker-1', 'Failed', 0.5);
  expect(world.machine('worker-1').status).toMatchObject({
    errorReason: 'InvalidConfiguration',
    errorMessage: expect.stringContaining('zero disk'),
  });
});
