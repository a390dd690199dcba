import { expect, test } from 'vitest';
import { cloudOf, Sessions } from '../../shared/openstack/cloud.ts';
import { refusalOf } from '../../shared/openstack/faults.ts';
import { MINUTE } from '../../shared/platform/clock.ts';
import { noMeter } from '../../shared/platform/meter.ts';
import { calls, World } from '../support/world.ts';

function setUp(cloudName = 'openstack', edit = (yaml: string) => yaml) {
  const world = new World({ start: false });
  world.network.latencyMs = 0;
  const sessions = new Sessions({ transport: world.network, clock: world.clock, meter: noMeter });
  return { world, ...cloudOf(sessions.for({ cloudsYaml: edit(world.cloud.cloudsYaml()), cloudName })) };
}

test.each(['openstack', 'appcred'])('callers share one login with the cloud %s', async (cloudName) => {
  const { world, compute } = setUp(cloudName);
  await Promise.all(Array.from({ length: 20 }, () => compute.flavors()));
  expect(world.cloud.calls.logins).toBe(1);
});

test('a token is renewed well before it expires, and kept if Keystone is down then', async () => {
  const { world, session } = setUp();
  await session.projectId();
  world.cloud.faults.serviceDown('keystone');
  await world.clock.advance(46 * MINUTE);
  await expect(session.projectId()).resolves.toBe(world.cloud.projectId());
  world.cloud.faults.clear();
  await world.clock.advance(MINUTE);
  await session.projectId();
  expect(world.cloud.calls.logins).toBe(3);
});

test('a 401 leads to one new login, and a second is a credentials problem', async () => {
  const { world, compute } = setUp();
  await compute.flavors();
  world.cloud.faults.expireTokens();
  expect(await compute.flavors()).toHaveLength(2);

  world.network.inject({
    when: calls('GET', /flavors/),
    fault: { kind: 'answer', response: { status: 401, headers: {}, body: '' } },
  });
  await expect(compute.flavors()).rejects.toMatchObject({ code: 'LoginFailed', mayTakeEffect: false });
  expect(world.cloud.calls.logins).toBe(3);
});

test('a wrong password is tried once, not once for each caller', async () => {
  const { world, compute } = setUp('openstack', (yaml) => yaml.replace('lab-password', 'wrong'));
  for (let i = 0; i < 10; i++) await expect(compute.flavors()).rejects.toMatchObject({ code: 'LoginFailed' });
  expect(world.cloud.calls.logins).toBe(1);
});

test('lists are read to their last page', async () => {
  const { world, compute, network } = setUp();
  Object.assign(world.cloud.settings, { maxLimit: 2, neutronMaxLimit: 2 });
  for (let i = 0; i < 6; i++)
    world.cloud.admin.addServer({ name: `s${i}`, portIds: [world.cloud.admin.addPort({ name: 'p' })] });
  expect(await compute.servers({})).toHaveLength(6);
  expect(await network.ports({ name: 'p' })).toHaveLength(6);
});

test('an empty filter is never sent', async () => {
  const { world, network } = setUp();
  world.cloud.admin.addPort();
  expect(await network.ports({ device_id: '' })).toEqual([]);
  expect(await network.ports({ name: [] })).toEqual([]);
});

test.each([
  [93, 'compute 2.67'],
  [60, 'compute 2.60'],
])('a Nova that goes up to 2.%i is asked for %s, and no other service is', async (max, header) => {
  const { world, compute, storage } = setUp();
  world.cloud.settings.microversions = { min: 1, max };
  await compute.flavors();
  await storage.types();
  expect(world.network.calls.slice(-2).map(({ request }) => request.headers['openstack-api-version'])).toEqual([
    header,
    undefined,
  ]);
});

