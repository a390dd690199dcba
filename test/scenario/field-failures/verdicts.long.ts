import { expect, test } from 'vitest';
import { DISKS, provision, refusalOf, sent } from '../../support/requests.ts';
import { CLOUD, type Loose, World } from '../../support/world.ts';

const addresses = (world: World) =>
  world.machine('worker-1').status.addresses.map(({ type, address }: Loose) => `${type} ${address}`);

test.each(['MIGRATING', 'VERIFY_RESIZE', 'HARD_REBOOT', 'SHELVED_OFFLOADED', 'UNKNOWN', 'NEW_IN_2030'])(
  'a server that is %s for a while is reported, and recovers',
  async (status) => {
    const world = await World.running();
    const { id } = world.server('worker-1');
    world.cloud.admin.setServerStatus(id, status);
    await world.runFor({ minutes: 20 });
    expect(world.machine('worker-1').status.phase).toBe('Running');
    expect(world.condition('worker-1', 'InstanceHealthy').message).toContain(status);

    world.cloud.admin.setServerStatus(id, 'ACTIVE');
    await world.runFor({ minutes: 1 });
    expect(world.condition('worker-1', 'InstanceHealthy').status).toBe('True');
    expect(world.letters()).toMatchObject([{ kind: 'stuck', cause: { code: 'ServerNotActive' } }]);
  },
);

test.each([
  ['port', /port/],
  ['trunk', /trunk/],
  ['floatingip', /floatingip/],
  ['volumes', /volumes/],
  ['gigabytes', /gigabytes/],
  ['instances', /instances/],
  ['ram', /ram/],
  ['server_groups', /server groups/],
  ['server_group_members', /servers in group/],
])('a full %s quota is named, retried slowly, and got over unaided', async (quota, words) => {
  const world = new World();
  world.cloud.settings.membersMayChooseFloatingIp = true;
  world.cloud.setup.setQuotas({ [quota]: 0 });
  world.apply('worker-1', { trunk: true, ...DISKS, serverGroupName: 'workers', floatingIP: '198.18.0.50' });
  expect((await world.heldBy('worker-1', 'QuotaExceeded')).message).toMatch(words);
  await world.runFor({ minutes: 60 });
  const refused = world.network.calls.filter(
    ({ status, request }) => /^4(03|09|13)$/.test(`${status}`) && request.url.startsWith(CLOUD),
  );
  expect(refused.length).toBeLessThan(70);

  world.cloud.setup.setQuotas({ [quota]: -1 });
  await world.reach('worker-1', 'Provisioned', 6);
  expect(world.counts()).toEqual({ servers: 1, ports: 1, trunks: 1, floatingIps: 1, volumes: 2 });
});

test.each([
  ['No valid host was found.', 'Failed', 'NoCapacity'],
  ['Build aborted: Image is unacceptable', 'Failed', 'ServerError'],
  ['Quota exceeded for cores', 'Provisioning', 'QuotaExceeded'],
])('the fault "%s" reaches the status with its code', async (fault, phase, reason) => {
  const world = new World({ policy: { buildDeadlineMs: 0 } });
  world.cloud.faults.failNextBuilds(fault, { count: Infinity });
  world.apply('worker-1');
  await world.runFor({ seconds: 30 });
  expect((await world.heldBy('worker-1', reason)).message).toContain(`${fault} (code 500)`);
  expect(world.machine('worker-1').status.phase).toBe(phase);
});

test.each([
  [{ networks: [{ filter: { name: 'nope' } }] }, /^networks\[0\]: no network matches .*nope/],
  [{ networks: [{ filter: { notTags: 'x' } }] }, /^networks\[0\]: \d networks match/],
  [{ networks: [{ subnets: [{ filter: { ipVersion: 4 } }] }] }, /^networks\[0\].subnets\[0\]: \d subnets match/],
  [{ networks: [{ filter: {} }] }, /^networks: names no network/],
  [{ networks: null }, /^networks: names no network/],
  [{ image: 'twin' }, /^image: 2 images match "twin", where one is needed: [0-9a-f-]{36}, /],
  [{ flavor: 'twin' }, /^flavor: 2 flavors match/],
  [{ serverGroupName: 'twin' }, /^serverGroupName: 2 server groups match/],
  [{ securityGroups: [{ name: 'nope' }] }, /^securityGroups\[0\]: no security group/],
  [{ securityGroups: [{ filter: {} }] }, /^securityGroups\[0\]: needs a uuid/],
])('%j matches none or several, and no default stands in', async (spec, words) => {
  const world = new World();
  const { setup } = world.cloud;
  for (const add of [setup.addImage, setup.addFlavor, setup.addServerGroup])
    [1, 2].forEach(() => add.call(setup, 'twin'));
  expect(await refusalOf(world, spec)).toMatch(words);
});

