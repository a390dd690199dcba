import { expect, test } from 'vitest';
import { authOf, endpoint, type Json, microversion } from './session.ts';
import { expectFault, expectNeutronError, idsOf, MISSING, type Tenant } from './tenant.ts';

const UNAUTHORIZED = {
  status: 401,
  body: { error: { code: 401, title: 'Unauthorized', message: 'The request you have made requires authentication.' } },
};

const NEWEST_MICROVERSION = { zed: '2.93', '2025.1': '2.100' };

export function discoveryCases(t: Tenant) {
  const logIn = (method: string, proof: object, project?: object) =>
    t.keystone.post('/auth/tokens', {
      auth: { identity: { methods: [method], [method]: proof }, scope: project && { project } },
    });

  test('a password works with ids as with names, and every mistake gets the same 401', async () => {
    const { password } = authOf(t.cloud.cloudsYaml, 'openstack');
    const { id, name } = t.token.user;
    const project = { id: t.projectId };
    const domain = { id: 'default' };
    for (const user of [{ id }, { name, domain }]) {
      const login = await logIn('password', { user: { ...user, password } }, project);
      expect(login).toMatchObject({ status: 201, body: { token: { project } } });
    }
    expect(await logIn('password', { user: { id, password: 'wrong' } }, project)).toMatchObject(UNAUTHORIZED);
    expect(await logIn('password', { user: { name: 'nobody', domain, password } }, project)).toMatchObject(
      UNAUTHORIZED,
    );
    for (const other of ['nowhere', authOf(t.cloud.strangersCloudsYaml, 'openstack').project_name]) {
      expect(await logIn('password', { user: { id, password } }, { name: other, domain })).toMatchObject(UNAUTHORIZED);
    }
    expect((await logIn('password', { user: { name, password } }, project)).status).toBe(400);
  });

  test('an application credential brings its own scope, and a missing one is a 404', async () => {
    const auth = authOf(t.cloud.cloudsYaml, 'appcred');
    const [id, secret] = [auth.application_credential_id, auth.application_credential_secret];
    const project = { id: t.projectId };
    for (const named of [{ id }, { name: 'lab', user: { id: t.token.user.id } }]) {
      const login = await logIn('application_credential', { ...named, secret });
      expect(login).toMatchObject({ status: 201, body: { token: { project } } });
    }
    expect((await logIn('application_credential', { id, secret }, project)).status).toBe(401);
    expect(await logIn('application_credential', { id, secret: 'wrong' })).toMatchObject(UNAUTHORIZED);
    expect(await logIn('application_credential', { id: 'gone', secret })).toMatchObject({
      status: 404,
      body: { error: { message: 'Could not find Application Credential: gone.' } },
    });
  });

  test('a token buys another that expires no later', async () => {
    await t.cloud.pass(1100);
    const { body } = await logIn('token', { id: t.tokenId }, { id: t.projectId });
    expect(body.token.expires_at).toBe(t.token.expires_at);
    expect((await logIn('token', { id: 'nonsense' }, { id: t.projectId })).status).toBe(404);
  });

  test('every service refuses an unknown token', async () => {
    const headers = { 'x-auth-token': 'nonsense' };
    expect(await t.nova.get('/servers', headers)).toMatchObject(UNAUTHORIZED);
    expect(await t.neutron.get('/ports', headers)).toMatchObject(UNAUTHORIZED);
    expect(await t.cinder.get('/volumes', headers)).toMatchObject(UNAUTHORIZED);
    expect((await t.glance.get('/images', headers)).status).toBe(401);
  });

  test('the catalog has a region and two interfaces', () => {
    const { endpoints } = t.token.catalog.find((entry: Json) => entry.type === 'compute');
    const places = endpoints.map((entry: Json) => `${entry.region_id} ${entry.interface}`);
    expect(places.sort()).toEqual(['RegionOne internal', 'RegionOne public']);
  });

  test('version documents need no token', async () => {
    const read = (url: string) => endpoint(t.cloud.transport, url).get('');
    const root = (url: string) => read(url.replace(/\/v\d.*$/, '/'));
    expect((await read(t.keystone.url)).body.version.id).toMatch(/^v3\./);
    expect((await read(t.nova.url)).body.version).toMatchObject({
      min_version: '2.1',
      version: NEWEST_MICROVERSION[t.cloud.release],
    });
    expect((await t.nova.get(`/${t.projectId}`)).status).toBe(404);
    expect((await t.nova.get(`/${t.projectId}/flavors`)).status).toBe(200);
    const roots = await Promise.all([t.keystone, t.nova, t.neutron, t.glance, t.cinder].map(({ url }) => root(url)));
    expect(roots.map(({ status }) => status)).toEqual([300, 200, 200, 300, 300]);
  });

  test('a microversion is for Nova alone, and within its range', async () => {
    expectFault(
      await t.nova.get('/flavors', microversion('2.200')),
      406,
      `Minimum is 2.1 and maximum is ${NEWEST_MICROVERSION[t.cloud.release]}.`,
    );
    expect((await t.cinder.get('/volumes', microversion('2.67'))).status).toBe(400);
  });

  test('answers carry the time and a request id', async () => {
    for (const { headers } of [await t.nova.get('/flavors'), await t.neutron.get(`/ports/${MISSING}`)]) {
      expect(Date.parse(headers.date!)).toBeGreaterThanOrEqual(Date.parse(t.token.issued_at));
      expect(headers['x-openstack-request-id']).toMatch(/^req-/);
    }
  });

  test("a missing resource is named in its service's own form", async () => {
    expectFault(await t.nova.get(`/servers/${MISSING}`), 404, `Instance ${MISSING} could not be found.`);
    expectFault(await t.nova.delete(`/servers/${MISSING}`), 404, `Instance ${MISSING} could not be found.`);
    expectFault(await t.cinder.get(`/volumes/${MISSING}`), 404, `Volume ${MISSING} could not be found.`);
    expectNeutronError(await t.neutron.delete(`/ports/${MISSING}`), 404, 'PortNotFound');
    expectNeutronError(await t.neutron.delete(`/trunks/${MISSING}`), 404, 'TrunkNotFound');
    expectNeutronError(await t.neutron.delete(`/floatingips/${MISSING}`), 404, 'FloatingIPNotFound');
    expectNeutronError(await t.neutron.get('/nothing'), 404, 'HTTPNotFound');
  });

  test("a wrong URL and Glance's errors come in the form that Accept asks for", async () => {
    const cases = [
      [t.nova, '/no/such/thing', 'The resource could not be found.'],
      [t.cinder, '/no/such/thing', 'The resource could not be found.'],
      [t.glance, `/images/${MISSING}`, `No image found with ID ${MISSING}`],
    ] as const;
    for (const [service, path, text] of cases) {
      expect(await service.get(path)).toMatchObject({ status: 404, body: `404 Not Found\n\n${text}\n\n   ` });
      expect((await service.get(path, { accept: '*/*' })).body).toMatch(new RegExp(`^<html>.*${text}`, 's'));
      const { body } = await service.get(path, { accept: 'application/json' });
      expect(body).toEqual({ code: '404 Not Found', title: 'Not Found', message: expect.stringContaining(text) });
    }
  });

  test('flavors, key pairs, zones and images can be looked up', async () => {
    expect((await t.nova.get(`/flavors/${t.flavorId}`)).body.flavor).toMatchObject({ vcpus: 1, ram: 2048, disk: 20 });
    expectFault(await t.nova.get('/flavors/m1.small'), 404, 'Flavor m1.small could not be found.');
    expect((await t.nova.get('/os-keypairs/ops')).body.keypair.name).toBe('ops');
    expectFault(await t.nova.get('/os-keypairs/none'), 404, 'Keypair none not found for user');
    for (const service of [t.nova, t.cinder]) {
      const zones = (await service.get('/os-availability-zone')).body.availabilityZoneInfo;
      expect(zones).toMatchObject([{ zoneName: 'nova', zoneState: { available: true } }]);
    }
    expect((await t.glance.get(`/images/${t.imageId}`)).body).toMatchObject({ name: 'rhcos', status: 'active' });
    expect((await t.glance.get('/images?name=rhco')).body.images).toEqual([]);
    expect((await t.glance.get('/images?tag=none')).body.images).toEqual([]);
    expect((await t.glance.get('/images?name=rhcos&limit=1')).body.next).toMatch(/^\/v2\/images\?.*marker=/);
  });

  test('networks, subnets and security groups can be filtered', async () => {
    const subnets = async (query: string) => (await t.neutron.get(`/subnets?${query}`)).body.subnets;
    expect(idsOf(await subnets('cidr=10.0.0.0/16&ip_version=4&gateway_ip=10.0.0.1'))).toEqual(t.machines.subnets);
    expect(await subnets(`network_id=${t.storage.id}&fields=name`)).toEqual([{ name: 'storage-subnet' }]);
    const showsExternal = (await t.neutron.get('/extensions/subnet-external-network')).status === 200;
    expect(await subnets(`network_id=${t.external.id}`)).toHaveLength(showsExternal ? 1 : 0);
    expect(await subnets('ip_version=6')).toEqual([]);
    expect(idsOf((await t.neutron.get('/networks?router:external=true')).body.networks)).toEqual([t.external.id]);
    const groups = await t.neutron.get(`/security-groups?name=workers&project_id=${t.projectId}`);
    expect(groups.body.security_groups).toHaveLength(1);
    const aliases = (await t.neutron.get('/extensions')).body.extensions.map((entry: Json) => entry.alias);
    expect(aliases).toEqual(expect.arrayContaining(['trunk', 'standard-attr-tag', 'revision-if-match']));
  });
}
