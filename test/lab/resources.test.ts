import { beforeAll, describe, expect } from 'vitest';
import { parse, stringify } from 'yaml';
import { sampleSecret } from '../../shared/simulator/samples.ts';
import { type Json, rawApi } from '../contract/kubernetes-api.ts';
import { succeeded } from '../contract/openstack/session.ts';
import { labApiServer } from './crds.ts';
import { kubectl } from './support/kubectl.ts';
import type { LabMachine } from './support/lab-machine.ts';
import { cloudsYaml, lab } from './support/lab.ts';
import { FAIL_AT_ONCE, FLAGS, siteTest, useProject } from './support/site-test.ts';
import type { Site } from './support/site.ts';

const PROJECT = 'resources';
const VIPS = ['10.0.255.5', '10.0.255.7'];
const INFRASTRUCTURE = '/apis/config.openshift.io/v1/infrastructures';

const cloud = useProject(PROJECT);
const test = siteTest(cloud, { direct: true });
const ids = { machines: '', storage: '', storageSubnet: '', public: '', flavor: '' };

async function ensure(api: Json, collection: string, name: string, fields: object): Promise<string> {
  const find = (rows: Json[]) => rows.find((row) => row.name === name);
  const kind = collection.slice(0, -1);
  const found = find(succeeded(await api.get(`/${collection}`))[collection]);
  return (found ?? succeeded(await api.post(`/${collection}`, { [kind]: { name, ...fields } }))[kind]).id;
}

/** An IPv6 subnet, a flavor with room for a local disk, the cluster's VIPs, and an administrator in the project. */
beforeAll(async () => {
  const { member, admin } = cloud();
  for (const name of ['machines', 'storage', 'public'] as const)
    ids[name] = await ensure(member.neutron, 'networks', name, {});
  ids.storageSubnet = await ensure(member.neutron, 'subnets', 'storage-subnet', {});
  await ensure(member.neutron, 'subnets', 'machines-v6', {
    network_id: ids.machines,
    ip_version: 6,
    cidr: 'fd00:5::/64',
  });
  const size = { vcpus: 1, ram: 2048, disk: 20, 'OS-FLV-EXT-DATA:ephemeral': 5 };
  ids.flavor = await ensure(admin.nova, 'flavors', 'x1.scratch', size);
  const asAdmin = { 'x-auth-token': admin.tokenId };
  const [role] = succeeded(await admin.keystone.get('/roles?name=admin', asAdmin)).roles;
  const grant = `/projects/${member.projectId}/users/${admin.token.user.id}/roles/${role.id}`;
  succeeded(await admin.keystone.put(grant, undefined, asAdmin));

  const server = labApiServer();
  const api = rawApi(server);
  await api.call('DELETE', `${INFRASTRUCTURE}/cluster`);
  const object = { apiVersion: 'config.openshift.io/v1', kind: 'Infrastructure', metadata: { name: 'cluster' } };
  await api.ok('POST', INFRASTRUCTURE, { ...object, spec: {} });
  const openstack = { apiServerInternalIPs: [VIPS[0]], ingressIPs: [VIPS[1]] };
  await api.ok('PATCH', `${INFRASTRUCTURE}/cluster/status`, {
    status: { platformStatus: { type: 'OpenStack', openstack } },
  });
  return async () => {
    await api.ok('DELETE', `${INFRASTRUCTURE}/cluster`);
    await server.transport.close();
    succeeded(await admin.nova.delete(`/flavors/${ids.flavor}`));
  };
});

/** Neutron lets only an administrator choose a floating IP's address or set a port's profile. `n` keeps addresses apart. */
async function applyEverything(site: Site, n: number, changes = {}, flags = FLAGS) {
  const { admin } = parse(cloudsYaml(PROJECT)).clouds;
  const openstack = { ...admin, auth: { ...admin.auth, project_name: PROJECT } };
  const secret = sampleSecret('admin', { 'clouds.yaml': stringify({ clouds: { openstack } }) }, site.namespace);
  await kubectl(['create', '-f', '-'], [secret]);
  await site.start({ flags });
  const fixedIPs = [{ subnetID: ids.storageSubnet, ipAddress: `10.1.250.${n}` }];
  return site.apply('worker', {
    cloudsSecret: { name: 'admin' },
    flavor: 'x1.scratch',
    keyName: null,
    networks: [{ uuid: ids.machines, subnets: [{ filter: { ipVersion: 4 } }, { filter: { ipVersion: 6 } }] }],
    ports: [
      {
        nameSuffix: 'radio',
        fixedIPs,
        vnicType: 'normal',
        profile: { trusted: 'true', capabilities: '["switchdev"]' },
        portSecurity: false,
        trunk: false,
        tags: ['radio'],
      },
    ],
    trunk: true,
    rootVolume: { sourceUUID: 'rhcos', diskSize: 1 },
    additionalBlockDevices: [
      { name: 'data', sizeGiB: 1, storage: { type: 'Volume' } },
      { name: 'scratch', sizeGiB: 2, storage: { type: 'Local' } },
    ],
    serverGroupName: site.namespace,
    configDrive: true,
    floatingIP: `198.18.250.${n}`,
    ...changes,
  });
}

