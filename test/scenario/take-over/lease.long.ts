import { expect, test } from 'vitest';
import { MINUTE, SECOND } from '../../../shared/platform/clock.ts';
import { cloudWrites, provision, remove } from '../../support/requests.ts';
import { STOCK_LEASE, stockSpec } from '../../support/stock-controller.ts';
import { StockWorld } from '../../support/stock-world.ts';
import { calls, NOTHING, NS } from '../../support/world.ts';
import { workWrites } from '../../support/writes.ts';

const FULL = { name: 'demo-worker-1', trunk: true, volumes: true };
const ONE_OF_EACH = { ...NOTHING, servers: 1, ports: 1, trunks: 1, volumes: 2 };

async function takenOver() {
  const world = new StockWorld({ policy: { takeOver: true } });
  world.stockLeads();
  world.start();
  return provision(world).then(() => world);
}

test('while the stock controller holds its Lease nothing is written, and work starts once it has run out', async () => {
  const world = new StockWorld();
  const stop = world.stockLeads();
  await world.stockRuns({ name: 'doomed' });
  world.delete('doomed');
  world.apply('new');
  world.start();
  await world.runFor({ minutes: 30 });
  expect([workWrites(world.cluster), world.cloud.history().length, cloudWrites(world)]).toEqual([0, 1, []]);
  expect(world.logs.filter(({ message }) => message.startsWith('Standing by'))).toHaveLength(1);

  stop();
  await world.runFor({ minutes: 2 });
  expect(workWrites(world.cluster)).toBe(0);
  await world.reach('new', 'Provisioned', 2);
  await world.gone('doomed', 1);
});

test('a take-over waits out the displaced leader, and adopts what that made in its last seconds', async () => {
  const world = new StockWorld({ policy: { takeOver: true } });
  world.stockLeads();
  world.apply(FULL.name, stockSpec(FULL));
  world.start();
  await world.until('the Lease is taken', () => world.lease().spec.holderIdentity === 'machineq', 1);

  await world.runFor({ seconds: 125 });
  expect(world.machine(FULL.name).metadata.finalizers).toBeUndefined();
  world.patch(FULL.name, { metadata: { finalizers: ['machine.machine.openshift.io'] } });
  const id = await world.finish(world.stock.build(FULL, 'boot'));

  await world.reach(FULL.name, 'Provisioned', 1);
  expect(world.machine(FULL.name).spec.providerID).toContain(id);
  expect(cloudWrites(world)).toEqual([]);
});

test('a restart during the wait does not cut it short', async () => {
  const world = new StockWorld({ policy: { takeOver: true } });
  world.stockLeads();
  world.apply('worker-1');
  world.start();
  await world.runFor({ seconds: 30 });
  world.restart();
  await world.runFor({ seconds: 100 });
  expect(world.cloud.calls.total).toBe(0);
  await world.reach('worker-1', 'Provisioned', 1);
});

test('the hold is renewed for hours by two copies, and outlasts an outage of both', async () => {
  const world = await takenOver();
  world.join('worker-1');
  world.start();
  await world.runFor({ minutes: 180 });
  expect(world.clock.now() - Date.parse(world.lease().spec.renewTime)).toBeLessThan(2 * MINUTE);

  world.kill();
  await world.runFor({ minutes: 30 });
  const { renewTime, leaseDurationSeconds } = world.lease().spec;
  expect(Date.parse(renewTime) + leaseDurationSeconds * SECOND).toBeGreaterThan(world.clock.now());
  world.start();
  world.apply('worker-2');
  await world.reach('worker-2', 'Provisioned', 1);
  expect(world.letters()).toEqual([]);
});

/** As up to OpenShift 4.13: it takes a Lease that it has not seen change for its own 2 minutes, whatever that says. */
async function contendAsOfOld(world: StockWorld) {
  let [seen, seenAt] = ['', 0];
  while (seen === '' || world.clock.now() - seenAt < 2 * MINUTE) {
    await world.clock.sleep(SECOND);
    const { renewTime } = world.lease().spec;
    if (renewTime !== seen) [seen, seenAt] = [renewTime, world.clock.now()];
  }
  world.stockLeads();
}

test("against a stock controller that ignores the hold's length, a restart has 90 s, and a longer one ends the work", async () => {
  const world = await takenOver();
  world.join('worker-1');
  void contendAsOfOld(world);
  const downFor = async (seconds: number) => {
    world.kill();
    await world.runFor({ seconds });
    world.start();
  };
  for (let upSeconds = 5; upSeconds <= 75; upSeconds += 7) {
    await world.runFor({ seconds: upSeconds });
    await downFor(90);
  }
  await world.runFor({ minutes: 1 });
  expect([world.lease().spec.holderIdentity, world.letters()]).toEqual(['machineq', []]);

  await downFor(130);
  world.apply('worker-2');
  await world.runFor({ minutes: 10 });
  expect(world.cloud.history()).toHaveLength(1);
  expect(world.letters()).toMatchObject([{ kind: 'stuck', cause: { code: 'LeaseLost' } }]);
});

