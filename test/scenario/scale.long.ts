import { describe, expect, test } from 'vitest';
import { DEFAULT_POLICY } from '../../shared/lifecycle/policy.ts';
import { MINUTE, SECOND } from '../../shared/platform/clock.ts';
import { noMeter } from '../../shared/platform/meter.ts';
import { MAX_WAITERS_IN_POOL } from '../../shared/reconcile/limiter.ts';
import { named } from '../support/named.ts';
import { boots, CLUSTER, NOTHING } from '../support/world.ts';
import { FleetWorld, toCloud } from './scale-support.ts';

const TROUBLES = {
  'answers 503': { kind: 'answer', response: { status: 503, headers: {}, body: 'No server is available.' } },
  hangs: { kind: 'hang' },
  throttles: { kind: 'answer', response: { status: 429, headers: { 'retry-after': '20' }, body: 'Slow down.' } },
} as const;
type TransientError = keyof typeof TROUBLES;

const befall = (world: FleetWorld, trouble: TransientError) =>
  world.network.inject({ when: toCloud, fault: TROUBLES[trouble] });
/** A real cloud takes far longer over a call than the cluster does. */
const slowDown = (world: FleetWorld) => world.network.inject({ when: toCloud, fault: { kind: 'delay', ms: 500 } });

describe('cloud calls', () => {
  test.each([
    [200, 'without'],
    [30, 'with'],
  ])('%i Machines %s Nodes take at most 6 each up, 5 each down, and one login', async (count, nodes) => {
    const world = new FleetWorld();
    const names = named('worker', count);
    slowDown(world);
    const up = await world.callsDuring(async () => {
      await world.up(names);
      if (nodes === 'with') await world.joinAll(names);
      await world.runFor({ minutes: 1 });
    });
    const down = await world.callsDuring(() => world.down(names));
    expect(up / count).toBeLessThanOrEqual(6);
    expect(down / count).toBeLessThanOrEqual(5);
    expect(world.cloud.calls.logins).toBe(1);
    expect(world.cloud.history()).toHaveLength(count);
    expect(world.counts()).toEqual(NOTHING);
  });

  test('the cap is a setting, and is used in full', async () => {
    const world = new FleetWorld({ policy: { maxCloudCalls: 4 } });
    slowDown(world);
    await world.up(named('old', 20));
    world.applyAll(named('new', 20));
    await world.down(named('old', 20));
    expect(world.peakInFlight).toBe(4);
  });
});

test('at rest a fleet costs at most 5 calls a minute and no writes, yet a change shows within 45 s', async () => {
  const world = new FleetWorld();
  const names = named('worker', 100);
  await world.up(names);
  await world.joinAll(names);
  await world.runFor({ minutes: 1 });

  world.network.calls.length = 0;
  // Long enough for full lists, relists and a new token.
  for (let minute = 0; minute < 65; minute++) {
    expect(await world.callsDuring(() => world.runFor({ minutes: 1 }))).toBeLessThanOrEqual(5);
  }
  const writes = world.network.calls.filter(
    ({ request }) => request.url.startsWith(CLUSTER) && request.method !== 'GET',
  );
  expect(writes.map(({ request }) => request.url).filter((url) => /\/(machines|events)\b/.test(url))).toEqual([]);

  // At three points of the surveys' rhythm.
  for (const [index, seconds] of [0, 1, 17].entries()) {
    await world.runFor({ seconds });
    const [broken, lost] = [`worker-${index}`, `worker-${index + 10}`];
    world.cloud.admin.setServerStatus(world.server(broken).id, 'ERROR', 'The host is on fire.');
    world.cloud.admin.deleteServer(world.server(lost).id);
    const unhealthy = (name: string) => world.condition(name, 'InstanceHealthy')?.status === 'False';
    await world.until('both Machines show it', () => unhealthy(broken) && unhealthy(lost), 0.75);
  }
});

