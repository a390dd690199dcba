import { expect, test } from 'vitest';
import { SAMPLE_USER_DATA, sampleMachine } from '../../../shared/simulator/samples.ts';
import { provision, refusalOf, remove, sent } from '../../support/requests.ts';
import { type Loose, NOTHING, NS, World } from '../../support/world.ts';

test('every field of the server reaches Nova, and nothing is added to its metadata', async () => {
  const world = new World();
  const { setup } = world.cloud;
  const [flavorRef, imageRef] = [setup.addFlavor('big'), setup.addImage('fcos')];
  setup.addZone('az1');
  await provision(world, {
    flavor: 'big',
    image: 'fcos',
    availabilityZone: 'az1',
    configDrive: true,
    tags: ['a'],
    serverMetadata: { Name: 'w' },
  });
  const mark = expect.stringMatching(/^machineq1:/);
  expect(sent(world, 'server')).toEqual([
    {
      name: 'worker-1',
      description: expect.any(String),
      flavorRef,
      imageRef,
      key_name: 'ops',
      availability_zone: 'az1',
      config_drive: true,
      metadata: { Name: 'w' },
      tags: ['a', 'cluster-api-provider-openstack', `${NS}-demo`, mark, mark],
      networks: [{ port: world.server('worker-1').portIds[0] }],
      user_data: btoa(SAMPLE_USER_DATA),
    },
  ]);
});

test('a root volume, an extra volume and a local disk', async () => {
  const world = new World();
  const { setup } = world.cloud;
  const imageRef = setup.addImage('fcos');
  setup.addFlavor('scratch', { ephemeral: 10 });
  for (const name of ['fast', 'slow']) {
    setup.addVolumeType(name);
    setup.addVolumeZone(`${name}-zone`);
  }
  await provision(world, {
    flavor: 'scratch',
    image: 'never looked up',
    rootVolume: { sourceUUID: 'fcos', diskSize: 30, volumeType: 'fast', availabilityZone: 'fast-zone' },
    additionalBlockDevices: [
      { name: 'tmp', sizeGiB: 4, storage: { type: 'Local' } },
      {
        name: 'etcd',
        sizeGiB: 10,
        storage: { type: 'Volume', volume: { type: 'slow', availabilityZone: 'slow-zone' } },
      },
    ],
  });

  const metadata = { machineq: expect.any(String) };
  expect(sent(world, 'volume').sort((a, b) => b.size - a.size)).toEqual([
    {
      name: 'worker-1-root',
      description: 'Root volume for worker-1',
      size: 30,
      imageRef,
      volume_type: 'fast',
      availability_zone: 'fast-zone',
      metadata,
    },
    {
      name: 'worker-1-etcd',
      description: 'Additional block device for worker-1',
      size: 10,
      volume_type: 'slow',
      availability_zone: 'slow-zone',
      metadata,
    },
  ]);
  const volume = (disk: string) => ({
    uuid: world.cloud.inventory().volumes.find(({ name }) => name === `worker-1-${disk}`)!.id,
    ...{ source_type: 'volume', destination_type: 'volume', delete_on_termination: true },
  });
  expect(sent(world, 'server')[0].imageRef).toBe('');
  expect(sent(world, 'server')[0].block_device_mapping_v2).toEqual([
    { boot_index: 0, ...volume('root') },
    {
      boot_index: -1,
      tag: 'tmp',
      source_type: 'blank',
      destination_type: 'local',
      volume_size: 4,
      delete_on_termination: true,
    },
    { boot_index: -1, tag: 'etcd', ...volume('etcd') },
  ]);
  await remove(world, 'worker-1');
  expect(world.counts()).toEqual(NOTHING);
});

test('a root volume of no size boots its image from local disk, and one with no source takes `image`', async () => {
  const world = new World();
  const imageRef = world.cloud.setup.addImage('fcos');
  const additionalBlockDevices = [{ name: 'data', sizeGiB: 1, storage: { type: 'Volume' } }];
  await provision(world, { rootVolume: { sourceUUID: 'fcos', diskSize: 0 }, additionalBlockDevices }, 'local');
  expect(sent(world, 'server')).toMatchObject([
    {
      imageRef,
      block_device_mapping_v2: [
        { boot_index: 0, source_type: 'image', destination_type: 'local', uuid: imageRef },
        { tag: 'data' },
      ],
    },
  ]);
  await provision(world, { image: 'fcos', rootVolume: { diskSize: 20 } }, 'sourceless');
  expect(sent(world, 'volume').at(-1)).toMatchObject({ name: 'sourceless-root', imageRef });
});

test.each([
  [{ rootVolume: { diskSize: 20, volumeType: 'nope' } }, 'rootVolume: no volume type matches "nope"'],
  [{ rootVolume: { diskSize: 20, availabilityZone: 'nope' } }, 'rootVolume: no volume zone matches "nope"'],
  [{ rootVolume: { diskSize: 20, sourceUUID: 'nope' } }, 'rootVolume.sourceUUID: no image matches "nope"'],
])('%j is refused', async (spec, words) => {
  expect(await refusalOf(new World(), spec)).toContain(words);
});

