import { expect, test } from 'vitest';
import { endpoint, type Json, succeeded } from './session.ts';
import { expectNeutronError, idsOf, MISSING, type Tenant, unique } from './tenant.ts';

export function networkCases(t: Tenant) {
  const portsWith = async (query: string) => idsOf(succeeded(await t.neutron.get(`/ports?${query}`)).ports).sort();

  test('a new port is unbound, in the default group, and has lost its tags', async () => {
    const port = await t.newPort({ name: 'fresh', description: 'mine', tags: ['dropped'] });
    expect(port).toMatchObject({ name: 'fresh', description: 'mine', tags: [], device_id: '', status: 'DOWN' });
    expect(port).toMatchObject({ revision_number: 1, port_security_enabled: true, 'binding:vnic_type': 'normal' });
    expect(port.fixed_ips).toEqual([
      { subnet_id: t.machines.subnets[0], ip_address: expect.stringMatching(/^10\.0\./) },
    ]);
    expect(port.security_groups).toHaveLength(1);
  });

  test('tagging is a revision, and If-Match counts only in its own form', async () => {
    const { id } = await t.newPort();
    expect((await t.neutron.put(`/ports/${id}/tags`, { tags: ['a/b'] })).body).toEqual({ tags: ['a/b'] });
    expect(await t.readPort(id)).toMatchObject({ tags: ['a/b'], revision_number: 2 });
    const remove = (portId: string, condition: string) =>
      t.neutron.delete(`/ports/${portId}`, { 'if-match': condition });
    expectNeutronError(await remove(id, 'revision_number=1'), 412, 'RevisionNumberConstraintFailed');
    expect((await remove(id, 'revision_number=2')).status).toBe(204);
    expect((await remove((await t.newPort()).id, '"7"')).status).toBe(204);
  });

  test('port filters match whole values in any case, and an empty one matches what is empty', async () => {
    const [name, tag] = [unique('port'), unique('tag')];
    const [first, second] = [await t.newPort({ name, description: name }), await t.newPort({ name: `${name}0` })];
    const both = [first.id, second.id].sort();
    await t.neutron.put(`/ports/${first.id}/tags`, { tags: [tag, 'extra'] });
    await t.neutron.put(`/ports/${second.id}/tags`, { tags: [tag] });
    expect(await portsWith(`name=${name.toUpperCase()}`)).toEqual([first.id]);
    expect(await portsWith(`description=${name}`)).toEqual([first.id]);
    expect(await portsWith(`id=${first.id}&id=${second.id}`)).toEqual(both);
    expect(await portsWith(`id=${first.id},${second.id}`)).toEqual([]);
    expect(await portsWith(`tags=${tag},extra`)).toEqual([first.id]);
    expect(await portsWith(`tags-any=${tag},none`)).toEqual(both);
    expect(await portsWith(`tags=${tag}&not-tags=extra`)).toEqual([second.id]);
    expect(await portsWith(`tags=${tag}&not-tags-any=extra,none`)).toEqual([second.id]);
    expect(await portsWith('device_id=')).toEqual(expect.arrayContaining(both));
    expect(await portsWith('id=')).toEqual([]);
    expectNeutronError(await t.neutron.get('/ports?colour=red'), 400, 'HTTPBadRequest');
    expect((await t.neutron.get(`/ports?${`id=${MISSING}&`.repeat(250)}`)).status).toBe(414);
  });

  test('Neutron pages by links', async () => {
    const name = unique('paged');
    const made = [await t.newPort({ name }), await t.newPort({ name }), await t.newPort({ name })];
    const first = (await t.neutron.get(`/ports?name=${name}&limit=2`)).body;
    expect(first.ports_links.map((link: Json) => link.rel)).toEqual(['next', 'previous']);
    const next = endpoint(t.cloud.transport, first.ports_links[0].href, { 'x-auth-token': t.tokenId });
    const second = (await next.get('')).body;
    expect(second.ports_links.map((link: Json) => link.rel)).toEqual(['previous']);
    expect(idsOf([...first.ports, ...second.ports])).toEqual(idsOf(made).sort());
  });

  test('a port without port security takes neither groups nor address pairs', async () => {
    const allowed_address_pairs = [{ ip_address: '10.0.0.5' }];
    const { security_groups, mac_address, ...secured } = await t.newPort({ allowed_address_pairs });
    expect(secured.allowed_address_pairs).toEqual([{ ip_address: '10.0.0.5', mac_address }]);
    const open = (fields: object) => t.askForPort({ port_security_enabled: false, ...fields });
    expectNeutronError(await open({ security_groups }), 400, 'PortSecurityAndIPRequiredForSecurityGroups');
    expectNeutronError(await open({ allowed_address_pairs }), 409, 'AddressPairAndPortSecurityRequired');
    expect((await open({})).body.port.security_groups).toEqual([]);
  });

  test('each refusal of a port names its cause', async () => {
    const { fixed_ips, mac_address } = await t.newPort();
    const outside = { ip_address: '192.0.2.1' };
    const refusals: [object, number, string][] = [
      [{ network_id: MISSING }, 404, 'NetworkNotFound'],
      [{ network_id: 'machines' }, 400, 'HTTPBadRequest'],
      [{ network_id: t.external.id }, 403, 'HTTPForbidden'],
      [{ security_groups: [MISSING] }, 404, 'SecurityGroupNotFound'],
      [{ fixed_ips: [{ subnet_id: MISSING }] }, 404, 'SubnetNotFound'],
      [{ fixed_ips: [{ subnet_id: t.storage.subnets[0] }] }, 400, 'InvalidInput'],
      [{ fixed_ips: [outside] }, 400, 'InvalidIpForNetwork'],
      [{ fixed_ips: [{ ...outside, subnet_id: t.machines.subnets[0] }] }, 400, 'InvalidIpForSubnet'],
      [{ fixed_ips }, 409, 'IpAddressAlreadyAllocated'],
      [{ mac_address }, 409, 'MacAddressInUse'],
      [{ id: MISSING }, 400, 'HTTPBadRequest'],
      [{ name: 'x'.repeat(256) }, 400, 'HTTPBadRequest'],
      [{ 'binding:vnic_type': 'odd' }, 400, 'HTTPBadRequest'],
      [{ 'binding:profile': { trusted: true } }, 403, 'PolicyNotAuthorized'],
    ];
    for (const [fields, status, type] of refusals) expectNeutronError(await t.askForPort(fields), status, type);
  });

  test.each([
    ['port-trusted-vif', { trusted: true }, 403],
    ['port-hardware-offload-type', { hardware_offload_type: 'switchdev' }, 201],
  ])(
    'the attribute of %s is unknown without that extension, and with it %j gets a member a %i',
    async (alias, fields, status) => {
      const offered = (await t.neutron.get(`/extensions/${alias}`)).status === 200;
      const answer = await t.askForPort(fields);
      if (offered) expect(answer.status).toBe(status);
      else expectNeutronError(answer, 400, 'HTTPBadRequest');
    },
  );

  test('a full quota is a 409, and shows in the quota details', async () => {
    await t.withQuotas({ port: 0, floatingip: 0 }, async () => {
      expectNeutronError(await t.askForPort(), 409, 'OverQuota');
      expectNeutronError(await t.askForFloatingIp(), 409, 'OverQuota');
      const { quota } = (await t.neutron.get(`/quotas/${t.projectId}/details`)).body;
      expect(quota.port).toMatchObject({ limit: 0, used: expect.any(Number) });
    });
  });

  test('a trunk holds its ports, and a port has one trunk', async () => {
    const [parent, child] = [await t.newPort(), await t.newPort({ network_id: t.storage.id })];
    const sub_ports = [{ port_id: child.id, segmentation_type: 'vlan', segmentation_id: 7 }];
    const ask = (fields: object) => t.neutron.post('/trunks', { trunk: { port_id: parent.id, ...fields } });
    expectNeutronError(await ask({ tags: ['a'] }), 400, 'HTTPBadRequest');
    const { id } = succeeded(await ask({ description: 'mine', sub_ports })).trunk;
    expectNeutronError(await ask({}), 409, 'ParentPortInUse');
    succeeded(await t.neutron.put(`/trunks/${id}/tags`, { tags: ['a'] }));
    const { trunks } = (await t.neutron.get(`/trunks?port_id=${parent.id}`)).body;
    expect(trunks).toMatchObject([{ id, description: 'mine', tags: ['a'], sub_ports }]);
    expectNeutronError(await t.neutron.delete(`/ports/${parent.id}`), 409, 'PortInUseAsTrunkParent');
    expectNeutronError(await t.neutron.delete(`/ports/${child.id}`), 409, 'PortInUseAsSubPort');
    for (const path of [`/trunks/${id}`, `/ports/${parent.id}`, `/ports/${child.id}`]) {
      expect((await t.neutron.delete(path)).status).toBe(204);
    }
  });

  test('a floating IP attaches as it is made, can be moved, and outlives its port', async () => {
    const [first, second, description] = [await t.newPort(), await t.newPort(), unique('ip')];
    const ip = succeeded(await t.askForFloatingIp({ port_id: first.id, description })).floatingip;
    expect(ip).toMatchObject({ port_id: first.id, fixed_ip_address: first.fixed_ips[0].ip_address });
    expectNeutronError(
      await t.askForFloatingIp({ port_id: first.id, description }),
      409,
      'FloatingIPPortAlreadyAssociated',
    );
    for (const query of [
      `description=${description}`,
      `port_id=${first.id}`,
      `floating_ip_address=${ip.floating_ip_address}`,
    ]) {
      expect(idsOf((await t.neutron.get(`/floatingips?${query}`)).body.floatingips)).toEqual([ip.id]);
    }
    const path = `/floatingips/${ip.id}`;
    expect((await t.neutron.put(path, { floatingip: { port_id: second.id } })).body.floatingip.port_id).toBe(second.id);
    succeeded(await t.neutron.delete(`/ports/${second.id}`));
    expect((await t.neutron.get(path)).body.floatingip).toMatchObject({ port_id: null, fixed_ip_address: null });
    expect((await t.neutron.delete(path)).status).toBe(204);
  });

  test('a refused floating IP leaves nothing', async () => {
    const [unrouted, description] = [await t.newPort({ network_id: t.storage.id }), unique('ip')];
    const refusals: [object, number, string][] = [
      [{ port_id: unrouted.id }, 404, 'ExternalGatewayForFloatingIPNotFound'],
      [{ floating_ip_address: '198.18.0.77' }, 403, 'PolicyNotAuthorized'],
      [{ floating_network_id: t.machines.id }, 400, 'BadRequest'],
      [{ tags: ['a'] }, 400, 'HTTPBadRequest'],
    ];
    for (const [fields, status, type] of refusals) {
      expectNeutronError(await t.askForFloatingIp({ ...fields, description }), status, type);
    }
    expect((await t.neutron.get(`/floatingips?description=${description}`)).body.floatingips).toEqual([]);
  });
}
