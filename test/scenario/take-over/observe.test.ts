import { expect, onTestFinished, test } from 'vitest';
import { STEPS } from '../../../functions/all.ts';
import { observe } from '../../../shared/operations/observe.ts';
import { readOnly } from '../../../shared/platform/read-only.ts';
import { cloudWrites } from '../../support/requests.ts';
import { StockWorld } from '../../support/stock-world.ts';
import { calls, CLOUD, NS } from '../../support/world.ts';

/** Without the read-only transport, so that a write would be seen and not merely stopped. */
function startObserving(world: StockWorld) {
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const state = { ended: undefined as unknown };
  void observe(world.runtime(), STEPS, stop.signal).then(
    () => (state.ended = 'returned'),
    (error) => (state.ended = error),
  );
  return state;
}

const said = (world: StockWorld, name: string) =>
  world.logs.filter(({ machine, would }) => would && machine === `${NS}/${name}`);

test('beside a working stock controller it says what it would do to each Machine, once, and changes nothing', async () => {
  const world = new StockWorld();
  world.stockLeads();
  const id = await world.stockRuns({ name: 'running', trunk: true, volumes: true });
  await world.stockRuns({ name: 'draining' });
  await world.stockMakes({ name: 'doomed' });
  for (const name of ['draining', 'doomed']) world.delete(name);
  world.apply('new', { serverGroupName: 'workers', flavour: 'x' });
  world.apply('wrong', { flavor: 'nope' });
  world.apply('paused');
  world.patch('paused', { metadata: { annotations: { 'machineq.io/paused': '' } } });

  startObserving(world);
  await world.runFor({ minutes: 30 });

  expect(said(world, 'running')).toMatchObject([{ would: 'nothing', serverId: id, level: 'info' }]);
  expect(said(world, 'draining')).toMatchObject([{ would: 'drain' }]);
  expect(said(world, 'doomed')).toMatchObject([{ would: 'remove' }]);
  expect(said(world, 'new')).toMatchObject([{ would: 'prepare', warnings: [expect.stringContaining('flavour')] }]);
  expect(said(world, 'wrong')).toMatchObject([{ would: 'fail', level: 'warn' }]);
  expect(said(world, 'paused')).toMatchObject([{ would: 'nothing' }]);
  expect([world.cluster.writes, cloudWrites(world)]).toEqual([0, []]);
  for (const queue of ['create', 'poll', 'delete', 'retry', 'dead-letter'] as const)
    expect(world.queues.peek(queue)).toEqual([]);
});

test('it notices a server that is lost while its Machine does not change', async () => {
  const world = new StockWorld();
  const id = await world.stockMakes({ name: 'worker-1' });
  startObserving(world);
  await world.runFor({ minutes: 1 });
  world.cloud.admin.deleteServer(id);
  await world.runFor({ minutes: 15 });
  expect(said(world, 'worker-1')).toMatchObject([{ would: 'nothing' }, { would: 'fail' }]);
});

test('it outlasts a cluster that fails in the middle of a look', async () => {
  const world = new StockWorld();
  await world.stockRuns({ name: 'worker-1' });
  const mend = world.network.inject({ when: calls('GET', /\/leases\//), fault: { kind: 'refuse' } });
  const state = startObserving(world);
  await world.runFor({ minutes: 1 });
  mend();
  await world.runFor({ minutes: 15 });
  expect(state.ended).toBeUndefined();
  expect(said(world, 'worker-1').at(-1)).toMatchObject({ would: 'nothing' });
});

test.each(['POST', 'PUT', 'PATCH', 'DELETE'] as const)(
  'the read-only transport stops a %s before it leaves',
  async (method) => {
    const world = new StockWorld();
    const request = { method, url: `${CLOUD}/compute/v2.1/servers`, headers: {}, timeoutMs: 1000 };
    await expect(readOnly(world.network).send(request)).rejects.toThrow('only reads');
    expect(world.network.calls).toEqual([]);
  },
);
