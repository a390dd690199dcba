import { isIP } from 'node:net';
import { describe, expect, test } from 'vitest';
import { SECOND } from '../../../shared/platform/clock.ts';
import { BALANCER, type ClusterApiOptions, ClusterApiWorld } from '../../support/cluster-api-world.ts';
import { remove } from '../../support/requests.ts';
import { calls, NOTHING } from '../../support/world.ts';

const THREE = ['control-1', 'control-2', 'control-3'];
const VERSIONS = ['v1beta1', 'v1beta2'] as const;
const joins = calls('POST', /\/members$/);

const served = (world: ClusterApiWorld, name: string) =>
  world.condition(name, 'APIServerIngressReady')?.status === 'True';

async function addControlPlane(world: ClusterApiWorld, names = ['control-1'], spec = {}) {
  for (const name of names) world.apply(name, spec, { controlPlane: true });
  await world.until('all get API traffic', () => names.every((name) => served(world, name)), 3);
}

describe('the load balancer', () => {
  function open(options: ClusterApiOptions = {}, additionalPorts: number[] = []) {
    const world = new ClusterApiWorld(options);
    world.addBalancer(additionalPorts);
    return world;
  }
  const members = (world: ClusterApiWorld) => world.cloud.balancers.members();

  test.each(VERSIONS)('%s: three machines race into two pools, and leave before their servers go', async (version) => {
    const world = open({ kind: 'OpenStackMachine', version }, [22_623]);
    world.patchInfrastructure({ spec: { tags: ['cluster'] } });
    world.apply('worker-1');
    await addControlPlane(world, THREE, { ports: [{ network: { filter: { name: 'storage' } } }, {}] });

    const expected = THREE.flatMap((name) =>
      [6443, 22_623].map((port) => ({
        id: expect.any(String),
        name: `${BALANCER}-${port}-${name}`,
        address: world.server(name).addresses.find((address) => address.startsWith('10.0.')),
        protocol_port: port,
        subnet_id: null,
        tags: ['cluster', expect.stringMatching(/^machineq1:/)],
        provisioning_status: 'ACTIVE',
      })),
    );
    expect(members(world)).toEqual(expect.arrayContaining(expected));
    expect(members(world)).toHaveLength(6);
    expect(world.network.calls.filter(({ request }) => joins(request)).length).toBeGreaterThan(6);
    expect(world.condition('worker-1', 'APIServerIngressReady')).toBeUndefined();

    const ids = THREE.map((name) => world.server(name).id);
    const abandoned = () =>
      THREE.filter(
        (name, at) => !world.cloud.server(ids[at]!) && members(world).some((one) => one.name.endsWith(name)),
      );
    for (const name of THREE) world.delete(name);
    await world.until('all are gone', () => abandoned().length > 0 || THREE.every((name) => !world.machine(name)), 3);
    expect(members(world)).toEqual([]);
    expect(THREE.flatMap((name) => world.events(name)).filter(({ type }) => type === 'Warning')).toEqual([]);
    expect(world.letters()).toEqual([]);
  });

  test('a member names its subnet when the balancer is on another network', async () => {
    const world = open();
    const id = world.cloud.idOf('subnets', 'machines-subnet');
    const loadBalancerNetwork = { id: world.cloud.idOf('networks', 'storage') };
    world.patchInfrastructure({
      status: { network: { subnets: [{ id }] }, apiServerManagedLoadBalancer: { loadBalancerNetwork } },
    });
    await addControlPlane(world);
    expect(members(world)).toMatchObject([{ subnet_id: id }]);
  });

  describe('on a dual-stack network', () => {
    /** The first port has only an IPv6 address, so Nova lists that first. */
    function openDualStack(vip: string) {
      const world = new ClusterApiWorld();
      world.addBalancer([], vip);
      const ids = {
        6: world.cloud.setup.addSubnet('machines', 'fd00:5::/64'),
        4: world.cloud.idOf('subnets', 'machines-subnet'),
      };
      const loadBalancerNetwork = { id: world.cloud.idOf('networks', 'storage') };
      const subnets = [{ id: ids[6] }, { id: ids[4] }];
      world.patchInfrastructure({
        status: { network: { subnets }, apiServerManagedLoadBalancer: { loadBalancerNetwork } },
      });
      return { world, ids, ports: subnets.map((subnet) => ({ fixedIPs: [{ subnet }] })) };
    }

    test.each([
      ['10.1.0.9', 4],
      ['fd00:6::9', 6],
    ] as const)('behind %s a member is IPv%i, and names the subnet of its address', async (vip, family) => {
      const { world, ids, ports } = openDualStack(vip);
      await addControlPlane(world, ['control-1'], { ports });
      const { addresses } = world.server('control-1');
      expect(addresses.map(isIP)).toEqual([6, 4]);
      expect(members(world)).toMatchObject([
        { address: addresses.find((ip) => isIP(ip) === family), subnet_id: ids[family] },
      ]);
    });

    test("a server without an address of the balancer's family joins with the one it has", async () => {
      const { world, ports } = openDualStack('fd00:6::9');
      await addControlPlane(world, ['control-1'], { ports: ports.slice(1) });
      expect(members(world).map(({ address }) => address)).toEqual(world.server('control-1').addresses);
    });

    test('a member of the wrong family is replaced', async () => {
      const { world, ports } = openDualStack('10.1.0.9');
      await addControlPlane(world, ['control-1'], { ports });
      const [six, four] = world.server('control-1').addresses;
      const name = `${BALANCER}-6443-control-1`;
      world.cloud.balancers.removeMember(name);
      world.cloud.balancers.addMember(BALANCER, 6443, { name, address: six! });
      await world.runFor({ minutes: 11 });
      expect(members(world)).toMatchObject([{ address: four }]);
    });
  });

  test.each(['id', 'filter'])(
    'a primary subnet, by %s, gives new members their address and moves no other',
    async (by) => {
      const world = open();
      const [first, second] = [
        world.cloud.idOf('subnets', 'machines-subnet'),
        world.cloud.setup.addSubnet('machines', '10.7.0.0/24'),
      ];
      const subnets = [{ id: first }, { id: second }];
      const loadBalancerNetwork = { id: world.cloud.idOf('networks', 'storage') };
      const spec = { ports: [{ fixedIPs: subnets.map((subnet) => ({ subnet })) }] };
      world.patchInfrastructure({
        status: { network: { subnets }, apiServerManagedLoadBalancer: { loadBalancerNetwork } },
      });
      await addControlPlane(world, ['control-1'], spec);
      const [before] = members(world);
      expect(before).toMatchObject({ address: expect.stringMatching(/^10\.0\./), subnet_id: first });

      world.patchInfrastructure({
        spec: { primarySubnet: by === 'id' ? { id: second } : { filter: { cidr: '10.7.0.0/24' } } },
      });
      await addControlPlane(world, ['control-2'], spec);
      await world.runFor({ minutes: 11 });
      expect(members(world)).toMatchObject([
        before!,
        { address: expect.stringMatching(/^10\.7\./), subnet_id: second },
      ]);
    },
  );

  test('a member that ends in ERROR is reported, and made again ever more slowly until it works', async () => {
    const world = open({}, [22_623]);
    const tries = () => world.network.calls.filter(({ request }) => joins(request)).length;
    const words = `member ${BALANCER}-22623-control-1 ended in ERROR`;
    world.cloud.balancers.failMembers(BALANCER, '22623-control-1');
    world.apply('control-1', {}, { controlPlane: true });
    await expect(world.until('it is served', () => served(world, 'control-1'), 9)).rejects.toThrow('it is served');
    expect(world.phase('control-1')).toBe('Provisioned');
    expect(world.condition('control-1', 'APIServerIngressReady')).toMatchObject({
      status: 'False',
      reason: 'LoadBalancerMemberError',
      message: expect.stringContaining(words),
    });
    expect(world.letters()).toMatchObject([{ kind: 'stuck', cause: { message: expect.stringContaining(words) } }]);

    const early = tries();
    expect(early).toBeLessThanOrEqual(11);
    await world.runFor({ minutes: 60 });
    expect(tries() - early).toBeGreaterThanOrEqual(10);
    expect(tries() - early).toBeLessThanOrEqual(13);
    expect(world.letters()).toHaveLength(1);

    await addControlPlane(world, ['control-2']);
    world.cloud.balancers.failMembers(BALANCER);
    await world.until('it is served', () => served(world, 'control-1'), 6);
    expect(members(world).map((member) => member.provisioning_status)).toEqual(Array(4).fill('ACTIVE'));
    expect(world.record('control-1').failedMembers).toBeUndefined();
  });

  test('a member that was serving and is found in ERROR is made again', async () => {
    const world = open();
    await addControlPlane(world);
    const [member] = members(world);
    world.cloud.balancers.removeMember(member!.name);
    world.cloud.balancers.addMember(BALANCER, 6443, { ...member!, provisioning_status: 'ERROR' });
    await world.until('it is reported', () => !served(world, 'control-1'), 11);
    await world.until('it is served', () => served(world, 'control-1'));
    expect(members(world)).toEqual([
      { ...member, id: expect.not.stringContaining(member!.id), tags: expect.any(Array) },
    ]);
  });

  test('a machine whose members keep failing can be deleted, and leaves none', async () => {
    const world = open();
    world.cloud.balancers.failMembers(BALANCER, 'control-1');
    world.apply('control-1', {}, { controlPlane: true });
    await world.until('one is in ERROR', () => members(world)[0]?.provisioning_status === 'ERROR');
    await remove(world, 'control-1');
    expect([members(world), world.counts()]).toEqual([[], NOTHING]);
  });

  test("a namesake with an old address is replaced, and others' members are left alone", async () => {
    const world = open();
    world.cloud.balancers.addMember(BALANCER, 6443, { name: `${BALANCER}-6443-control-1`, address: '10.0.7.7' });
    world.cloud.balancers.addMember(BALANCER, 6443, { name: `${BALANCER}-6443-control-10`, address: '10.0.7.8' });
    await addControlPlane(world);
    expect(members(world).map(({ address }) => address)).toEqual(['10.0.7.8', ...world.server('control-1').addresses]);
    await remove(world, 'control-1');
    expect(members(world)).toMatchObject([{ address: '10.0.7.8' }]);
  });

  test('a member that someone removed is put back', async () => {
    const world = open();
    await addControlPlane(world);
    world.cloud.balancers.removeMember(`${BALANCER}-6443-control-1`);
    await world.runFor({ minutes: 11 });
    expect(members(world)).toHaveLength(1);
  });

  test('a lost answer leaves one member', async () => {
    const world = open();
    world.network.inject({ when: joins, times: 1, fault: { kind: 'lose-answer' } });
    await addControlPlane(world);
    expect(members(world)).toHaveLength(1);
  });

  test('deletion waits for a member that is still on its way', async () => {
    const world = open();
    world.network.inject({ when: joins, fault: { kind: 'late-effect', afterMs: 90 * SECOND } });
    world.apply('control-1', {}, { controlPlane: true });
    await world.until('it asks to join', () => world.network.calls.some(({ request }) => joins(request)));
    await remove(world, 'control-1');
    await world.runFor({ minutes: 5 });
    expect([members(world), world.counts()]).toEqual([[], NOTHING]);
  });

  test.each<[string, (world: ClusterApiWorld) => unknown]>([
    ['does not exist', ({ cloud }) => cloud.balancers.remove(BALANCER)],
    [
      'has no pool for port 8443',
      (world) => world.patchInfrastructure({ spec: { controlPlaneEndpoint: { port: 8443 } } }),
    ],
    ['is ERROR', ({ cloud }) => cloud.balancers.setStatus(BALANCER, 'ERROR')],
    ['6443 is ERROR', ({ cloud }) => cloud.balancers.setPoolStatus(BALANCER, 6443, 'ERROR')],
    ['is PENDING_UPDATE', ({ cloud }) => cloud.balancers.setStatus(BALANCER, 'PENDING_UPDATE')],
    ['Octavia answered HTTP 503', ({ cloud }) => cloud.faults.serviceDown('octavia')],
  ])('"%s" is reported, fails nothing and holds up no deletion of a non-member', async (words, breakIt) => {
    const world = open();
    breakIt(world);
    world.apply('control-1', {}, { controlPlane: true });
    await world.runFor({ minutes: 9 });
    expect(world.phase('control-1')).toBe('Provisioned');
    expect(world.condition('control-1', 'APIServerIngressReady')).toMatchObject({
      status: 'False',
      reason: 'LoadBalancerMemberError',
      message: expect.stringContaining(words),
    });
    expect(world.letters()).toMatchObject([{ kind: 'stuck' }]);
    await remove(world, 'control-1');
    expect(world.counts()).toEqual(NOTHING);
  });

  test('a member keeps its server while the balancer is in ERROR, and is let go once that is deleted', async () => {
    const world = open();
    await addControlPlane(world);
    world.cloud.balancers.setStatus(BALANCER, 'ERROR');
    world.delete('control-1');
    expect((await world.heldBy('control-1', 'DependencyNotReady')).message).toContain(`${BALANCER} is ERROR`);
    await world.runFor({ minutes: 2 });
    expect(world.counts()).toMatchObject({ servers: 1 });
    world.cloud.balancers.remove(BALANCER);
    await world.gone('control-1');
  });

  test('a deletion that a pool in ERROR holds up names that pool, and ends once it is repaired', async () => {
    const world = open();
    await addControlPlane(world);
    world.cloud.balancers.setPoolStatus(BALANCER, 6443, 'ERROR');
    world.delete('control-1');
    expect((await world.heldBy('control-1', 'DependencyNotReady')).message).toContain(`${BALANCER}-6443 is ERROR`);
    world.cloud.balancers.setPoolStatus(BALANCER, 6443, 'ACTIVE');
    await world.gone('control-1');
    expect([members(world), world.counts()]).toEqual([[], NOTHING]);
  });

  test('a member leaves even after the record and the OpenStackCluster were lost, in that order', async () => {
    const world = open();
    await addControlPlane(world);
    world.patch('control-1', { metadata: { annotations: { 'machineq.io/record': null } } });
    await world.runFor({ seconds: 30 });
    world.cluster.delete('openstackclusters', world.place.namespace, 'demo-infra');
    await remove(world, 'control-1');
    expect(members(world)).toEqual([]);
  });
});