test('addresses come primary network first, and IPv4 before IPv6, whatever the networks are called', async () => {
  const world = new World();
  world.cloud.setup.addNetwork('nodes', { cidrs: ['fd00:1::/64', '10.9.0.0/24'] });
  world.cloud.setup.addNetwork('backup', { cidrs: ['10.2.0.0/24'] });
  const subnets = [{ filter: { ipVersion: 6 } }, { filter: { ipVersion: 4 } }];
  await provision(world, { networks: [{ filter: { name: 'nodes' }, subnets }, { filter: { name: 'backup' } }] });
  const first = addresses(world);
  expect(first.join('\n')).toMatch(
    /^InternalIP 10\.9\..*\nInternalIP fd00:1:.*\nInternalIP 10\.2\..*\nHostname worker-1\nInternalDNS worker-1$/,
  );

  world.patch('worker-1', { metadata: { annotations: { 'machineq.io/record': null } } });
  await world.runFor({ minutes: 15 });
  expect(addresses(world)).toEqual(first);
});

test('a floating IP that is attached by hand is listed, and dropped again when it is released', async () => {
  const world = await World.running();
  const { id, address } = world.cloud.admin.attachFloatingIp(world.server('worker-1').id);
  await world.until('it is listed', () => addresses(world).includes(`ExternalIP ${address}`), 11);
  world.cloud.admin.deleteFloatingIp(id);
  await world.until('it is dropped', () => !addresses(world).includes(`ExternalIP ${address}`), 11);
  expect(addresses(world)).toContain('InternalDNS worker-1');
});

test('a Nova that stops at 2.42 is told apart, with the feature and both versions, before anything is made', async () => {
  const world = new World();
  world.cloud.settings.microversions.max = 42;
  world.apply('worker-1');
  expect((await world.heldBy('worker-1', 'CloudUnsupported')).message).toMatch(/Tagging.*2\.52.*2\.42/);
  expect(sent(world, 'port')).toEqual([]);

  world.cloud.settings.microversions.max = 60;
  await world.reach('worker-1', 'Provisioned');
});

test.each([52, 60, 100])('a Nova that stops at 2.%i builds everything', async (max) => {
  const world = new World();
  world.cloud.settings.microversions.max = max;
  await provision(world, { ...DISKS, serverGroupName: 'workers' });
  expect(world.cloud.inventory().serverGroups[0]!.members).toEqual([world.server('worker-1').id]);
});

test("a port without port security, its own or its network's, gets neither groups nor pairs", async () => {
  const world = new World();
  const open = world.cloud.setup.addNetwork('open', { cidrs: ['10.3.0.0/24'], portSecurity: false });
  const guarded = world.cloud.setup.addNetwork('guarded', { cidrs: ['10.4.0.0/24'] });
  const allowedAddressPairs = [{ ipAddress: '10.0.0.5' }];
  const ports = [
    { nameSuffix: 'off', networkID: guarded, portSecurity: false, allowedAddressPairs },
    { nameSuffix: 'inherited', networkID: open, allowedAddressPairs },
    { nameSuffix: 'on', networkID: open, portSecurity: true, allowedAddressPairs },
  ];
  await provision(world, { ports });
  const made = sent(world, 'port').map((port) => [
    port.name,
    [port.security_groups?.length, port.allowed_address_pairs?.length],
  ]);
  expect(Object.fromEntries(made)).toEqual({
    'worker-1-0': [1, undefined],
    'worker-1-off': [undefined, undefined],
    'worker-1-inherited': [undefined, undefined],
    'worker-1-on': [1, 1],
  });
});

test.each([
  ['az1', undefined],
  ['az2', 'az2'],
])('volumes of a server in %s ask for the zone %s, as block storage has only az2', async (availabilityZone, zone) => {
  const world = new World();
  world.cloud.setup.addZone(availabilityZone);
  world.cloud.setup.addVolumeZone('az2');
  await provision(world, { availabilityZone, ...DISKS });
  expect(sent(world, 'volume').map((volume) => volume.availability_zone)).toEqual([zone, zone]);
});