test('a local disk that the flavor has no room for fails the Machine', async () => {
  const world = new World();
  world.apply('worker-1', { additionalBlockDevices: [{ name: 'tmp', sizeGiB: 4, storage: { type: 'Local' } }] });
  expect((await world.heldBy('worker-1', 'InvalidConfiguration')).message).toContain('Ephemeral disks');
});

test('keys in another letter case and an old apiVersion make the same requests, and an unknown key only warns', async () => {
  const recased = (value: Loose): Loose => {
    if (Array.isArray(value)) return value.map(recased);
    if (typeof value !== 'object') return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key.toUpperCase(), recased(item)]));
  };
  const spec = { trunk: true, rootVolume: { sourceUUID: 'rhcos', diskSize: 20 } };
  const usual = await provision(new World(), spec);

  const world = new World();
  const machine: Loose = sampleMachine('worker-1', {
    ...spec,
    apiVersion: 'openstackproviderconfig.k8s.io/v1alpha1',
    kind: 'OpenstackProviderConfig',
  });
  machine.spec.providerSpec.value = { ...recased(machine.spec.providerSpec.value), configDriv: true };
  world.cluster.create(machine);
  await world.reach('worker-1', 'Provisioned');

  const shape = (one: World) =>
    JSON.stringify((['port', 'trunk', 'volume', 'server'] as const).map((kind) => sent(one, kind))).replace(
      /[0-9a-f-]{8,}/g,
      'ID',
    );
  expect(shape(world)).toBe(shape(usual));
  expect(world.condition('worker-1', 'SpecRecognized').message).toMatch(/configDriv.*Did you mean "configDrive"/);
});

test('a server group is used by id or by name, and an id with the wrong name is refused', async () => {
  const world = new World();
  const id = world.cloud.setup.addServerGroup('masters', { policy: 'anti-affinity' });
  expect(await refusalOf(world, { serverGroupID: id, serverGroupName: 'workers' })).toContain(
    'is named "masters", not "workers"',
  );
  await provision(world, { serverGroupID: id }, 'a');
  await provision(world, { serverGroupName: 'masters' }, 'b');
  await provision(world, { serverGroupID: id, serverGroupName: 'masters' }, 'c');
  expect(world.cloud.history().map(({ serverGroupId }) => serverGroupId)).toEqual([id, id, id]);
  await remove(world, 'a', 'b', 'c');
  expect(world.cloud.inventory().serverGroups).toMatchObject([{ id, policy: 'anti-affinity' }]);
});

test('a floating IP that a member may not choose says so, and is used once the project has it', async () => {
  const world = new World();
  world.apply('worker-1', { floatingIP: '198.18.0.50' });
  expect((await world.heldBy('worker-1', 'CloudForbidden')).message).toContain('allocate the floating IP');
  world.cloud.admin.addFloatingIp({ address: '198.18.0.50' });
  await world.reach('worker-1', 'Provisioned');
  expect(world.machine('worker-1').status.addresses).toContainEqual({ type: 'ExternalIP', address: '198.18.0.50' });
});

test('a floating IP is allocated from the external network that holds its address', async () => {
  const world = new World();
  world.cloud.settings.membersMayChooseFloatingIp = true;
  const second = world.cloud.setup.addNetwork('public-2', {
    project: 'admin',
    external: true,
    shared: true,
    cidrs: ['203.0.113.0/24'],
  });
  world.apply('worker-1', { floatingIP: '203.0.113.9' });
  await world.until('it is asked for', () => sent(world, 'floatingip').length);
  expect(sent(world, 'floatingip')[0]).toMatchObject({
    floating_network_id: second,
    floating_ip_address: '203.0.113.9',
  });
});

test('two Machines that name one reserved floating IP do not take it from each other', async () => {
  const world = new World();
  const { address } = world.cloud.admin.addFloatingIp();
  for (const name of ['a', 'b']) world.apply(name, { floatingIP: address });
  await world.runFor({ minutes: 5 });
  expect(world.cloud.inventory().servers.map(({ addresses }) => addresses.includes(address))).toEqual([true]);
});

test('a template is rendered for its own Machine, and one that cannot be is never sent', async () => {
  const world = new World();
  const use = (text: string) =>
    world.cluster.patch('secrets', NS, 'worker-user-data', { data: { userData: btoa(text) } });
  use('{{ range .MachineSpec.Tags }}');
  expect(await refusalOf(world, {})).toContain('the construct "range"');
  use('{{ .Machine.Name }} on {{ .MachineSpec.Flavor }}');
  await provision(world, {}, 'worker-2');
  await provision(world, { userDataSecret: null }, 'worker-3');
  expect(world.cloud.history().map(({ userData }) => userData)).toEqual([btoa('worker-2 on m1.small'), undefined]);
});