describe("the API's floating IP", () => {
  function open(options: ClusterApiOptions = {}) {
    const world = new ClusterApiWorld(options);
    const { address } = world.cloud.admin.addFloatingIp();
    world.patchInfrastructure({ spec: { controlPlaneEndpoint: { host: address, port: 6443 } } });
    return world;
  }
  const theIp = (world: ClusterApiWorld) => world.cloud.inventory().floatingIps[0]!;
  const holder = (world: ClusterApiWorld) =>
    world.cloud.inventory().servers.find(({ portIds }) => portIds.includes(theIp(world).port_id ?? ''))?.name;
  const showing = (world: ClusterApiWorld) =>
    THREE.filter((name) => JSON.stringify(world.machine(name)?.status.addresses ?? []).includes('ExternalIP'));

  test('three machines race, and it is attached once; its holder hands it on, and the last does not release it', async () => {
    const world = open();
    await addControlPlane(world, THREE);
    for (let moves = 1; moves <= 3; moves++) {
      await world.runFor({ seconds: 10 });
      expect(theIp(world).revision_number, 'each move is one detach and one attach').toBe(2 * moves - 1);
      expect(showing(world)).toEqual([holder(world)]);
      await remove(world, holder(world)!);
    }
    expect(world.counts()).toEqual({ ...NOTHING, floatingIps: 1 });
  });

  test('it is handed on even if the wake-up for that is lost', async () => {
    const world = open();
    await addControlPlane(world, THREE);
    const first = holder(world)!;
    world.kill();
    world.cloud.admin.deletePort(world.server(first).portIds[0]!);
    world.start();
    await world.until('another has it', () => holder(world), 11);
    expect(holder(world)).not.toBe(first);
  });

  test('it goes to the port that has an IPv4 address', async () => {
    const world = open();
    const subnets = [
      world.cloud.setup.addSubnet('machines', 'fd00:5::/64'),
      world.cloud.idOf('subnets', 'machines-subnet'),
    ];
    await addControlPlane(world, ['control-1'], { ports: subnets.map((id) => ({ fixedIPs: [{ subnet: { id } }] })) });
    expect(theIp(world).port_id).toBe(world.cloud.inventory().ports.find(({ name }) => name === 'control-1-1')!.id);
  });

  test('it stays with a server that is not ours', async () => {
    const world = new ClusterApiWorld();
    const portId = world.cloud.admin.addPort();
    const { address } = world.cloud.admin.addFloatingIp({ portId });
    world.patchInfrastructure({ spec: { controlPlaneEndpoint: { host: address, port: 6443 } } });
    await addControlPlane(world);
    expect(theIp(world).port_id).toBe(portId);
  });

  test.each([
    ['v1beta1', { apiServerFloatingIP: '198.18.0.50' }],
    ['v1beta2', { apiServer: { floatingIP: '198.18.0.50' } }],
  ] as const)(
    '%s: behind a DNS name, the configured address is allocated once the cloud allows it',
    async (version, spec) => {
      const world = new ClusterApiWorld({ kind: 'OpenStackMachine', version });
      world.patchInfrastructure({
        spec: { ...spec, controlPlaneEndpoint: { host: 'api.example', port: 6443 } },
        status: { externalNetwork: { id: world.cloud.idOf('networks', 'public') } },
      });
      world.apply('control-1', {}, { controlPlane: true });
      await world.heldBy('control-1', 'CloudForbidden');
      expect(world.condition('control-1', 'APIServerIngressReady').reason).toBe('FloatingIPError');
      world.cloud.settings.membersMayChooseFloatingIp = true;
      await world.until('it is served', () => served(world, 'control-1'));
      expect([theIp(world).floating_ip_address, holder(world)]).toEqual(['198.18.0.50', 'control-1']);
    },
  );

  test.each([
    { disableAPIServerFloatingIP: true },
    { disableExternalNetwork: true },
    { apiServer: { enableFloatingIP: false } },
    { enableExternalNetwork: false },
  ])('it is left alone with %j', async (spec) => {
    const world = open();
    world.patchInfrastructure({ spec });
    world.apply('control-1', {}, { controlPlane: true });
    await world.runFor({ minutes: 1 });
    expect([world.phase('control-1'), holder(world)]).toEqual(['Provisioned', undefined]);
  });
});