describe('a 30-minute outage', () => {
  test.each<TransientError>(['answers 503', 'hangs'])('in which the cloud %s', async (trouble) => {
    const world = new FleetWorld();
    const [staying, leaving, coming] = [named('staying', 10), named('leaving', 15), named('coming', 25)];
    await world.up([...staying, ...leaving]);
    await world.joinAll(staying);

    const end = befall(world, trouble);
    world.network.calls.length = 0;
    world.applyAll(coming);
    for (const name of leaving) world.delete(name);
    await world.runFor({ minutes: 30 });
    const tries = world.network.calls.filter(({ request }) => toCloud(request)).length;
    end();
    slowDown(world);
    const settledMs = (await world.allReach(coming, 'Provisioned')) + (await world.allReach(leaving, undefined));
    expect(settledMs + (await world.allSettle([...staying, ...coming]))).toBeLessThanOrEqual(6 * MINUTE);
    expect(world.peakInFlight).toBeLessThanOrEqual(DEFAULT_POLICY.maxCloudCalls);
    // Each of three services is tried at most every 5 s, however many Machines wait.
    expect(tries).toBeLessThanOrEqual(3 * 30 * 12);
    expect(world.letters()).toMatchObject([{ kind: 'stuck', cause: { code: 'CloudUnavailable' } }]);
    expect(world.counts()).toEqual({ ...NOTHING, servers: 35, ports: 35 });
    expect(world.cloud.history()).toHaveLength(50);
  });

  test.each(['logged in', 'freshly started'])(
    'in which the cloud hangs holds only the steps that test it, when machineq is %s',
    async (state) => {
      let held = 0;
      const step = (_queue: string, _result: string, ms: number) => void (ms > 10 * SECOND && held++);
      const world = new FleetWorld({ meter: { ...noMeter, step } });
      await world.up(named('leaving', 80));
      befall(world, 'hangs');
      if (state === 'freshly started') {
        world.kill();
        world.start();
      }
      world.applyAll(named('coming', 40));
      for (const name of named('leaving', 80)) world.delete(name);
      await world.runFor({ minutes: 8 });
      [held, world.network.calls.length] = [0, 0];
      await world.runFor({ minutes: 10 });
      const tests = world.network.calls.filter(({ request }) => toCloud(request)).length;
      expect(held).toBeGreaterThan(0);
      // Each of three services may have had a test under way when the count began.
      expect(held).toBeLessThanOrEqual(tests + 3);
    },
  );

  test('sends one letter, and the next outage sends another', async () => {
    const world = new FleetWorld();
    await world.up(['first']);
    await world.joinAll(['first']);
    for (const outage of [1, 2]) {
      const end = befall(world, 'answers 503');
      world.applyAll(named(`outage-${outage}`, 10));
      await world.runFor({ minutes: 30 });
      expect(world.letters()).toHaveLength(outage);
      end();
      await world.allReach(named(`outage-${outage}`, 10), 'Provisioned');
      await world.joinAll(named(`outage-${outage}`, 10));
      await world.runFor({ minutes: 3 });
    }
    expect(new Set(world.letters().map(({ id }) => id)).size).toBe(2);
  });
});

describe('fairness', () => {
  test.each<TransientError>(['hangs', 'throttles'])(
    'a cloud that %s does not slow Machines on another',
    async (trouble) => {
      const world = new FleetWorld();
      const other = world.addOtherCloud();
      await world.up(['first']);
      const roundTrip = async (prefix: string) => [
        await world.up(named(prefix, 5), other),
        await world.down(named(prefix, 5)),
      ];
      const [upAlone, downAlone] = await roundTrip('alone');

      befall(world, trouble);
      world.applyAll(named('held', 100));
      for (const seconds of [0, 20, 40]) {
        await world.runFor({ seconds });
        const [up, down] = await roundTrip(`after-${seconds}`);
        expect(up).toBeLessThanOrEqual(upAlone! + 2 * SECOND);
        expect(down).toBeLessThanOrEqual(downAlone! + 2 * SECOND);
      }
    },
  );

  test('nor does it later, as the hung calls time out and others take their place', async () => {
    const world = new FleetWorld();
    const other = world.addOtherCloud();
    await world.up(['first']);
    await world.up(['alone'], other);
    befall(world, 'hangs');
    world.applyAll(named('held', 500));
    await world.runFor({ seconds: 120 });
    for (const name of named('beside', 45)) {
      world.applyAll([name], other);
      await world.runFor({ seconds: 2 });
      expect(world.machine(name).metadata.annotations && world.record(name).attempt?.stage, name).toBe('booted');
    }
  });

  test('Machines that wait for a cloud that hangs are sent round again at most 20 times a second', async () => {
    let returns = 0;
    const step = (queue: string, result: string) => void (queue === 'create' && result === 'passed-on' && returns++);
    const world = new FleetWorld({ meter: { ...noMeter, step } });
    await world.up(['first']);
    befall(world, 'hangs');
    world.applyAll(named('held', MAX_WAITERS_IN_POOL + 300));
    // Once calls have timed out, steps fail at once and nobody waits.
    await world.runFor({ seconds: 12 });
    returns = 0;
    await world.runFor({ seconds: 15 });
    expect(returns).toBeGreaterThan(0);
    expect(returns).toBeLessThanOrEqual(20 * 15 + 1);
  });

  test('a slow scale-up on one cloud does not slow Machines on another', async () => {
    const world = new FleetWorld();
    const other = world.addOtherCloud();
    slowDown(world);
    const alone = await world.up(named('alone', 5), other);
    await world.up(['first']);
    world.applyAll(named('crowd', 200));
    await world.runFor({ seconds: 5 });
    const beside = await world.up(named('beside', 5), other);
    expect(beside).toBeLessThanOrEqual(alone + 2 * SECOND);
  });

  test('deletions are not starved by a large scale-up', async () => {
    const world = new FleetWorld();
    slowDown(world);
    await world.up(named('old', 10));
    const alone = await world.down(named('old', 10).slice(5));

    world.applyAll(named('new', 300));
    await world.runFor({ seconds: 5 });
    const beside = await world.down(named('old', 5));
    expect(beside).toBeLessThanOrEqual(alone + 5 * SECOND);
    expect(world.network.calls.filter(({ request }) => boots(request)).length).toBeLessThan(200);
  });
});
