import { expect, test } from 'vitest';
import { calls, NOTHING, World } from '../../support/world.ts';

const groupCreates = calls('POST', /\/os-server-groups$/);

test.each([
  ['one controller', 1, undefined],
  ['two controllers', 2, undefined],
  ['two controllers and a lost answer', 2, { kind: 'lose-answer' }],
  ['two controllers and a create that lands late', 2, { kind: 'late-effect', afterMs: 100_000 }],
] as const)('30 Machines race for one server group, with %s', async (_how, controllers, fault) => {
  const world = new World();
  if (controllers === 2) world.start();
  if (fault) world.network.inject({ when: groupCreates, times: 1, fault });
  const names = Array.from({ length: 30 }, (_, n) => `worker-${n}`);
  for (const name of names) world.apply(name, { serverGroupName: 'workers' });
  for (const name of names) await world.reach(name, 'Provisioned');
  await world.runFor({ minutes: 2 });

  const { serverGroups } = world.cloud.inventory();
  expect(serverGroups).toMatchObject([{ name: 'workers', policy: 'soft-anti-affinity' }]);
  expect(serverGroups[0]!.members).toHaveLength(30);
  expect(world.counts()).toEqual({ ...NOTHING, servers: 30, ports: 30 });
});
