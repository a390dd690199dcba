import { expect, test } from 'vitest';
import { PRESENCE_KEY } from '../../shared/reconcile/presence.ts';
import { type Loose, NS, World } from '../support/world.ts';
import { presenceWrites, workWrites } from '../support/writes.ts';

const leases = (world: World) => world.cluster.list<Loose>('leases').filter(({ metadata }) => metadata.labels);

test('two copies keep one Lease fresh, with at most a write in 40 s', async () => {
  const queueAddress = { stateDir: '/state', pod: { namespace: 'ops', name: 'mq-1' } };
  const world = new World({ namespace: NS, queueAddress });
  await world.runFor({ seconds: 20 });
  world.start();
  await world.runFor({ minutes: 10 });
  const [lease, ...others] = leases(world);
  expect([lease.metadata.namespace, others, workWrites(world.cluster)]).toEqual([NS, [], 0]);
  expect(JSON.parse(lease.metadata.annotations[PRESENCE_KEY]).queues).toEqual(queueAddress);
  expect(world.clock.now() - Date.parse(lease.spec.renewTime)).toBeLessThan(90_000);
  expect(presenceWrites(world.cluster)).toBeLessThanOrEqual(16);
});

test('a controller of all namespaces has one Lease, in default', async () => {
  const world = await World.running();
  expect(leases(world).map(({ metadata }) => metadata.namespace)).toEqual(['default']);
});