test.each([
  [93, 'compute 2.72'],
  [70, 'compute 2.70'],
])('a Nova that goes up to 2.%i is asked to boot at %s', async (max, header) => {
  const { world, compute } = setUp();
  world.cloud.settings.microversions = { min: 1, max };
  await expect(compute.boot({ server: {} }, undefined)).rejects.toMatchObject({ status: 400 });
  expect(world.network.calls.at(-1)!.request.headers['openstack-api-version']).toBe(header);
});

test('every call has a deadline', async () => {
  const world = await World.running();
  expect(world.network.calls.filter(({ request }) => !(request.timeoutMs <= MINUTE))).toEqual([]);
});

const nova = (kind: string, message: string) => JSON.stringify({ [kind]: { message } });
const neutron = (type: string) => JSON.stringify({ NeutronError: { type, message: 'no' } });
test.each([
  ['Nova', 403, nova('forbidden', 'Quota exceeded for cores'), 'QuotaExceeded', false],
  ['Neutron', 409, neutron('OverQuota'), 'QuotaExceeded', false],
  ['Cinder', 413, nova('overLimit', 'VolumeLimitExceeded: no'), 'QuotaExceeded', false],
  ['Cinder', 413, nova('overLimit', 'Only 1 POST a minute'), 'CloudThrottled', false],
  ['Nova', 403, nova('forbidden', "Policy doesn't allow it"), 'CloudForbidden', false],
  ['Neutron', 409, neutron('IpAddressGenerationFailure'), 'SubnetFull', false],
  ['Neutron', 409, neutron('TrunkInUse'), 'ResourceInUse', false],
  ['Keystone', 404, nova('error', 'Could not find Application Credential: x'), 'LoginFailed', false],
  ['Nova', 429, '', 'CloudThrottled', false],
  ['Nova', 500, nova('computeFault', 'Quota driver broke'), 'CloudUnavailable', true],
  ['Nova', 403, '<html>Blocked</html>', 'CloudForbidden', true],
  ['Nova', 404, '{"message":"Not here","code":"404 Not Found"}', 'CloudUnavailable', true],
] as const)('%s %i %s is %s', (service, status, body, code, mayTakeEffect) => {
  expect(refusalOf(service, 'do it', { status, headers: {}, body }, [])).toMatchObject({ code, mayTakeEffect });
});

test('Retry-After may be a date', () => {
  const headers = { date: 'Thu, 01 Jan 2026 00:00:00 GMT', 'retry-after': 'Thu, 01 Jan 2026 00:01:30 GMT' };
  expect(refusalOf('Nova', 'do it', { status: 503, headers, body: '' }, []).retryAfterMs).toBe(90_000);
});

test.each([
  ['Nova', 403, 'forbidden', 'Project p is over a limit for [Resource class:VCPU is over limit of 4]'],
  [
    'Cinder',
    413,
    'overLimit',
    'VolumeSizeExceedsLimit: Requested volume size 200G is larger than maximum allowed limit 100G.',
  ],
] as const)("%s's %i about a limit is a quota, in its own words", (service, status, type, message) => {
  const response = { status, headers: {}, body: JSON.stringify({ [type]: { code: status, message } }) };
  expect(refusalOf(service, 'create it', response, [])).toMatchObject({ code: 'QuotaExceeded', words: message });
});

test("a deletion takes Nova's not-found without an id for done, but not a proxy's", async () => {
  const { world, compute } = setUp();
  const deleteAnswered = (body: string) => {
    const fault = { kind: 'answer', response: { status: 404, headers: {}, body } } as const;
    world.network.inject({ when: calls('DELETE', /servers/), fault, times: 1 });
    return compute.deleteServer({ id: 's1', status: 'ACTIVE' } as Parameters<typeof compute.deleteServer>[0]);
  };
  const message = 'Instance could not be found';
  await expect(deleteAnswered(JSON.stringify({ itemNotFound: { code: 404, message } }))).resolves.toBeUndefined();
  await expect(deleteAnswered(message)).rejects.toMatchObject({ status: 404 });
});
