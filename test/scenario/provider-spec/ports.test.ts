import { expect, test } from 'vitest';
import { provision, refusalOf, sent } from '../../support/requests.ts';
import { type Loose, NS, World } from '../../support/world.ts';

const VIPS = { apiServerInternalIPs: ['10.0.0.5', 'fd00::5'], ingressIPs: ['10.0.0.7'] };
const pairsOf = (port: Loose) => port.allowed_address_pairs?.map((pair: Loose) => pair.ip_address);

function setUp() {
  const world = new World();
  const { setup } = world.cloud;
  const marks = { description: 'for radios', tags: ['red', 'blue'] };
  const radio = setup.addNetwork('radio', marks);
  const v4 = setup.addSubnet(radio, '10.5.0.0/24', { name: 'radio-v4', ...marks });
  const v6 = setup.addSubnet(radio, 'fd00:5::/64', { name: 'radio-v6', ipv6Mode: 'dhcpv6-stateful', tags: ['green'] });
  const uplink = setup.addNetwork('uplink');
  const up = setup.addSubnet(uplink, '10.6.0.0/24');
  const port = (suffix: string | number) => sent(world, 'port').find(({ name }) => name === `worker-1-${suffix}`);
  return { world, radio, v4, v6, uplink, up, port };
}

function addInfrastructure(world: World, openstack: object) {
  const status = { platformStatus: { type: 'OpenStack', openstack } };
  world.cluster.create({
    apiVersion: 'config.openshift.io/v1',
    kind: 'Infrastructure',
    metadata: { name: 'cluster' },
    status,
  });
}

test('a named network is one port, subnets alone are a port each, and ports are numbered and attached in order', async () => {
  const { world, radio, v4, v6, uplink, up, port } = setUp();
  await provision(world, {
    networks: [
      { uuid: radio, filter: { name: 'overridden' }, subnets: [{ uuid: v4 }, { filter: { name: 'radio-v6' } }] },
      {},
      { subnets: [{ uuid: up }, { filter: { id: v4 } }] },
      { filter: { name: 'uplink' } },
    ],
    ports: [{ networkID: uplink, nameSuffix: 'named' }, { fixedIPs: [{ subnetID: up }] }],
  });

  const suffixes = [0, 1, 2, 3, 'named', 5];
  expect(
    suffixes.map(port).map(({ network_id, fixed_ips }) => [network_id, fixed_ips?.map((ip: Loose) => ip.subnet_id)]),
  ).toEqual([
    [radio, [v4, v6]],
    [uplink, [up]],
    [radio, [v4]],
    [uplink, undefined],
    [uplink, undefined],
    [uplink, [up]],
  ]);
  const nameOf = (id: string) => world.cloud.inventory().ports.find((one) => one.id === id)!.name;
  expect(sent(world, 'server')[0].networks.map((one: Loose) => nameOf(one.port))).toEqual(
    suffixes.map((suffix) => `worker-1-${suffix}`),
  );
});

test("a subnet entry that says nothing means the named network's only subnet", async () => {
  const { world, uplink, up, port } = setUp();
  await provision(world, { networks: [{ uuid: uplink, subnets: [{ filter: {} }] }] });
  expect(port(0).fixed_ips).toEqual([{ subnet_id: up }]);
});

test.each([
  [{ description: 'for radios' }, 'v4'],
  [{ tags: 'red,blue' }, 'v4'],
  [{ tagsAny: 'green,pink' }, 'v6'],
  [{ notTags: 'red,blue' }, 'v6'],
  [{ notTagsAny: 'green,pink' }, 'v4'],
  [{ ipVersion: 6 }, 'v6'],
  [{ cidr: '10.5.0.0/24' }, 'v4'],
  [{ gateway_ip: '10.5.0.1' }, 'v4'],
  [{ ipv6AddressMode: 'dhcpv6-stateful' }, 'v6'],
  [{ ipv6RaMode: 'dhcpv6-stateful' }, 'v6'],
  [{ ipVersion: 4, limit: 1, enableDhcp: false, networkId: 'other' }, 'v4'],
] as const)('the subnet filter %j picks %s', async (filter, which) => {
  const site = setUp();
  await provision(site.world, { networks: [{ filter: { tags: 'red' }, subnets: [{ filter }] }] });
  expect(site.port(0).fixed_ips).toEqual([{ subnet_id: site[which] }]);
});

