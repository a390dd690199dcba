import { expect, test } from 'vitest';
import { cloudOf, Sessions } from '../../shared/openstack/cloud.ts';
import { seenOutage } from '../../shared/openstack/outage.ts';
import { HOUR, MINUTE, SECOND } from '../../shared/platform/clock.ts';
import { noMeter } from '../../shared/platform/meter.ts';
import type { Fault } from '../../shared/simulator/fault-rules.ts';
import { calls, World } from '../support/world.ts';

const knocks = calls('GET', /\/placement\/$/);
const answer = (status: number): Fault => ({ kind: 'answer', response: { status, headers: {}, body: '' } });

function setUp() {
  const world = new World({ start: false });
  world.network.latencyMs = 0;
  const sessions = new Sessions({ transport: world.network, clock: world.clock, meter: noMeter });
  const cloud = cloudOf(sessions.for({ cloudsYaml: world.cloud.cloudsYaml(), cloudName: 'openstack' }));
  /** Lets enough time pass for a time-out, and for the answer to be forgotten. */
  const look = async () => (await Promise.all([seenOutage(cloud), world.clock.advance(10 * SECOND)]))[0];
  return { world, cloud, look, harm: (fault: Fault) => world.network.inject({ when: knocks, fault }) };
}

test('two hundred failed builds share one look, which sends Placement no token', async () => {
  const { world, cloud } = setUp();
  await cloud.compute.flavors();
  const earlier = world.network.calls.length;
  const seen = await Promise.all(Array.from({ length: 200 }, () => seenOutage(cloud)));
  expect(new Set(seen)).toEqual(new Set([undefined]));
  expect(world.network.calls.length - earlier).toBe(3);
  expect(world.network.calls.find(({ request }) => knocks(request))!.request.headers).not.toHaveProperty(
    'x-auth-token',
  );
});

test.each<[Fault, string]>([
  [answer(503), 'Placement answers HTTP 503.'],
  [{ kind: 'refuse' }, 'Placement does not answer: connect ECONNREFUSED'],
])('a Placement that has never answered is down for an hour at most: %j', async (fault, words) => {
  const { world, look, harm } = setUp();
  harm(fault);
  expect(await look()).toContain(words);
  await world.clock.advance(58 * MINUTE);
  expect(await look()).toContain(words);
  await world.clock.advance(2 * MINUTE);
  expect(await look()).toBeUndefined();
});

test('silence counts only from a Placement that has answered before, and then for as long as it lasts', async () => {
  const { world, look, harm } = setUp();
  const mend = harm({ kind: 'hang' });
  expect(await look()).toBeUndefined();
  mend();
  expect(await look()).toBeUndefined();
  harm({ kind: 'hang' });
  await world.clock.advance(2 * HOUR);
  expect(await look()).toBe('Placement does not answer: no answer within 3 s.');
});

test.each([401, 403, 404])('HTTP %i from Placement proves nothing', async (status) => {
  const { look, harm } = setUp();
  harm(answer(status));
  expect(await look()).toBeUndefined();
});

test('a Placement that is not in the catalog is not asked', async () => {
  const { world, look } = setUp();
  world.cloud.settings.absentFromCatalog = ['placement'];
  world.cloud.faults.serviceDown('placement');
  expect(await look()).toBeUndefined();
  expect(world.cloud.calls.placement).toBe(0);
});

test("a cell is seen to be down by the project's servers, or else by its zones", async () => {
  const { world, look } = setUp();
  world.cloud.faults.cellDown('nova');
  expect(await look()).toContain('Nova has no available zone');
  world.cloud.faults.cellUp();
  world.cloud.admin.addServer({ name: 'other' });
  expect(await look()).toBeUndefined();
  world.cloud.faults.cellDown('nova');
  expect(await look()).toBe('A cell of Nova is down.');
});

test('a forbidden list of zones proves nothing, and a Nova that is down is an error', async () => {
  const { world, cloud, look } = setUp();
  world.cloud.faults.forbid('GET', /os-availability-zone/);
  expect(await look()).toBeUndefined();
  world.cloud.faults.serviceDown('nova');
  await expect(seenOutage(cloud)).rejects.toMatchObject({ code: 'CloudUnavailable' });
});
