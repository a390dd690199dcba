import { describe, expect, test } from 'vitest';
import { sampleSecret } from '../../../shared/simulator/samples.ts';
import { ClusterApiWorld, VARIANTS } from '../../support/cluster-api-world.ts';
import { cloudWrites, provision, remove, sent } from '../../support/requests.ts';
import { SAMPLE_IDENTITY } from '../../support/samples-cluster-api.ts';
import { boots, NOTHING, NS } from '../../support/world.ts';

const named = (name: string) => ({ filter: { name } });
const unmarked = (tags: string[]) => tags.filter((tag) => !tag.startsWith('machineq1:'));
const portNamed = (world: ClusterApiWorld, name: string) => sent(world, 'port').find((port) => port.name === name);

test.each(VARIANTS)('every field reaches the cloud from a $kind $version', async (variant) => {
  const world = new ClusterApiWorld(variant);
  const { cloud } = world;
  const { setup } = cloud;
  cloud.settings.membersMaySetPortProfile = true;
  const [image, group] = [setup.addImage('tagged', { tags: ['a', 'b'] }), setup.addServerGroup('spread')];
  const [own, extra] = [setup.addSecurityGroup('own'), setup.addSecurityGroup('extra', { tags: ['x'] })];
  setup.addZone('east');
  for (const zone of ['east', 'west']) setup.addVolumeZone(zone);
  setup.addVolumeType('fast');
  world.patchInfrastructure({ spec: { tags: ['cluster', 'both'] } });
  const pair = { ipAddress: '10.0.9.0/24', macAddress: 'fa:16:3e:00:00:02' };
  await provision(world, {
    availabilityZone: 'east',
    flavor: { id: cloud.idOf('flavors', 'm1.large') },
    image: { filter: { tags: ['a', 'b'] } },
    configDrive: true,
    trunk: true,
    tags: ['machine', 'both'],
    serverMetadata: [{ key: 'role', value: 'worker' }],
    securityGroups: [{ filter: { tags: ['x'] } }],
    serverGroup: named('spread'),
    schedulerHintAdditionalProperties: [
      { name: 'flag', value: { type: 'Bool', bool: true } },
      { name: 'word', value: { type: 'String', string: 'w' } },
      { name: 'count', value: { type: 'Number', number: 3 } },
    ],
    rootVolume: { sizeGiB: 25, type: 'fast', availabilityZone: { from: 'Machine' } },
    additionalBlockDevices: [
      { name: 'etcd', sizeGiB: 5, storage: { type: 'Volume', volume: { availabilityZone: { name: 'west' } } } },
      { name: 'data', sizeGiB: 6, storage: { type: 'Volume' } },
    ],
    ports: [
      {
        network: named('machines'),
        fixedIPs: [{ subnet: { filter: { cidr: '10.0.0.0/16', ipVersion: 4 } }, ipAddress: '10.0.0.77' }],
        securityGroups: [{ id: own }],
        description: 'the main one',
        tags: ['port'],
        macAddress: 'fa:16:3e:00:00:01',
        allowedAddressPairs: [pair],
      },
      {
        network: { id: cloud.idOf('networks', 'storage') },
        nameSuffix: 'fast',
        enablePortSecurity: false,
        trunk: false,
        adminStateUp: false,
        vnicType: 'direct',
        profile: { ovsHWOffload: true, trustedVF: true },
      },
    ],
  });

  const [server] = sent(world, 'server');
  expect(server).toMatchObject({
    name: 'worker-1',
    flavorRef: cloud.idOf('flavors', 'm1.large'),
    imageRef: '',
    key_name: 'ops',
    availability_zone: 'east',
    config_drive: true,
    metadata: { role: 'worker' },
    block_device_mapping_v2: [{ boot_index: 0 }, { tag: 'etcd' }, { tag: 'data' }],
  });
  expect(unmarked(server.tags)).toEqual(['machine', 'both', 'cluster']);
  const { body } = world.network.calls.find(({ request }) => boots(request))!.request;
  expect(JSON.parse(body!)['os:scheduler_hints']).toEqual({ flag: true, word: 'w', count: 3, group });
  expect(portNamed(world, 'worker-1-0')).toEqual({
    name: 'worker-1-0',
    description: expect.stringMatching(/^the main one \[/),
    network_id: cloud.idOf('networks', 'machines'),
    fixed_ips: [{ subnet_id: cloud.idOf('subnets', 'machines-subnet'), ip_address: '10.0.0.77' }],
    security_groups: [own, extra],
    mac_address: 'fa:16:3e:00:00:01',
    allowed_address_pairs: [{ ip_address: pair.ipAddress, mac_address: pair.macAddress }],
  });
  expect(portNamed(world, 'worker-1-fast')).toEqual({
    name: 'worker-1-fast',
    description: expect.any(String),
    network_id: cloud.idOf('networks', 'storage'),
    port_security_enabled: false,
    admin_state_up: false,
    'binding:vnic_type': 'direct',
    'binding:profile': { capabilities: ['switchdev'], trusted: true },
  });
  const { ports, trunks } = cloud.inventory();
  expect(unmarked(ports.find(({ name }) => name === 'worker-1-0')!.tags).sort()).toEqual([
    'both',
    'cluster',
    'machine',
    'port',
  ]);
  expect(trunks).toMatchObject([{ name: 'worker-1-0' }]);
  const volumes = sent(world, 'volume').map((one) => [
    one.name,
    one.size,
    one.volume_type,
    one.availability_zone,
    one.imageRef,
  ]);
  expect(volumes.sort()).toEqual([
    ['worker-1-data', 6, undefined, undefined, undefined],
    ['worker-1-etcd', 5, undefined, 'west', undefined],
    ['worker-1-root', 25, 'fast', 'east', image],
  ]);
  expect(world.condition('worker-1', 'SpecRecognized')).toBeUndefined();

  await remove(world, 'worker-1');
  expect(world.counts()).toEqual(NOTHING);
});

test('a local disk, an image by id and a server group by id', async () => {
  const world = new ClusterApiWorld();
  const [image, group] = [world.cloud.idOf('images', 'rhcos'), world.cloud.setup.addServerGroup('spread')];
  world.cloud.setup.addFlavor('roomy', { ephemeral: 10 });
  const additionalBlockDevices = [{ name: 'scratch', sizeGiB: 4, storage: { type: 'Local' } }];
  await provision(world, { flavor: 'roomy', image: { id: image }, serverGroup: { id: group }, additionalBlockDevices });
  expect(sent(world, 'server')).toMatchObject([
    { imageRef: image, block_device_mapping_v2: [{ uuid: image }, { destination_type: 'local', volume_size: 4 }] },
  ]);
  expect(world.cloud.inventory().serverGroups[0]!.members).toEqual([world.server('worker-1').id]);
});

test("what only an administrator or an extension may set is sent, as are a filter's terms", async () => {
  const world = new ClusterApiWorld();
  const filter = { description: 'd', projectID: world.cloud.projectId(), tags: ['a', 'b'], tagsAny: ['a', 'z'] };
  const network_id = world.cloud.setup.addNetwork('wanted', {
    description: 'd',
    tags: ['a', 'b'],
    cidrs: ['10.7.0.0/24'],
  });
  world.cloud.setup.addNetwork('excluded', { description: 'd', tags: ['a', 'b', 'c'] });
  world.cloud.setup.addNetwork('also-excluded', { description: 'd', tags: ['a', 'b', 'e', 'f'] });
  const network = { filter: { ...filter, notTagsAny: ['c', 'y'], notTags: ['e', 'f'] } };
  const valueSpecs = [{ name: 'dns', key: 'dns_name', value: 'w1' }];
  world.apply('worker-1', { ports: [{ network, hostID: 'host-1', propagateUplinkStatus: true, valueSpecs }] });
  await world.until('a port is asked for', () => sent(world, 'port').length, 1);
  expect(sent(world, 'port')).toMatchObject([
    { network_id, 'binding:host_id': 'host-1', propagate_uplink_status: true, dns_name: 'w1' },
  ]);
});

describe("the OpenStackCluster's defaults", () => {
  test.each(['neither', 'subnets', 'primarySubnet'])('the one port is on its network, given %s', async (given) => {
    const world = new ClusterApiWorld();
    const [first, second] = [
      world.cloud.idOf('subnets', 'machines-subnet'),
      world.cloud.setup.addSubnet('machines', 'fd00::/64'),
    ];
    if (given !== 'neither')
      world.patchInfrastructure({ spec: { subnets: [named('machines-subnet'), { id: second }] } });
    if (given === 'primarySubnet') world.patchInfrastructure({ spec: { primarySubnet: { id: second } } });
    await provision(world);
    const subnets = { subnets: [first, second], primarySubnet: [second] }[given];
    expect(sent(world, 'port')).toEqual([
      {
        name: 'worker-1-0',
        description: expect.any(String),
        network_id: world.cloud.idOf('networks', 'machines'),
        fixed_ips: subnets?.map((subnet_id) => ({ subnet_id })),
      },
    ]);
    expect(sent(world, 'server')[0].availability_zone).toBeUndefined();
  });

  test("a port's own address or subnet is kept", async () => {
    const world = new ClusterApiWorld();
    await provision(world, {
      ports: [{ fixedIPs: [{ ipAddress: '10.0.0.9' }] }, { fixedIPs: [{ subnet: named('storage-subnet') }] }],
    });
    expect(world.server('worker-1').addresses).toEqual(['10.0.0.9', expect.stringMatching(/^10\.1\./)]);
  });

  test('a managed group goes by role, to ports with security and no groups of their own', async () => {
    const world = new ClusterApiWorld();
    const [control, worker, own, extra] = ['c', 'w', 'own', 'extra'].map((name) =>
      world.cloud.setup.addSecurityGroup(name),
    );
    const status = { controlPlaneSecurityGroup: { id: control }, workerSecurityGroup: { id: worker } };
    world.patchInfrastructure({ status });
    await provision(world, {}, 'unmanaged');
    world.patchInfrastructure({ spec: { managedSecurityGroups: {} } });
    world.apply('control', {}, { controlPlane: true });
    const ports = [{}, { securityGroups: [named('own')] }, { enablePortSecurity: false }];
    await provision(world, { ports, securityGroups: [named('extra')] });
    expect(Object.fromEntries(sent(world, 'port').map((port) => [port.name, port.security_groups]))).toEqual({
      'unmanaged-0': undefined,
      'control-0': [control],
      'worker-1-0': [worker, extra],
      'worker-1-1': [own, extra],
      'worker-1-2': undefined,
    });
  });

  test("a machine's own identity wins, and only its own region is in the provider id", async () => {
    const world = new ClusterApiWorld();
    world.patchInfrastructure({ spec: { identityRef: { ...SAMPLE_IDENTITY, region: 'RegionOne' } } });
    world.cloud.setup.addProject('other');
    world.cluster.create(sampleSecret('other', { 'clouds.yaml': world.cloud.cloudsYaml('other') }, NS));
    const identityRef = { name: 'other', cloudName: 'appcred', region: 'RegionOne' };
    await provision(world, {}, 'inherits');
    await provision(world, { identityRef, ports: [{ network: named('machines') }] }, 'own');
    expect(
      ['inherits', 'own'].map((name) => [world.server(name).project, world.machine(name).spec.providerID]),
    ).toEqual([
      ['demo', `openstack:///${world.server('inherits').id}`],
      ['other', `openstack://RegionOne/${world.server('own').id}`],
    ]);
  });
});

const volume = (name: string) => ({ name, sizeGiB: 1, storage: { type: 'Volume' } });

test.each<[string, object, object?]>([
  ['image: takes only one of', { image: { id: 'x', imageRef: { name: 'x' } } }],
  ['image.imageRef.name: is not a valid Kubernetes name', { image: { imageRef: { name: '../x' } } }],
  ['ports[0]: names no network', {}, { status: { network: null } }],
  ['ports[0].network: needs an id, or a filter', { ports: [{ network: { filter: {} } }] }],
  [
    'ports[0].securityGroups: needs port security',
    { ports: [{ enablePortSecurity: false, securityGroups: [named('workers')] }] },
  ],
  ['ports[1]: would make a second port', { ports: [{}, { nameSuffix: '0' }] }],
  ['device_id may not be set', { ports: [{ valueSpecs: [{ name: 'x', key: 'device_id', value: 'y' }] }] }],
  ['additionalBlockDevices[0].name: "root" is reserved', { additionalBlockDevices: [volume('root')] }],
  ['additionalBlockDevices[1].name: is used twice', { additionalBlockDevices: [volume('a'), volume('a')] }],
  ["tags, with the OpenStackCluster's", {}, { spec: { tags: ['a/b'] } }],
  ["the Machine's failureDomain: no compute zone", { availabilityZone: 'nope' }],
  ['serverGroup: no server group matches', { serverGroup: named('nope') }],
  ['sshKeyName: the user of these credentials has no key pair', { sshKeyName: 'nope' }],
])('refused by name, before anything is made: %s', async (words, spec, infrastructure = {}) => {
  const world = new ClusterApiWorld();
  world.patchInfrastructure(infrastructure);
  world.apply('worker-1', spec);
  await world.reach('worker-1', 'Failed', 1);
  expect(world.condition('worker-1', 'Failed')).toMatchObject({
    reason: 'InvalidConfiguration',
    message: expect.stringContaining(words),
  });
  await remove(world, 'worker-1');
  expect(cloudWrites(world)).toEqual([]);
});