test.each(['projectId', 'tenantId'])(
  "%s tells the project's network from a shared one of the same name",
  async (key) => {
    const { world, uplink, port } = setUp();
    world.cloud.setup.addNetwork('uplink', { project: 'admin', shared: true, cidrs: ['10.7.0.0/24'] });
    await provision(world, { networks: [{ filter: { name: 'uplink', [key]: world.cloud.projectId() } }] });
    expect(port(0).network_id).toBe(uplink);
  },
);

test('every field of a port reaches Neutron', async () => {
  const { world, radio, v4, v6, port } = setUp();
  world.cloud.settings.membersMaySetPortProfile = true;
  const group = world.cloud.setup.addSecurityGroup('radios');
  const fields = {
    networkID: radio,
    nameSuffix: 'radio',
    description: 'The radio link',
    adminStateUp: false,
    macAddress: 'fa:16:3e:00:00:01',
    fixedIPs: [{ subnetID: v4, ipAddress: '10.5.0.9' }, { subnetID: v6 }],
    securityGroups: [group],
    allowedAddressPairs: [{ ipAddress: '10.5.1.0/24', macAddress: 'fa:16:3e:00:00:02' }],
    portSecurity: true,
    vnicType: 'direct',
    profile: { capabilities: '["switchdev"]', trusted: 'true', other: 'dropped' },
  };
  await provision(world, { networks: null, ports: [fields] });
  expect(port('radio')).toEqual({
    name: 'worker-1-radio',
    description: expect.stringMatching(/^The radio link \[machineq/),
    network_id: radio,
    admin_state_up: false,
    mac_address: 'fa:16:3e:00:00:01',
    fixed_ips: [{ subnet_id: v4, ip_address: '10.5.0.9' }, { subnet_id: v6 }],
    security_groups: [group],
    allowed_address_pairs: [{ ip_address: '10.5.1.0/24', mac_address: 'fa:16:3e:00:00:02' }],
    port_security_enabled: true,
    'binding:vnic_type': 'direct',
    'binding:profile': { capabilities: ['switchdev'], trusted: true },
  });
});

test('a network entry passes on its binding, and an empty profile is left out, since a member may not set one', async () => {
  const { world, uplink, port } = setUp();
  await provision(world, {
    networks: [{ uuid: uplink, vnicType: 'direct', portSecurity: false, profile: { trusted: 'false' } }],
  });
  expect(port(0)).toEqual({
    name: 'worker-1-0',
    description: expect.stringContaining(`Created by cluster-api-provider-openstack cluster ${NS}-demo`),
    network_id: uplink,
    port_security_enabled: false,
    'binding:vnic_type': 'direct',
  });
});

test("tags and trunks: a port's own setting wins, and its trunk gets its tags", async () => {
  const { world, uplink, up } = setUp();
  const long = 'x'.repeat(200);
  await provision(world, {
    tags: ['all'],
    trunk: true,
    networks: [{ uuid: uplink, portTags: ['net', 'all'], subnets: [{ uuid: up, portTags: ['sub'] }] }],
    ports: [{ networkID: uplink, trunk: false, tags: [long] }],
  });
  const { ports, trunks } = world.cloud.inventory();
  const own = ({ name, tags }: Loose) => [
    name,
    tags.filter((tag: string) => !/^(machineq|cluster-api|openshift)/.test(tag)),
  ];
  expect(ports.map(own).sort()).toEqual([
    ['worker-1-0', ['all', 'net', 'sub']],
    ['worker-1-1', ['all', long]],
  ]);
  expect(trunks.map(own)).toEqual([['worker-1-0', ['all', 'net', 'sub']]]);
});

test("security groups: by id, by name, and every match of a filter, once each; none leaves Neutron's default", async () => {
  const { world, port } = setUp();
  const [a, b, c] = ['a', 'b', 'c'].map((name) =>
    world.cloud.setup.addSecurityGroup(name, { tags: name === 'a' ? [] : ['web'] }),
  );
  await provision(world, {
    securityGroups: [
      { uuid: a, name: 'overridden' },
      { name: 'b', filter: { name: 'a' } },
      { filter: { tags: 'web' } },
    ],
  });
  expect(port(0).security_groups).toEqual([a, b, c]);
  await provision(world, { securityGroups: [] }, 'worker-2');
  expect(sent(world, 'port').at(-1)).not.toHaveProperty('security_groups');
});

test('ports from networks get the API and then the ingress VIPs, and no other port does', async () => {
  const { world, uplink, port } = setUp();
  addInfrastructure(world, VIPS);
  await provision(world, {
    networks: [{ uuid: uplink }, { uuid: uplink, noAllowedAddressPairs: true }, { uuid: uplink, portSecurity: false }],
    ports: [{ networkID: uplink }],
  });
  expect([0, 1, 2, 3].map(port).map(pairsOf)).toEqual([
    ['10.0.0.5', 'fd00::5', '10.0.0.7'],
    undefined,
    undefined,
    undefined,
  ]);
});

test("with a user-managed load balancer no VIP is paired, but a port's own pairs are", async () => {
  const { world, uplink, port } = setUp();
  addInfrastructure(world, { ...VIPS, loadBalancer: { type: 'UserManaged' } });
  await provision(world, { ports: [{ networkID: uplink, allowedAddressPairs: [{ ipAddress: '10.6.0.99' }] }] });
  expect([0, 1].map(port).map(pairsOf)).toEqual([undefined, ['10.6.0.99']]);
});

test('no Infrastructure kind means no VIPs, but one that cannot be read is waited for', async () => {
  const { world, port } = setUp();
  const allow = world.cluster.deny({ resource: 'infrastructures' });
  world.apply('worker-1');
  await world.heldBy('worker-1', 'ClusterForbidden');
  allow();
  world.cluster.uninstall('infrastructures');
  await world.reach('worker-1', 'Provisioned');
  expect(pairsOf(port(0))).toBeUndefined();
});

test('a cloud without tags still builds a Machine that has only server tags', async () => {
  const { world } = setUp();
  world.cloud.setup.removeExtension('standard-attr-tag');
  await provision(world, { tags: ['team=a'] });
  expect(world.cloud.inventory().ports).toMatchObject([{ tags: [] }]);
});

test.each([
  ['trunk', { trunk: true }],
  ['standard-attr-tag', { networks: [{ filter: { name: 'machines' }, portTags: ['a'] }] }],
])('a spec that needs the missing extension %s is refused by its name', async (alias, spec) => {
  const { world } = setUp();
  world.cloud.setup.removeExtension(alias);
  expect(await refusalOf(world, spec)).toContain(`"${alias}" extension`);
});

test('an address with no subnet named is refused on a network that has two', async () => {
  const { world, radio } = setUp();
  expect(await refusalOf(world, { ports: [{ networkID: radio, fixedIPs: [{}] }] })).toContain(
    'ports[0].fixedIPs: 2 subnets',
  );
});

test('a fixed address that is taken is waited for, and one outside its subnet fails the Machine', async () => {
  const { world, up } = setUp();
  const at = (ipAddress: string) => ({ ports: [{ fixedIPs: [{ subnetID: up, ipAddress }] }] });
  await provision(world, at('10.6.0.9'), 'first');
  world.apply('second', at('10.6.0.9'));
  world.apply('outside', at('10.99.0.9'));
  expect((await world.heldBy('second', 'ResourceInUse')).message).toContain('10.6.0.9');
  expect((await world.heldBy('outside', 'InvalidConfiguration')).message).toMatch(/^ports\[0\].*10\.99\.0\.9/);
  world.delete('first');
  await world.reach('second', 'Provisioned');
});
