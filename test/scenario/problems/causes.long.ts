import { describe, expect, test } from 'vitest';
import { openMailbox } from '../../../shared/operations/dead-letters/list.ts';
import { fleetStatus } from '../../../shared/operations/fleet-status.ts';
import { DEFAULT_PASSWORD } from '../../../shared/simulator/cloud/controls/setup.ts';
import { operate } from '../../operations/support.ts';
import { ADAPTERS } from '../../support/adapters.ts';
import { bringUp, withPager } from '../../support/pager.ts';
import { StockWorld } from '../../support/stock-world.ts';
import { calls, CLOUD, type Loose, type World } from '../../support/world.ts';

const NAME = 'worker-1';

/** Starts the trouble, and returns what mends it. */
type Trouble = (world: World) => (() => unknown) | Promise<() => unknown>;

const refusing = (world: World, verdict: (admission: Loose) => Loose) =>
  world.cluster.admit((admission) => (admission.plural.endsWith('machines') ? verdict(admission) : undefined));

function serverIn(status: string): Trouble {
  return (world) => {
    const { id } = world.server(NAME);
    world.cloud.admin.setServerStatus(id, status);
    return () => world.cloud.admin.setServerStatus(id, 'ACTIVE');
  };
}

const TROUBLES: [string, string | RegExp, Trouble][] = [
  [
    'a wrong password',
    'LoginFailed',
    ({ cloud }) => {
      cloud.setup.changePassword('another');
      cloud.faults.expireTokens();
      return () => cloud.setup.changePassword(DEFAULT_PASSWORD);
    },
  ],
  [
    'a cloud that hangs',
    'CloudUnavailable',
    ({ network }) => network.inject({ when: ({ url }) => url.startsWith(CLOUD), fault: { kind: 'hang' } }),
  ],
  ['a server in ERROR', 'ServerError', serverIn('ERROR')],
  ['a server that is off', 'ServerNotActive', serverIn('SHUTOFF')],
  ['a Node that does not join', 'NodeNotJoined', (world) => (world.apply('worker-2'), () => world.join('worker-2'))],
  [
    'a webhook that refuses every write',
    'ClusterRejected',
    (world) => {
      const stop = refusing(world, () => ({ refuse: 'not on a Friday' }));
      world.apply('worker-2');
      return async () => (stop(), await world.reach('worker-2', 'Provisioned', 12), world.join('worker-2'));
    },
  ],
  [
    'a webhook that refuses the provider id',
    'ClusterRejected',
    (world) => {
      const stop = refusing(world, ({ object, previous }) =>
        object.spec.providerID && !previous?.spec.providerID ? { refuse: 'the spec is fixed' } : undefined,
      );
      world.apply('worker-2');
      return async () => (stop(), await world.reach('worker-2', 'Provisioned', 12), world.join('worker-2'));
    },
  ],
  [
    'annotations that leave no room for the record',
    'ClusterRejected',
    (world) => {
      const pad = (text: string | null) => world.patch('worker-2', { metadata: { annotations: { notes: text } } });
      world.apply('worker-2');
      pad('x'.repeat(256 * 1024 - 400));
      return async () => (pad(null), await world.reach('worker-2', 'Provisioned', 12), world.join('worker-2'));
    },
  ],
  [
    'a webhook that is down during a deletion',
    /Cluster/,
    (world) => (world.delete(NAME), refusing(world, () => 'down')),
  ],
  [
    'a server that will not go, with a 503 every five minutes',
    /./,
    (world) => {
      const accepted = { status: 204, headers: {}, body: '' };
      const stop = world.network.inject({
        when: calls('DELETE', /\/servers\//),
        fault: { kind: 'answer', response: accepted },
      });
      for (const minutes of [2, 7, 12, 17, 22, 27]) {
        const fault = { kind: 'answer', response: { ...accepted, status: 503 } } as const;
        const when = calls('GET', /\/servers\/[0-9a-f-]{36}$/);
        void world.clock.sleep(minutes * 60_000).then(() => world.network.inject({ when, times: 1, fault }));
      }
      world.delete(NAME);
      return stop;
    },
  ],
];

describe.each([ADAPTERS[0]!, ADAPTERS[2]!])('$name', ({ open }) => {
  test.each(TROUBLES)('%s is told once, and so is its end', async (_, code, begin) => {
    const { world, told, hears } = withPager(open);
    await bringUp(world);
    const mend = await begin(world);
    await world.runFor({ minutes: 7 });
    expect(told()).toEqual([]);

    const opened = await hears('open', 3);
    expect(opened.code).toMatch(code);
    await world.runFor({ minutes: 25 });
    expect(told()).toHaveLength(1);
    expect(world.letters().length).toBeGreaterThan(0);
    expect(world.letters().length).toBeLessThan(3);
    expect((await operate(world, fleetStatus)).problems).toMatchObject([{ id: opened.id }]);
    const applying = async () =>
      (await operate(world, openMailbox)).entries.flatMap(({ letter }) =>
        letter.applies === 'no' ? [] : letter.problem,
      );
    expect(new Set(await applying())).toEqual(new Set([opened.id]));

    await mend();
    expect(await hears('resolved', 20)).toMatchObject({ id: opened.id });
    await world.runFor({ minutes: 10 });
    expect(told()).toHaveLength(2);
    expect(await applying()).toEqual([]);
  });

  test('a Failed Machine is told at once, and its deletion ends the problem', async () => {
    const { world, hears } = withPager(open);
    world.apply(NAME, { flavor: 'no-such' });
    expect(await hears('open', 3)).toMatchObject({ kind: 'failed', code: 'InvalidConfiguration', machines: [NAME] });
    world.delete(NAME);
    await hears('resolved', 3);
    expect(world.letters()).toHaveLength(1);
  });
});

test('a blind controller writes to none of its Machines', async () => {
  const { world, hears } = withPager();
  const names = Array.from({ length: 20 }, (_, index) => `worker-${index}`);
  await bringUp(world, names);
  const versions = () => names.map((name) => world.machine(name).metadata.resourceVersion);
  const before = versions();
  world.cloud.faults.serviceDown('nova');
  expect(await hears('open', 10)).toMatchObject({ cloud: 'openstack-cloud-credentials/openstack' });
  await world.runFor({ seconds: 5 });
  expect(versions()).toEqual(before);
  expect(world.letters()).toHaveLength(1);
});

test('while only the full list is too slow, changes are still seen, and the operator is told', async () => {
  const { world, hears } = withPager();
  await bringUp(world);
  const isFullList = calls('GET', /servers\/detail(?!.*changes-since)/);
  const stop = world.network.inject({ when: isFullList, fault: { kind: 'hang' } });
  expect(await hears('open', 22)).toMatchObject({ code: 'CloudUnavailable' });
  world.cloud.admin.setServerStatus(world.server(NAME).id, 'SHUTOFF');
  await world.until('it is seen', () => world.condition(NAME, 'InstanceHealthy').status === 'False', 3);
  stop();
  expect(await hears('resolved', 5)).toMatchObject({ code: 'CloudUnavailable' });
});

test('a problem of sixty Machines is one message and ten letters', async () => {
  const { world, notices } = withPager();
  world.cloud.setup.setQuotas({ instances: 0 });
  for (let index = 0; index < 60; index++) world.apply(`worker-${index}`);
  await world.runFor({ minutes: 20 });
  expect(notices).toMatchObject([{ state: 'open', code: 'QuotaExceeded' }]);
  expect(world.letters()).toHaveLength(10);
});

test("a stock controller's Lease that is taken back is one problem, whatever waits meanwhile", async () => {
  const { world, told } = withPager((options) => new StockWorld(options), { policy: { takeOver: true } });
  (world as StockWorld).stockLeads();
  world.start();
  await bringUp(world);
  (world as StockWorld).stockLeads();
  await world.runFor({ seconds: 20 });
  world.apply('worker-2');
  await world.runFor({ minutes: 20 });
  expect(told()).toEqual(['open LeaseLost']);
  expect(world.letters()).toHaveLength(1);
});
