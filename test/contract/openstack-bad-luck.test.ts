// Races and outages that the lab cannot stage on demand, or only slowly. These run against the simulator alone.
import { expect, test } from 'vitest';
import { HOUR, MINUTE, SECOND } from '../../shared/platform/clock.ts';
import { microversion, signIn, succeeded } from './openstack/session.ts';
import { simulatedCloud } from './openstack/simulated.ts';
import { expectFault, expectNeutronError, tenantOf } from './openstack/tenant.ts';

async function start() {
  const { cloud, underTest } = simulatedCloud();
  const t = await tenantOf(underTest);
  const port = await t.newPort();
  return { cloud, t, pass: underTest.pass, port, onPort: { networks: [{ port: port.id }] } };
}

test("the loser of two boots on one port unbinds the winner's port", async () => {
  const { t, port, onPort } = await start();
  const [winner, loser] = [await t.boot(onPort), await t.boot(onPort)];
  expect(await t.built(winner)).toMatchObject({ status: 'ACTIVE', addresses: { machines: [{ version: 4 }] } });
  expect((await t.built(loser)).status).toBe('ERROR');
  expect(await t.readPort(port.id)).toMatchObject({ device_id: '', status: 'DOWN' });
});

test.each([
  ['before', 900, 204, 'ERROR', 0],
  ['while', 1050, 204, 'ACTIVE', 0],
  ['after', 1200, 412, 'ACTIVE', 1],
])('fencing a port %s it is bound', async (_when, delay, answer, status, addresses) => {
  const { cloud, t, pass, port, onPort } = await start();
  const id = await t.boot(onPort);
  await pass(delay);
  expect((await t.neutron.delete(`/ports/${port.id}`, { 'if-match': 'revision_number=1' })).status).toBe(answer);
  expect((await t.built(id)).status).toBe(status);
  expect(cloud.server(id)?.addresses).toHaveLength(addresses);
});

test('a server deleted before it is scheduled leaves no trace, except in the history', async () => {
  const { cloud, t } = await start();
  const id = await t.boot({ user_data: 'e30=' });
  await t.destroy(id);
  expect(await t.listServers('changes-since=2000-01-01T00:00:00Z')).toEqual([]);
  expect((await t.nova.get(`/servers/${id}/os-instance-actions`)).status).toBe(404);
  expect(cloud.history()).toMatchObject([{ id, userData: 'e30=', bootedBy: 'api', deletedBy: 'api' }]);
});

test('archiving erases the proof of a deletion by hand', async () => {
  const { cloud, t } = await start();
  const id = cloud.admin.addServer({ name: 'stranger' });
  const workload = cloud.admin.attachVolume(id);
  cloud.admin.deleteServer(id);
  expect((await t.nova.get(`/servers/${id}/os-instance-actions`)).status).toBe(200);
  cloud.admin.archiveDeletedServers();
  expect((await t.nova.get(`/servers/${id}/os-instance-actions`)).status).toBe(404);
  expect(cloud.history()).toMatchObject([{ bootedBy: 'admin', deletedBy: 'admin' }]);
  expect(cloud.inventory()).toMatchObject({ servers: [], volumes: [{ id: workload, status: 'available' }] });
});

test('with no host, the port stays unbound and the volume reserved until the server is deleted', async () => {
  const { cloud, t, port, onPort } = await start();
  const volume = await t.newVolume({ imageRef: t.imageId });
  cloud.faults.failNextBuilds();
  const root = { source_type: 'volume', destination_type: 'volume', uuid: volume.id, boot_index: 0 };
  const server = await t.built(await t.boot({ ...onPort, imageRef: '', block_device_mapping_v2: [root] }));
  expect(server.fault.message).toMatch(/^No valid host/);
  expect((await t.readPort(port.id)).revision_number).toBe(1);
  expect(cloud.inventory().volumes).toMatchObject([{ status: 'reserved' }]);
  await t.destroy(server.id);
  expect(cloud.inventory().volumes).toMatchObject([{ status: 'available' }]);
  expect((await t.built(await t.boot(onPort))).status).toBe('ACTIVE');
});

test('a deletion sticks on a dead host until it is repeated', async () => {
  const { cloud, t, pass, port, onPort } = await start();
  const { id } = await t.built(await t.boot(onPort));
  cloud.faults.computeDown();
  await t.nova.delete(`/servers/${id}`);
  await pass(10 * MINUTE);
  expect(cloud.server(id)).toMatchObject({ status: 'ACTIVE', taskState: 'deleting' });
  await t.nova.delete(`/servers/${id}`);
  expect(cloud.server(id)).toBeUndefined();
  expect((await t.readPort(port.id)).device_id).toBe('');
});

test('a build waits for a host that has just died', async () => {
  const { cloud, t, pass, onPort } = await start();
  cloud.faults.computeDown();
  const id = await t.boot(onPort);
  await pass(10 * MINUTE);
  expect(cloud.server(id)).toMatchObject({ status: 'BUILD', portIds: [] });
  cloud.faults.clear();
  expect((await t.built(id)).status).toBe('ACTIVE');
});

