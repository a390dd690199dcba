import { expect, test } from 'vitest';
import { MINUTE } from '../../../shared/platform/clock.ts';
import { fleet } from '../../operations/support.ts';
import { phaseIn } from '../../support/adapters.ts';
import { World } from '../../support/world.ts';
import { allReach, fallBack, roomy } from './support.ts';

function scaleUp(size: number, { room = 0, flavors = '', copies = 1 }) {
  const world = roomy(new World());
  for (let copy = 1; copy < copies; copy++) world.start();
  const lift = world.cloud.faults.limitRoom({ flavor: 'm1.small', servers: room });
  const names = fleet(size);
  for (const name of names) {
    world.apply(name);
    if (flavors) fallBack(world, name, { flavors });
  }
  const wasted = () => world.cloud.history().filter(({ failure }) => failure).length;
  return { world, names, lift, wasted };
}

test.each([
  [{}, 16],
  [{ room: 20 }, 48],
  [{ copies: 3 }, 48],
])('200 Machines all get their fallback, with few wasted boots: %j', async (options, most) => {
  const { world, names, wasted } = scaleUp(200, { flavors: 'second', ...options });
  await allReach(world, names, 'Provisioned', 2);
  expect(wasted()).toBeLessThanOrEqual(most);
  expect(world.counts()).toMatchObject({ servers: 200, ports: 200 });
});

test('200 Machines with no fallback wait behind one probe, and all fail at the deadline', async () => {
  const { world, names, wasted } = scaleUp(200, {});
  await world.runFor({ minutes: 5 });
  expect(new Set(names.map((name) => phaseIn(world, name)))).toEqual(new Set(['Provisioning']));
  await allReach(world, names, 'Failed', 2);
  expect(wasted()).toBeLessThanOrEqual(16 + 15);
});

test('when room returns, the probe lets all the others go', async () => {
  const { world, names, lift } = scaleUp(50, {});
  await world.runFor({ minutes: 3 });
  lift();
  await allReach(world, names, 'Provisioned', 1.5);
});

test('Machines that wait for room do not fail while Placement is down', async () => {
  const { world, names, lift } = scaleUp(30, {});
  await world.runFor({ minutes: 2 });
  world.cloud.faults.serviceDown('placement');
  await world.clock.advance(20 * MINUTE);
  world.cloud.faults.serviceUp('placement');
  await world.runFor({ minutes: 1, seconds: 30 });
  lift();
  await allReach(world, names, 'Provisioned');
});
