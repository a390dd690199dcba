import { describe, expect, test } from 'vitest';
import { SECOND } from '../../shared/platform/clock.ts';
import type { HttpRequest } from '../../shared/platform/transport.ts';
import { named } from '../support/named.ts';
import { CLOUD } from '../support/world.ts';
import { SHAPES, TenantWorld } from './scale-tenants.ts';

/** `FULL_SIZE=1` takes minutes. It prints the delays that docs/tenants.md states. */
const [TENANTS, CROWD] = process.env.FULL_SIZE ? [1000, 2000] : [50, 200];
const ALLOWED_MS = { 'one process': 2 * SECOND, Lambda: 10 * SECOND };

const toCloud = ({ url }: HttpRequest) => url.startsWith(`${CLOUD}/`);

/** Returns how to measure the delay of a round trip, against the slowest in a quiet world. */
async function baseline(world: TenantWorld, namespace: string) {
  const trips = [await world.roundTrip(namespace), await world.roundTrip(namespace)];
  const [up, down] = [Math.max(...trips.map(({ up }) => up)), Math.max(...trips.map(({ down }) => down))];
  return async () => {
    const trip = await world.roundTrip(namespace);
    return Math.max(trip.up - up, trip.down - down);
  };
}

function expectWithin(delays: number[], ms: number) {
  if (process.env.FULL_SIZE) console.log(expect.getState().currentTestName, delays.join(' '));
  expect(Math.max(...delays), delays.join(' ')).toBeLessThanOrEqual(ms);
}

test('scans that saturate a cloud leave room for its steps', async () => {
  const world = new TenantWorld('one process', { maxCloudCalls: 2 });
  const tenants = named('tenant', 40);
  for (const tenant of tenants) {
    world.addTenant(tenant);
    world.applyIn(tenant, ['old']);
  }
  for (const tenant of tenants) await world.reachIn(tenant, ['old'], 'Provisioned');
  world.network.inject({ when: ({ url }) => url.includes('changes-since'), fault: { kind: 'delay', ms: 3 * SECOND } });
  await world.runFor({ seconds: 90 });
  world.applyIn(tenants[0]!, ['new']);
  await world.until('it is booted', () => world.cloud.history().length > tenants.length, 0.5);
});

describe.each(SHAPES)('in %s', (shape) => {
  test('a cloud that hangs, with many Secrets leading to it, does not hold up another', async () => {
    const world = new TenantWorld(shape);
    const tenants = named('tenant', TENANTS);
    for (const tenant of tenants) {
      world.addTenant(tenant);
      world.applyIn(tenant, ['old']);
    }
    for (const tenant of tenants) await world.reachIn(tenant, ['old'], 'Provisioned');
    world.addTenant('bystander', world.otherCloud);
    const delay = await baseline(world, 'bystander');

    const end = world.network.inject({ when: toCloud, fault: { kind: 'hang' } });
    const [growing, shrinking] = [tenants.slice(0, TENANTS / 5), tenants.slice(-TENANTS / 5)];
    const delays = [];
    // One by one, so that every invocation gets some.
    for (const [index, tenant] of growing.entries()) {
      void world.clock.sleep(index * 50).then(() => {
        world.applyIn(tenant, ['new']);
        world.deleteIn(shrinking[index]!, ['old']);
      });
    }
    await world.runFor({ seconds: 0.5 });
    for (const until = world.clock.now() + 150 * SECOND; world.clock.now() < until;) delays.push(await delay());
    expectWithin(delays, ALLOWED_MS[shape]);

    end();
    for (const tenant of growing) await world.reachIn(tenant, ['new'], 'Provisioned');
    for (const tenant of shrinking) await world.reachIn(tenant, ['old'], 'gone');
    expect(world.counts()).toMatchObject({ servers: TENANTS, ports: TENANTS });
  }, 600_000);

  test('a cloud whose calls take 10 to 25 s is only slow', async () => {
    const world = new TenantWorld(shape);
    const isList = ({ url }: HttpRequest) => url.includes('/servers/detail');
    world.network.inject({ when: (call) => toCloud(call) && isList(call), fault: { kind: 'delay', ms: 25 * SECOND } });
    world.network.inject({ when: (call) => toCloud(call) && !isList(call), fault: { kind: 'delay', ms: 10 * SECOND } });
    const tenants = named('tenant', 6);
    for (const tenant of tenants) {
      world.addTenant(tenant);
      world.applyIn(tenant, ['a', 'b']);
      await world.runFor({ seconds: 1 });
    }
    let upMs = 0;
    for (const tenant of tenants) upMs += await world.reachIn(tenant, ['a', 'b'], 'Provisioned');
    expectWithin([upMs], 8 * 60 * SECOND);
    for (const tenant of tenants) world.deleteIn(tenant, ['a', 'b']);
    for (const tenant of tenants) await world.reachIn(tenant, ['a', 'b'], 'gone');
    expect(world.cloud.history()).toHaveLength(12);
    expect(world.counts()).toMatchObject({ servers: 0, ports: 0 });
    expect(world.longestInvocationMinutes).toBeLessThan(3);
  });

  test.each([
    ['many new Machines', (yaml: string) => yaml],
    ['a wrong password', (yaml: string) => yaml.replace(/(password|secret): .*/g, '$1: wrong')],
    ['a wrong path that hangs', (yaml: string) => yaml.replaceAll(`${CLOUD}/`, `${CLOUD}/wrong/`)],
  ])(
    'a tenant with %s starves no other, on its cloud or another',
    async (trouble, edit) => {
      const world = new TenantWorld(shape);
      world.network.inject({ when: ({ url }) => url.includes('/wrong/'), fault: { kind: 'hang' } });
      world.network.inject({ when: toCloud, fault: { kind: 'delay', ms: 100 } });
      world.addTenant('neighbour');
      world.addTenant('bystander', world.otherCloud);
      world.addTenant('noisy', world.cloud, edit);
      world.cloud.setup.setQuotas({ instances: -1, cores: -1, ram: -1, port: -1 }, 'noisy');
      const delays = [];
      for (const tenant of ['neighbour', 'bystander']) delays.push(await baseline(world, tenant));
      const measured = [];
      for (const [index, delay] of delays.entries()) {
        world.applyIn('noisy', named(`crowd-${index}`, index === 0 ? CROWD : CROWD / 4));
        measured.push(await delay());
      }
      expectWithin(measured, ALLOWED_MS[shape]);
      const built = world.cloud.inventory().servers.some(({ name }) => name.startsWith('crowd'));
      expect(built).toBe(trouble === 'many new Machines');
      expect(world.logs.filter(({ level, machine }) => level === 'warn' && machine?.includes('neighbour'))).toEqual([]);
    },
    600_000,
  );
});