const EVERYTHING = { servers: 1, ports: 2, trunks: 1, floatingIps: 1, volumes: 2, serverGroups: 1 };

/** A server group is shared, so it stays. Nothing else may. */
async function expectOnlyTheGroupLeft(site: Site, machine: LabMachine) {
  await machine.gone();
  const { serverGroups, ...rest } = await site.resources();
  expect(Object.values(rest).flat()).toEqual([]);
  expect(serverGroups).toMatchObject([{ name: site.namespace, members: [] }]);
  succeeded(await site.cloud.member.nova.delete(`/os-server-groups/${serverGroups[0].id}`));
}

describe.concurrent('a Machine with every kind of resource', () => {
  test("is built as its spec says, and its deletion leaves only a workload's volume", async ({ site }) => {
    const { nova, cinder } = site.cloud.member;
    const worker = await (await applyEverything(site, 1)).join();
    const { servers, ports, trunks, floatingIps, volumes, serverGroups } = await site.resources();
    const [server] = servers;
    const [first, radio] = ports.sort((a, b) => a.name.localeCompare(b.name));

    expect(await site.counts()).toEqual(EVERYTHING);
    expect(server).toMatchObject({ status: 'ACTIVE', image: '', config_drive: 'True' });
    expect(first).toMatchObject({
      name: `${worker.name}-0`,
      device_id: server.id,
      security_groups: [expect.any(String)],
    });
    expect(first.allowed_address_pairs.map((pair: Json) => pair.ip_address).sort()).toEqual(VIPS);
    expect(succeeded(await site.cloud.admin.neutron.get(`/ports/${radio.id}`)).port).toMatchObject({
      name: `${worker.name}-radio`,
      device_id: server.id,
      port_security_enabled: false,
      security_groups: [],
      allowed_address_pairs: [],
      tags: expect.arrayContaining(['radio']),
      'binding:profile': { trusted: true, capabilities: ['switchdev'] },
    });
    expect(trunks).toMatchObject([{ name: first.name, port_id: first.id }]);
    expect(floatingIps).toMatchObject([{ floating_ip_address: '198.18.250.1', port_id: first.id }]);
    expect(serverGroups).toMatchObject([{ policy: 'soft-anti-affinity', members: [server.id] }]);
    expect(volumes.map(({ name, status, bootable }) => `${name} ${status} ${bootable}`).sort()).toEqual([
      `${worker.name}-data in-use false`,
      `${worker.name}-root in-use true`,
    ]);
    expect((await worker.read()).status.addresses.slice(0, 4)).toEqual([
      { type: 'InternalIP', address: expect.stringMatching(/^10\.0\./) },
      { type: 'ExternalIP', address: '198.18.250.1' },
      { type: 'InternalIP', address: expect.stringMatching(/^fd00:5:/) },
      { type: 'InternalIP', address: '10.1.250.1' },
    ]);

    const { id } = succeeded(await cinder.post('/volumes', { volume: { name: 'pvc-1', size: 1 } })).volume;
    const becomes = (status: string | undefined) =>
      site.until(
        `the workload's volume is ${status}`,
        async () => (await cinder.get(`/volumes/${id}`)).body.volume?.status === status,
        { everyMs: 1000 },
      );
    await becomes('available');
    succeeded(await nova.post(`/servers/${server.id}/os-volume_attachments`, { volumeAttachment: { volumeId: id } }));
    await becomes('in-use');

    await worker.delete();
    await expectOnlyTheGroupLeft(site, worker);
    await becomes('available');
    succeeded(await cinder.delete(`/volumes/${id}`));
    await becomes(undefined);
  });

  test('goes after its server was deleted by hand, and gives a borrowed floating IP back', async ({ site }) => {
    const { nova, neutron } = site.cloud.member;
    const { floatingip } = succeeded(
      await neutron.post('/floatingips', { floatingip: { floating_network_id: ids.public } }),
    );
    const worker = await applyEverything(site, 2, { floatingIP: floatingip.floating_ip_address });
    const { status } = await worker.reach('Provisioned');
    expect(status.addresses).toContainEqual({ type: 'ExternalIP', address: floatingip.floating_ip_address });

    const { id } = await worker.server();
    succeeded(await nova.delete(`/servers/${id}`));
    await site.until('the server is gone', async () => (await nova.get(`/servers/${id}`)).status === 404, {
      everyMs: 1000,
    });
    await worker.delete();
    await expectOnlyTheGroupLeft(site, worker);

    expect(succeeded(await neutron.get(`/floatingips/${floatingip.id}`)).floatingip.port_id).toBeNull();
    succeeded(await neutron.delete(`/floatingips/${floatingip.id}`));
  });

  test('goes after its build ended in ERROR', async ({ site }) => {
    const worker = await applyEverything(site, 3, { serverMetadata: { lab_fail: 'yes' } }, FAIL_AT_ONCE);
    expect((await worker.reach('Failed')).status.errorMessage).toContain('lab_fail is set');
    await worker.delete();
    await expectOnlyTheGroupLeft(site, worker);
  });

  test('reaches Nova with an SR-IOV port, and goes although no host has such a device', async ({ site }) => {
    await site.start({ flags: FAIL_AT_ONCE });
    const worker = await site.apply('worker', {
      networks: [{ filter: { name: 'machines' }, subnets: [{ filter: { ipVersion: 4 } }] }],
      ports: [{ networkID: ids.storage, nameSuffix: 'radio', vnicType: 'direct', portSecurity: false }],
    });
    // They are cleared away with the failed build.
    const ports = await site.until('it has its ports', async () => {
      const { ports } = succeeded(await site.cloud.member.neutron.get('/ports'));
      const own: Json[] = ports.filter(({ name }: Json) => name.startsWith(worker.name));
      return own.length === 2 && own;
    });
    expect(ports.map((port) => port['binding:vnic_type']).sort()).toEqual(['direct', 'normal']);
    expect((await worker.reach('Failed')).status.errorMessage).toMatch(/is in ERROR/);
  });
});

