import { expect, test } from 'vitest';
import { DEFAULT_MAX_CONCURRENCY } from '../../../infra/settings.ts';
import { MINUTE, SECOND } from '../../../shared/platform/clock.ts';
import { sampleSecret } from '../../../shared/simulator/samples.ts';
import { answer, provision, remove } from '../../support/requests.ts';
import { boots, CLOUD, NOTHING, NS, ON_LAMBDA, World } from '../../support/world.ts';

const CREDENTIALS = 'openstack-cloud-credentials';
const fleet = (size: number) => Array.from({ length: size }, (_, n) => `worker-${n}`);
const rotate = (world: World, password: string) => {
  world.cloud.setup.changePassword(password);
  world.cloud.faults.expireTokens();
  return () =>
    world.cluster.patch('secrets', NS, CREDENTIALS, { data: { 'clouds.yaml': btoa(world.cloud.cloudsYaml()) } });
};

test('seventy Machines log in no more often than one, in each process', async () => {
  const logins = [];
  for (const size of [1, 70]) {
    const world = await World.running(fleet(size));
    await world.runFor({ minutes: 60 });
    logins.push(world.cloud.calls.logins);
    world.kill();
  }
  // Create and poll are all that call the cloud here. Each instance logs in, and once more as its token runs out.
  if (ON_LAMBDA) expect(Math.max(...logins)).toBeLessThanOrEqual(2 * DEFAULT_MAX_CONCURRENCY * 2);
  else expect(logins).toEqual([2, 2]);
});

test('a scale-down that meets 429 stays away for Retry-After, comes back with jitter, and finishes', async () => {
  const names = fleet(20);
  const world = await World.running(names);
  const start = world.clock.now();
  world.cloud.faults.throttle({ retryAfterSeconds: 120, forMs: 20 * MINUTE });
  for (const name of names) world.delete(name);
  for (const name of names) await world.gone(name, 40);

  const throttled = world.network.calls.filter(({ status }) => status === 429).map(({ sentAt }) => sentAt - start);
  const early = world.network.calls.filter(
    ({ status, sentAt }) => status === 429 && sentAt - start > 30 * SECOND && sentAt - start < 120 * SECOND,
  );
  // A Machine's wait is in its record. A scan's is not, so each instance of the poll function is told once.
  expect(early.filter(({ request }) => !request.url.includes('/servers/detail'))).toEqual([]);
  expect(early.length).toBeLessThanOrEqual(ON_LAMBDA ? DEFAULT_MAX_CONCURRENCY : 0);
  const pauses = throttled.map((at, n) => Math.floor((at - (throttled[n - 1] ?? 0)) / SECOND)).filter((s) => s > 60);
  expect(new Set(pauses).size).toBeGreaterThan(2);
  expect(world.counts()).toEqual(NOTHING);
  expect(world.letters().filter(({ kind }) => kind !== 'stuck')).toEqual([]);
});

test('a cloud that has asked for a pause is not called for other Machines meanwhile', async () => {
  const names = fleet(20);
  const world = await World.running(names);
  world.cloud.faults.throttle({ retryAfterSeconds: 120, forMs: 120 * SECOND });
  for (const name of names) {
    world.delete(name);
    await world.runFor({ seconds: 3 });
  }
  expect(world.network.calls.filter(({ status }) => status === 429).length).toBeLessThan(5);
  for (const name of names) await world.gone(name);
});

test('a day of throttling never fails a new Machine or ends its retries', async () => {
  const world = new World();
  world.cloud.faults.throttle({ retryAfterSeconds: 1, service: 'nova' });
  world.apply('worker-1');
  await world.runFor({ minutes: 24 * 60 });
  expect(world.condition('worker-1', 'Reconciled').reason).toBe('CloudThrottled');
  world.cloud.faults.stopThrottling();
  await world.reach('worker-1', 'Provisioned', 6);
});

test('two Secrets lead to two projects, and rotating one replaces no server', async () => {
  const world = new World();
  world.cloud.setup.addProject('other');
  world.cluster.create(sampleSecret('other', { 'clouds.yaml': world.cloud.cloudsYaml('other') }));
  await provision(world, {}, 'a');
  await provision(world, { cloudsSecret: { name: 'other' } }, 'b');

  rotate(world, 'second')();
  await provision(world, {}, 'c');
  for (const name of ['a', 'b', 'c']) world.join(name);
  await world.runFor({ minutes: 15 });
  expect(world.cloud.history().map(({ name, project, goneAt }) => [name, project, goneAt])).toEqual([
    ['a', 'demo', undefined],
    ['b', 'other', undefined],
    ['c', 'demo', undefined],
  ]);
  expect(world.logs.filter(({ level }) => level === 'warn')).toEqual([]);
});

test('a deletion that is under way picks up a rotated password', async () => {
  const world = await World.running();
  world.cloud.timings.deleteServer = MINUTE;
  world.delete('worker-1');
  await world.heldBy('worker-1', 'ServerDeleting');
  const updateSecret = rotate(world, 'second');
  await world.heldBy('worker-1', 'LoginFailed');
  updateSecret();
  await world.gone('worker-1');
  expect(world.counts()).toEqual(NOTHING);
});

test('no request carries a token that is in its last ten minutes', async () => {
  const world = await World.running();
  await world.runFor({ minutes: 180 });
  const firstUse = new Map<string, number>();
  for (const { sentAt, request, status } of world.network.calls) {
    const token = request.headers['x-auth-token'];
    if (!token) continue;
    if (!firstUse.has(token)) firstUse.set(token, sentAt);
    expect(status).not.toBe(401);
    expect(sentAt - firstUse.get(token)!).toBeLessThan(50 * MINUTE);
  }
  expect(firstUse.size).toBeGreaterThan(3);
});

test.each([
  [1, 'Created'],
  [2, 'LoginFailed'],
])('a boot that is answered 401 %i times leads to the event %s, and to one server', async (times, reason) => {
  const world = new World();
  const fault = answer(401, { error: { code: 401, message: 'The request you have made requires authentication.' } });
  world.network.inject({ when: (request) => request.url.startsWith(CLOUD) && boots(request), fault, times });
  await provision(world);
  const reasons = world.events('worker-1').map((event) => event.reason);
  expect(reasons).toContain(reason);
  expect(reasons.includes('LoginFailed')).toBe(times === 2);
  expect(world.cloud.history()).toHaveLength(1);
  await remove(world, 'worker-1');
});