test.each([
  ['taken', (world: StockWorld) => void world.stockLeads()],
  ['deleted', (world: StockWorld) => world.cluster.delete('leases', NS, STOCK_LEASE)],
])('a Lease that is %s stops all work with one letter, and a restart does not take it back', async (_how, lose) => {
  const world = await takenOver();
  lose(world);
  await world.runFor({ seconds: 6 });
  const before = world.cloud.inventory();
  world.delete('worker-1');
  world.apply('worker-2');
  await world.runFor({ minutes: 15 });
  world.restart();
  await world.runFor({ minutes: 15 });

  expect(world.cloud.inventory()).toEqual(before);
  expect(world.lease()?.spec.holderIdentity).not.toBe('machineq');
  expect(world.letters()).toMatchObject([{ kind: 'stuck', namespace: NS, cause: { code: 'LeaseLost' } }]);
});

test('a hold that cannot be renewed stops the work before it runs out', async () => {
  const world = await takenOver();
  world.join('worker-1');
  world.network.inject({ when: calls('PATCH', new RegExp(STOCK_LEASE)), fault: { kind: 'refuse' } });
  await world.runFor({ minutes: 55 });
  world.apply('worker-2');
  await world.runFor({ minutes: 10 });
  expect(world.cloud.history()).toHaveLength(1);
  expect(world.letters()).toMatchObject([{ kind: 'stuck', namespace: NS }]);
});

test('what machineq made is found, reused and deleted by the stock rules', async () => {
  const world = new StockWorld();
  world.start();
  await provision(world, stockSpec(FULL), FULL.name);
  world.kill();
  const { servers, ports, trunks, volumes } = world.cloud.inventory();
  const tags = expect.arrayContaining(['cluster-api-provider-openstack', `${NS}-demo`]);
  expect([...servers, ...ports, ...trunks]).toMatchObject(
    [FULL.name, `${FULL.name}-0`, `${FULL.name}-0`].map((name) => ({ name, tags })),
  );
  expect(volumes).toMatchObject([
    { name: `${FULL.name}-root`, description: `Root volume for ${FULL.name}` },
    { name: `${FULL.name}-data`, description: `Additional block device for ${FULL.name}` },
  ]);

  expect(await world.finish(world.stock.findServer(FULL.name))).toBe(servers[0]!.id);
  await world.finish(world.stock.destroy(servers[0]!.id));
  await world.runFor({ seconds: 5 });
  expect(world.counts()).toEqual(NOTHING);
});

test.each([
  ['saved', true],
  ['did not save', false],
])(
  'the stock controller finishes a build on our ports and volumes, %s the id, and machineq takes it back',
  async (_what, saved) => {
    const world = new StockWorld();
    world.cloud.setup.setQuotas({ cores: 0 });
    world.start();
    world.apply(FULL.name, stockSpec(FULL));
    await world.heldBy(FULL.name, 'QuotaExceeded');

    const stop = world.stockLeads();
    await world.runFor({ seconds: 10 });
    world.cloud.setup.setQuotas({ cores: -1 });
    const id = await world.finish(world.stock.build(FULL));
    if (saved) world.patch(FULL.name, { spec: { providerID: `openstack:///${id}` } });
    expect(world.counts()).toEqual(ONE_OF_EACH);

    stop();
    await world.reach(FULL.name, 'Provisioned');
    await world.until('it is settled', () => world.condition(FULL.name, 'Reconciled').status === 'True');
    expect(world.machine(FULL.name).spec.providerID).toContain(id);
    expect(world.counts()).toEqual(ONE_OF_EACH);
    await remove(world, FULL.name);
    expect(world.counts()).toEqual(NOTHING);
  },
);

test('a Machine that the stock controller failed in its spell does not get a server afterwards', async () => {
  const world = new StockWorld();
  world.cloud.setup.setQuotas({ cores: 0 });
  world.start();
  world.apply('worker-1');
  await world.heldBy('worker-1', 'QuotaExceeded');
  const stop = world.stockLeads();
  await world.runFor({ seconds: 10 });
  world.patch(
    'worker-1',
    { status: { phase: 'Failed', errorReason: 'InvalidConfiguration', errorMessage: 'no image' } },
    'status',
  );
  world.cloud.setup.setQuotas({ cores: -1 });
  stop();
  await world.runFor({ minutes: 20 });
  expect(world.machine('worker-1').status.phase).toBe('Failed');
  expect(world.cloud.history()).toEqual([]);
});
