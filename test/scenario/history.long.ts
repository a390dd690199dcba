import { expect, test } from 'vitest';
import { World } from '../support/world.ts';

test.each<[string, (world: World) => unknown, number]>([
  ['a full quota', (world) => world.cloud.setup.setQuotas({ instances: 0 }), 6],
  ['builds that keep failing', (world) => world.cloud.faults.failNextBuilds('MessagingTimeout', { count: 1000 }), 25],
])('three hours of retries against %s leave few entries', async (_, spoil, most) => {
  const world = new World();
  spoil(world);
  world.apply('worker-1');
  await world.runFor({ minutes: 180 });
  expect(world.record('worker-1').chain).toBeGreaterThan(40);
  expect(world.history.entries().length).toBeLessThanOrEqual(most);
  expect(world.history.entries()).toContainEqual(
    expect.objectContaining({
      kind: expect.stringMatching(/attempt|problem/),
      requestId: expect.stringMatching(/^req-/),
    }),
  );
});