test('a Machine with every kind of resource keeps them all while its cell is down, and then goes', async ({ site }) => {
  const worker = await applyEverything(site, 4);
  await worker.reach('Provisioned');
  const { neutron, cinder } = site.cloud.member;
  const outsideNova = async () => {
    const lists = [neutron.get('/ports'), neutron.get('/trunks'), neutron.get('/floatingips'), cinder.get('/volumes')];
    return (await Promise.all(lists)).map(succeeded);
  };
  const before = await outsideNova();
  expect(await site.counts()).toEqual(EVERYTHING);

  await lab('openstack', 'cell-down');
  try {
    await worker.delete();
    expect((await worker.heldBy('CloudUnavailable')).message).toContain('Nova');
    expect(await outsideNova()).toEqual(before);
  } finally {
    await lab('openstack', 'cell-up');
  }
  await expectOnlyTheGroupLeft(site, worker);
});

test('a Machine with every kind of resource leaves nothing, though one field of each resource was edited', async ({
  site,
}) => {
  const { nova, neutron, cinder } = site.cloud.member;
  const worker = await (await applyEverything(site, 5)).join();
  const { servers, ports, trunks, floatingIps, volumes } = await site.resources();
  const description = 'edited by hand';
  succeeded(await nova.delete(`/servers/${servers[0].id}/tags`));
  succeeded(await neutron.put(`/ports/${ports[0].id}`, { port: { description } }));
  succeeded(await neutron.put(`/ports/${ports[1].id}`, { port: { name: 'renamed' } }));
  succeeded(await neutron.put(`/trunks/${trunks[0].id}`, { trunk: { description } }));
  succeeded(await neutron.put(`/floatingips/${floatingIps[0].id}`, { floatingip: { description } }));
  succeeded(await cinder.put(`/volumes/${volumes[0].id}`, { volume: { name: 'renamed' } }));
  succeeded(await cinder.delete(`/volumes/${volumes[1].id}/metadata/machineq`));

  await worker.delete();
  await expectOnlyTheGroupLeft(site, worker);
  const made = [...servers, ...ports, ...trunks, ...floatingIps, ...volumes].map(({ id }) => id);
  const left = Object.values(await site.cloud.resources()).flat();
  expect(left.filter(({ id }) => made.includes(id))).toEqual([]);
});
