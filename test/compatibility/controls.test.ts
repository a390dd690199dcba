import { expect, test } from 'vitest';
import { type Loose, World } from '../support/world.ts';
import { commandIn } from './command.ts';
import { released } from './released.ts';
import { controlsIn, controlsLease, NAME } from './snapshot.ts';

const leases = released('controls');

function worldWith(lease: Loose) {
  const world = new World({ start: false });
  world.cluster.create(lease);
  world.apply(NAME);
  return world;
}

test.each(Object.entries(leases))('the controls "%s" lose nothing when a freeze is added', async (_, lease) => {
  const world = worldWith(lease);
  await commandIn(world)('freeze', '--cloud', 'openstack-cloud-credentials/openstack', '--yes');
  const before = controlsIn(lease);
  const added = { cloud: 'openstack-cloud-credentials/openstack', since: expect.any(Number) };
  expect(controlsIn(controlsLease(world))).toEqual({ ...before, freezes: [...before.freezes, added] });
});

test.each([
  ['freeze', 0],
  ['released', 0],
  ['lease-lost', 0],
  ['outage', 1],
])('under the controls "%s", a new Machine gets %i servers', async (name, servers) => {
  const world = worldWith(leases[name]);
  world.start();
  await world.runFor({ minutes: 1 });
  expect(world.counts().servers).toBe(servers);
});
