import { expect, test } from 'vitest';
import { microversion, succeeded } from './session.ts';
import { expectFault, MISSING, type Tenant, unique } from './tenant.ts';

export function bootCases(t: Tenant) {
  const askForGroup = () =>
    t.nova.post('/os-server-groups', { server_group: { name: 'workers', policy: 'soft-anti-affinity' } });

  test('each refusal names its cause, and leaves no server', async () => {
    const name = unique('refused');
    const manyItems = Object.fromEntries(Array.from({ length: 129 }, (_, index) => [`key${index}`, '']));
    const refusals: [object, number, string][] = [
      [{ flavorRef: 'huge' }, 400, 'Flavor huge could not be found.'],
      [{ imageRef: MISSING }, 400, 'Can not find requested image'],
      [{ imageRef: '' }, 400, 'Missing imageRef attribute'],
      [{ key_name: 'none' }, 400, 'Invalid key_name provided.'],
      [{ availability_zone: 'none' }, 400, 'The requested availability zone is not available'],
      [{ networks: [{ port: MISSING }] }, 400, `Port id ${MISSING} could not be found.`],
      [{ tags: ['a/b'] }, 400, 'Invalid input for field/attribute 0. Value: a/b.'],
      [{ tags: ['x'.repeat(61)] }, 400, 'Invalid input for field/attribute 0.'],
      [{ metadata: { 'a/b': 'c' } }, 400, 'Invalid input for field/attribute metadata.'],
      [{ description: 'x'.repeat(256) }, 400, 'Invalid input for field/attribute description.'],
      [{ metadata: manyItems }, 403, 'Maximum number of metadata items'],
    ];
    for (const [fields, status, text] of refusals) expectFault(await t.askForServer({ name, ...fields }), status, text);
    const inMissingGroup = await t.askForServer({ name }, { 'os:scheduler_hints': { group: MISSING } });
    expectFault(inMissingGroup, 400, `Instance group ${MISSING} could not be found.`);
    expect(await t.listServers(`name=${name}`)).toEqual([]);
  });

  test('user data is echoed when it is too long, and when any other field is unknown', async () => {
    const secret = 'c2VjcmV0';
    expectFault(await t.askForServer({ user_data: secret.repeat(8192) }), 400, `user_data. Value: ${secret}`);
    const server = { name: 'old', flavorRef: t.flavorId, imageRef: t.imageId, networks: 'none', user_data: secret };
    const tooOldForTags = await t.nova.post('/servers', { server: { ...server, tags: ['a'] } }, microversion('2.51'));
    expectFault(tooOldForTags, 400, "('tags' was unexpected)");
    expectFault(tooOldForTags, 400, secret);
  });

  test('a local disk needs the image mapped as well, and room in the flavor', async () => {
    const image = { source_type: 'image', destination_type: 'local', uuid: t.imageId, boot_index: 0 };
    const blank = { source_type: 'blank', destination_type: 'local', volume_size: 1, boot_index: -1 };
    const ask = (...block_device_mapping_v2: object[]) => t.askForServer({ block_device_mapping_v2 });
    expectFault(await ask(blank), 400, 'Boot sequence for the instance and image/block device mapping');
    expectFault(await ask(image, blank), 400, 'Ephemeral disks requested are larger than the instance type allows.');
  });

  test('a flavor with no disk is forbidden without a root volume', () =>
    t.cloud.withFlavor('diskless', async (flavorRef) => {
      expectFault(await t.askForServer({ flavorRef }), 403, 'Only volume-backed servers are allowed for flavors');
    }));

  test('a full quota is a 403 that names it', async () => {
    for (const name of ['instances', 'cores', 'ram']) {
      await t.withQuotas({ [name]: 0 }, async () => {
        expectFault(await t.askForServer({}), 403, `Quota exceeded for ${name}: Requested `);
      });
    }
    const { id } = succeeded(await askForGroup()).server_group;
    await t.withQuotas({ server_groups: 0, server_group_members: 0 }, async () => {
      expectFault(await askForGroup(), 403, 'Quota exceeded, too many server groups.');
      const inFullGroup = await t.askForServer({}, { 'os:scheduler_hints': { group: id } });
      expectFault(inFullGroup, 403, 'Quota exceeded, too many servers in group');
      expect((await t.nova.get('/limits')).body.limits.absolute).toMatchObject({
        maxServerGroups: 0,
        maxTotalCores: -1,
      });
    });
  });

  test('server groups share names, ignore filters and change shape at 2.64', async () => {
    const { id } = succeeded(await askForGroup()).server_group;
    const oldForm = { server_group: { name: 'workers', policies: ['soft-anti-affinity'] } };
    expect((await t.nova.post('/os-server-groups', oldForm)).status).toBe(400);
    const twin = succeeded(await t.nova.post('/os-server-groups', oldForm, microversion('2.15'))).server_group;
    expect(twin).toMatchObject(oldForm.server_group);
    const { server_groups } = (await t.nova.get('/os-server-groups?name=other')).body;
    for (const each of [id, twin.id]) {
      expect(server_groups).toContainEqual(expect.objectContaining({ id: each, policy: 'soft-anti-affinity' }));
    }
    expect((await t.nova.delete(`/os-server-groups/${id}`)).status).toBe(204);
    expectFault(await t.nova.get(`/os-server-groups/${id}`), 404, `Instance group ${id} could not be found.`);
  });

  test('a server is found at once, then binds its port and keeps it to itself', async () => {
    const [port, tag] = [await t.newPort(), unique('tag')];
    const group = succeeded(await askForGroup()).server_group.id;
    const marks = { description: 'mine', tags: [tag], metadata: { role: 'worker' }, key_name: 'ops' };
    const networks = [{ port: port.id }];
    const id = await t.boot(
      { ...marks, networks, config_drive: true, user_data: 'e30=' },
      { 'os:scheduler_hints': { group } },
    );
    expect(await t.listServers(`tags=${tag}`)).toMatchObject([{ id }]);

    const server = await t.built(id);
    expect(server).toMatchObject({ ...marks, status: 'ACTIVE', tenant_id: t.projectId, config_drive: 'True' });
    expect(server).toMatchObject({ 'OS-EXT-AZ:availability_zone': 'nova', flavor: { original_name: 'm1.small' } });
    expect(server['OS-SRV-USG:launched_at']).toEqual(expect.any(String));
    expect(server.addresses).toMatchObject({
      machines: [{ addr: port.fixed_ips[0].ip_address, version: 4, 'OS-EXT-IPS:type': 'fixed' }],
    });
    expect(await t.readPort(port.id)).toMatchObject({
      device_id: id,
      device_owner: 'compute:nova',
      // Binding takes two revisions on Zed, and three on 2025.1.
      revision_number: expect.toBeOneOf([3, 4]),
    });
    expect((await t.nova.get(`/os-server-groups/${group}`)).body.server_group.members).toEqual([id]);
    expectFault(await t.askForServer({ networks }), 409, `Port ${port.id} is still in use.`);
    expect((await t.neutron.delete(`/ports/${port.id}`, { 'if-match': 'revision_number=1' })).status).toBe(412);
  });

  test('a failed build shows its fault and frees its port for good', async () => {
    const port = await t.newPort();
    const networks = [{ port: port.id }];
    const failed = await t.built(await t.boot({ networks, metadata: { lab_fail: 'yes' } }));
    expect(failed).toMatchObject({ status: 'ERROR', 'OS-SRV-USG:launched_at': null });
    expect(failed.fault).toMatchObject({
      code: 500,
      message: `Build of instance ${failed.id} aborted: lab_fail is set`,
    });
    expect((await t.readPort(port.id)).device_id).toBe('');

    const successor = await t.built(await t.boot({ networks }));
    await t.destroy(failed.id);
    expect((await t.readPort(port.id)).device_id).toBe(successor.id);
  });
}
