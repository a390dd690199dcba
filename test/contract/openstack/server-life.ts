import { expect, test } from 'vitest';
import { type Json, microversion, signIn, succeeded } from './session.ts';
import { expectFault, expectNeutronError, idsOf, MISSING, NO_HOST_LEFT, type Tenant } from './tenant.ts';

export function serverLifeCases(t: Tenant) {
  async function running(fields: object = {}) {
    const port = await t.newPort();
    const server = await t.built(await t.boot({ networks: [{ port: port.id }], ...fields }));
    expect(server.status).toBe('ACTIVE');
    return { port, server, path: `/servers/${server.id}` };
  }

  test('a deletion takes time, can be repeated, frees the port and leaves a record', async () => {
    const { port, path } = await running({ metadata: { lab_delete_delay: '3' } });
    expect((await t.nova.delete(path)).status).toBe(204);
    const { server } = (await t.nova.get(path)).body;
    expect(server).toMatchObject({ status: 'ACTIVE', 'OS-EXT-STS:task_state': 'deleting' });
    expect((await t.nova.delete(path)).status).toBe(204);
    await t.gone(server.id);
    expectFault(await t.nova.delete(path), 404, `Instance ${server.id} could not be found.`);
    expect(await t.readPort(port.id)).toMatchObject({ device_id: '', device_owner: '' });
    const { instanceActions } = (await t.nova.get(`${path}/os-instance-actions`)).body;
    expect([...new Set(instanceActions.map((entry: Json) => entry.action))]).toEqual(['delete', 'create']);
    expect((await t.nova.get(`${path}/os-instance-actions`, microversion('2.20'))).status).toBe(404);
    expect((await t.nova.get(`/servers/${MISSING}/os-instance-actions`)).status).toBe(404);
  });

  test('a server can be deleted while it builds', async () => {
    const port = await t.newPort();
    const id = await t.boot({ networks: [{ port: port.id }], metadata: { lab_delay: '3' } });
    await t.until(
      () => t.nova.get(`/servers/${id}`),
      ({ body }) => body.server['OS-EXT-STS:task_state'] === 'spawning',
    );
    await t.destroy(id);
    await t.until(
      () => t.neutron.get(`/ports/${port.id}`),
      ({ body }) => body.port.device_id === '',
    );
    expect((await t.neutron.delete(`/ports/${port.id}`)).status).toBe(204);
  });

  test('a locked server cannot be deleted, even by force', async () => {
    const { server, path } = await running();
    await t.cloud.lock(server.id);
    expect((await t.nova.get(path)).body.server.locked).toBe(true);
    expectFault(await t.nova.delete(path), 409, `Instance ${server.id} is locked`);
    expectFault(await t.nova.post(`${path}/action`, { forceDelete: null }), 409, 'is locked');
    await t.cloud.unlock(server.id);
    expect((await t.nova.post(`${path}/action`, { forceDelete: null })).status).toBe(202);
    await t.gone(server.id);
  });

  test("another project's resources look exactly like deleted ones", async () => {
    const { port, server, path } = await running();
    const volume = await t.newVolume();
    const { nova, neutron, cinder } = await signIn(t.cloud.transport, t.cloud.strangersCloudsYaml);
    for (const method of ['get', 'delete'] as const) {
      expectFault(await nova[method](path), 404, `Instance ${server.id} could not be found.`);
      expectNeutronError(await neutron[method](`/ports/${port.id}`), 404, 'PortNotFound');
      expectFault(await cinder[method](`/volumes/${volume.id}`), 404, `Volume ${volume.id} could not be found.`);
    }
    expect((await nova.get(`${path}/os-instance-actions`)).status).toBe(404);
    expect((await nova.get(`/servers?name=${server.name}`)).body.servers).toEqual([]);
    expect((await neutron.get(`/ports?device_id=${server.id}`)).body.ports).toEqual([]);
  });

  test('addresses follow a floating IP and a deleted port, unseen by changes-since', async () => {
    const { port, server, path } = await running();
    const addressesBecome = async (count: number) => {
      const hasCount = ({ body }: Json) => Object.values(body.server.addresses).flat().length === count;
      return (await t.until(() => t.nova.get(path), hasCount)).server;
    };
    await t.cloud.pass(1000);
    const ip = succeeded(await t.askForFloatingIp({ port_id: port.id })).floatingip;
    const { addresses } = await addressesBecome(2);
    expect(addresses.machines[1]).toMatchObject({ addr: ip.floating_ip_address, 'OS-EXT-IPS:type': 'floating' });
    succeeded(await t.neutron.delete(`/ports/${port.id}`));
    expect(await addressesBecome(0)).toMatchObject({ status: 'ACTIVE', updated: server.updated });
  });

  test('a trunk can be neither made nor deleted while its parent is bound', async () => {
    const [parent, plain] = [await t.newPort(), await t.newPort({ network_id: t.storage.id })];
    const askForTrunk = (port: Json) => t.neutron.post('/trunks', { trunk: { port_id: port.id } });
    const { trunk } = succeeded(await askForTrunk(parent));
    const server = await t.built(await t.boot({ networks: [{ port: parent.id }, { port: plain.id }] }));
    expectNeutronError(await t.neutron.delete(`/trunks/${trunk.id}`), 409, 'TrunkInUse');
    expectNeutronError(await askForTrunk(plain), 409, 'ParentPortInUse');
    await t.destroy(server.id);
    expect((await t.neutron.delete(`/trunks/${trunk.id}`)).status).toBe(204);
  });

  test('with its cell down, a server drops out of lists and only a read by id tells', async () => {
    const { port, server, path } = await running();
    const deleted = await t.built(await t.boot());
    await t.destroy(deleted.id);
    const withStubs = microversion('2.69');
    await t.cloud.cellDown();
    try {
      expectFault(await t.nova.get(path), 500, 'Unexpected API Error.');
      expect((await t.nova.get(`/servers/${deleted.id}`)).status).toBe(500);
      expect((await t.nova.delete(path)).status).toBe(500);
      expect(idsOf(succeeded(await t.nova.get('/servers')).servers)).not.toContain(server.id);

      const stub = succeeded(await t.nova.get(path, withStubs)).server;
      expect(stub).toMatchObject({ id: server.id, status: 'UNKNOWN' });
      for (const field of ['name', 'tags', 'metadata', 'addresses']) expect(stub).not.toHaveProperty(field);
      expect((await t.nova.get(`/servers/${deleted.id}`, withStubs)).status).toBe(404);
      const { servers } = succeeded(await t.nova.get('/servers', withStubs));
      expect(servers).toContainEqual(expect.objectContaining({ id: server.id, status: 'UNKNOWN' }));
      expect(succeeded(await t.nova.get(`/servers?name=${server.name}`, withStubs)).servers).toEqual([]);
      expect((await t.readPort(port.id)).device_id).toBe(server.id);

      expect(await t.zones()).toEqual({});
      expectFault(await t.askForServer({ availability_zone: 'nova' }), 400, 'availability zone is not available');
      expect(await t.unscheduled()).toBe(NO_HOST_LEFT);
    } finally {
      await t.cloud.cellUp();
    }
    expect((await t.nova.get(path)).body.server.status).toBe('ACTIVE');
  });
}
