import { isIP } from 'node:net';
import { afterAll, beforeAll, describe, expect, test, type TestContext } from 'vitest';
import { SAMPLE_CLUSTER } from '../../shared/simulator/samples.ts';
import { type Json, succeeded } from '../contract/openstack/session.ts';
import { applyCrds } from './crds.ts';
import { addBalancer, removeBalancer, whileFailing } from './support/balancers.ts';
import { ClusterApiSite, hasUpstream, upstreamCrds } from './support/cluster-api-site.ts';
import { kubectl } from './support/kubectl.ts';
import { useProject } from './support/site-test.ts';

const cloud = useProject('balancers');
const READY = 'APIServerIngressReady';
/** A deletion waits out the boot grace after the last member was asked for. */
const FLAGS = ['--api', 'cluster-api', '--boot-grace', '10s'];
const subnets = { six: '', four: '', second: '' };
const ids = { machines: '', storage: '' };

async function addSubnets() {
  const { neutron, projectId } = cloud().member;
  const find = async (kind: string, name: string): Promise<string | undefined> =>
    succeeded(await neutron.get(`/${kind}?name=${name}&project_id=${projectId}`))[kind][0]?.id;
  for (const name of ['machines', 'storage'] as const) ids[name] = (await find('networks', name))!;
  const ensure = async (name: string, cidr: string): Promise<string> => {
    const subnet = { name, cidr, network_id: ids.machines, ip_version: cidr.includes(':') ? 6 : 4 };
    return (await find('subnets', name)) ?? succeeded(await neutron.post('/subnets', { subnet })).subnet.id;
  };
  subnets.six = await ensure('machines-v6', 'fd00:5::/64');
  subnets.four = await ensure('machines-subnet', '10.0.0.0/16');
  subnets.second = await ensure('machines-second', '10.7.0.0/16');
}

/** A cluster with a load balancer on that subnet. Its machines get one port on each of `onSubnets`, in that order. */
async function openCluster({ onTestFinished }: TestContext, vipSubnet: string, onSubnets: string[], ports = [6443]) {
  const { member } = cloud();
  const site = new ClusterApiSite(cloud(), { kind: 'OpenStackMachine', version: 'v1beta2' });
  const balancer = `k8s-clusterapi-cluster-${site.place.namespace}-${SAMPLE_CLUSTER}-kubeapi`;
  const id = await addBalancer(member, balancer, { working: ports }, vipSubnet);
  onTestFinished(async () => {
    await site.close();
    await removeBalancer(member, id);
  });
  const template = await site.open('capo-v1beta2-cluster.yaml', FLAGS, 'api.example', {
    additionalPorts: ports.slice(1),
  });
  template.spec.template.spec.ports = onSubnets.map((subnet) => ({ fixedIPs: [{ subnet: { id: subnet } }] }));
  const { pools } = succeeded(await member.octavia.get(`/pools?loadbalancer_id=${id}`));
  const membersOf = async (pool: Json): Promise<Json[]> =>
    succeeded(await member.octavia.get(`/pools/${pool.id}/members`)).members;
  return {
    site,
    balancer,
    add: (name: string) => site.add(name, template, { controlPlane: true }),
    members: async () => (await Promise.all(pools.map(membersOf))).flat() as Json[],
    async addressesOf(name: string): Promise<string[]> {
      const server = (await site.servers()).find((one) => one.name === name);
      return server.addresses.machines.map(({ addr }: Json) => addr);
    },
  };
}

describe.skipIf(!hasUpstream).concurrent('control-plane machines behind a load balancer', () => {
  beforeAll(() => Promise.all([applyCrds(upstreamCrds('v1beta2')), addSubnets()]).then(() => undefined));
  afterAll(() => kubectl(['delete', '-f', '-'], upstreamCrds('v1beta2')));

  test('three dual-stack machines race into two pools by IPv4, and leave them again', async (context) => {
    const ports = [6443, 22_623];
    const cluster = await openCluster(context, 'machines-subnet', [subnets.six, subnets.four], ports);
    const { site, balancer, members } = cluster;
    const names = await Promise.all([1, 2, 3].map((n) => cluster.add(`control-${n}`)));
    for (const name of names) await site.shows(name, READY, 'True');

    const found = await members();
    expect(found).toHaveLength(6);
    for (const name of names) {
      const addresses = await cluster.addressesOf(name);
      expect(addresses.map(isIP), 'Nova lists the IPv6 address first').toEqual([6, 4]);
      for (const port of ports) {
        expect(found.find((one) => one.name === `${balancer}-${port}-${name}`)).toMatchObject({
          address: addresses[1],
          protocol_port: port,
          subnet_id: null,
          provisioning_status: 'ACTIVE',
          tags: [expect.stringMatching(/^machineq1:/)],
        });
      }
    }

    await Promise.all(names.map((name) => site.remove(name)));
    expect([await members(), await site.servers(), await site.controller!.letters()]).toEqual([[], [], []]);
    expect(site.controller!.logs.filter(({ level }) => level === 'error')).toEqual([]);
  });

  test('behind an IPv6 address, a member is IPv6; one in ERROR is reported and made again', async (context) => {
    const { site, add, members, addressesOf } = await openCluster(context, 'machines-v6', [subnets.four, subnets.six]);
    let name = '';
    const failed = new Set<string>();
    await whileFailing(`${site.place.namespace}-control`, async () => {
      name = await add('control');
      await site.until('a second member has failed', async () => {
        for (const { id, provisioning_status: status } of await members()) if (status === 'ERROR') failed.add(id);
        return failed.size >= 2;
      });
      const { status } = await site.shows(name, READY, 'False');
      expect(status.conditions.find(({ type }: Json) => type === READY)).toMatchObject({
        reason: 'LoadBalancerMemberError',
        message: expect.stringContaining('ended in ERROR'),
      });
    });
    await site.shows(name, READY, 'True');
    const address = (await addressesOf(name)).find((ip) => isIP(ip) === 6);
    expect(await members()).toMatchObject([{ address, provisioning_status: 'ACTIVE' }]);
    await site.remove(name);
    expect(await members()).toEqual([]);
  });

  test('behind another network, a member is on the primary subnet and names it', async (context) => {
    const { site, add, members } = await openCluster(context, 'storage-subnet', [subnets.four, subnets.second]);
    const network = { subnets: [{ id: subnets.four, name: 'machines-subnet', cidr: '10.0.0.0/16' }] };
    const loadBalancerNetwork = { id: ids.storage, name: 'storage' };
    await site.patchInfrastructure({
      spec: { primarySubnet: { filter: { name: 'machines-second' } } },
      status: {
        network,
        apiServerManagedLoadBalancer: {
          id: 'id',
          name: 'name',
          ip: '10.1.0.9',
          internalIP: '10.1.0.9',
          loadBalancerNetwork,
        },
      },
    });
    const name = await add('control');
    await site.shows(name, READY, 'True');
    expect(await members()).toMatchObject([{ address: expect.stringMatching(/^10\.7\./), subnet_id: subnets.second }]);
    await site.remove(name);
    expect(await members()).toEqual([]);
  });
});