test('a soft-deleted server keeps its port until it is deleted by force', async () => {
  const { cloud, t, pass, port, onPort } = await start();
  cloud.settings.softDelete = true;
  const { id } = await t.built(await t.boot(onPort));
  for (let times = 0; times < 2; times++) expect((await t.nova.delete(`/servers/${id}`)).status).toBe(204);
  await pass(MINUTE);
  expect(cloud.server(id)).toMatchObject({ status: 'SOFT_DELETED', portIds: [port.id] });
  expect(await t.listServers('')).toEqual([]);
  expect(await t.listServers('changes-since=2000-01-01T00:00:00Z')).toHaveLength(1);
  succeeded(await t.nova.post(`/servers/${id}/action`, { forceDelete: null }));
  await t.gone(id);
});

test("other services' outages show through Nova", async () => {
  const { cloud, t, pass, onPort } = await start();
  cloud.faults.serviceDown('glance');
  expectFault(await t.askForServer(onPort), 500, 'GlanceConnectionFailed');
  const root = { source_type: 'image', destination_type: 'volume', uuid: t.imageId, boot_index: 0, volume_size: 1 };
  expectFault(await t.askForServer({ imageRef: '', block_device_mapping_v2: [root] }), 400, 'failed to get image');
  cloud.faults.serviceUp('glance');

  const { id } = await t.built(await t.boot(onPort));
  cloud.faults.serviceDown('neutron');
  expectFault(await t.nova.get(`/servers/${id}`), 500, 'ConnectFailure');
  expect((await t.nova.get('/servers/detail')).status).toBe(500);
  expect((await t.nova.delete(`/servers/${id}`)).status).toBe(204);
  await pass(MINUTE);
  expect((await t.nova.get('/servers')).body.servers).toHaveLength(1);
  cloud.faults.serviceUp('neutron');
  expect(cloud.server(id)).toBeUndefined();
});

test('a token outlives its password and Keystone only while it is cached', async () => {
  const { cloud, t, pass } = await start();
  const status = async () => (await t.nova.get('/flavors')).status;
  cloud.setup.changePassword('rotated');
  cloud.faults.serviceDown('keystone');
  expect(await status()).toBe(200);
  await pass(5 * MINUTE);
  expect(await status()).toBe(503);
  cloud.faults.serviceUp('keystone');
  expect(await status()).toBe(401);

  const renewed = await signIn(t.cloud.transport, cloud.cloudsYaml());
  await pass(HOUR - SECOND);
  expect((await renewed.nova.get('/flavors')).status).toBe(200);
  await pass(SECOND);
  expect((await renewed.nova.get('/flavors')).status).toBe(401);
  expect(cloud.calls.logins).toBe(2);
});

test('a throttled call says when to come back, and has no effect', async () => {
  const { cloud, t } = await start();
  cloud.faults.throttle({ service: 'nova', calls: 1, retryAfterSeconds: 7 });
  expect((await t.neutron.get('/ports')).status).toBe(200);
  expect(await t.askForServer({})).toMatchObject({ status: 429, headers: { 'retry-after': '7' } });
  expect(await t.listServers('')).toEqual([]);
});

test('a dual-stack port that finds one subnet full keeps no address of the other', async () => {
  const { cloud, t } = await start();
  const network_id = cloud.setup.addNetwork('tiny', { cidrs: ['192.0.2.0/29', 'fd00::/126'], portSecurity: false });
  const [first, second] = [await t.newPort({ network_id }), await t.newPort({ network_id })];
  expect(first).toMatchObject({
    port_security_enabled: false,
    fixed_ips: [{ ip_address: '192.0.2.2' }, { ip_address: 'fd00::2' }],
  });
  for (let tries = 0; tries < 5; tries++) {
    expectNeutronError(await t.askForPort({ network_id }), 409, 'IpAddressGenerationFailure');
  }
  const ipv4Only = await t.newPort({ network_id, fixed_ips: [{ subnet_id: first.fixed_ips[0].subnet_id }] });
  expect(ipv4Only.fixed_ips).toHaveLength(1);
  cloud.admin.deletePort(second.id);
  expect((await t.newPort({ network_id })).fixed_ips[1].ip_address).toBe('fd00::3');
});

test("an operator's settings shape the answers", async () => {
  const { cloud, t } = await start();
  const before = Date.parse((await t.nova.get('/flavors')).headers.date!);
  Object.assign(cloud.settings, { maxLimit: 1, clockSkewMs: -HOUR, microversions: { min: 1, max: 42 } });
  cloud.setup.removeExtension('trunk');
  for (const name of ['a', 'b']) cloud.admin.addServer({ name });
  expect((await t.nova.get('/servers')).status).toBe(406);
  const { body, headers } = await t.nova.get('/servers/detail?limit=50', microversion('2.42'));
  expect(body).toMatchObject({ servers: [{ name: 'b' }], servers_links: [{ rel: 'next' }] });
  expect([Date.parse(headers.date!), Date.parse(body.servers[0].updated)]).toEqual([before - HOUR, before - HOUR]);
  expectNeutronError(await t.neutron.get('/trunks'), 404, 'HTTPNotFound');
});

test('the same seed gives the same cloud, however often it is inspected', async () => {
  const run = async (inspections: number) => {
    const { cloud, t, pass, onPort } = await start();
    await t.boot({ ...onPort, name: 'worker' });
    for (let count = 0; count < inspections; count++) {
      await pass(MINUTE / inspections);
      cloud.inventory();
    }
    return [cloud.inventory(), cloud.history()];
  };
  expect(await run(600)).toEqual(await run(1));
});
