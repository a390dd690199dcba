import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { Sessions } from '../../shared/openstack/cloud.ts';
import { type CatalogService, readCloudsYaml } from '../../shared/openstack/clouds-yaml.ts';
import { findEndpoint } from '../../shared/openstack/identity.ts';
import { noMeter } from '../../shared/platform/meter.ts';
import { CLOUD, type Loose, World } from '../support/world.ts';

const auth_url = `${CLOUD}/identity`;
const user = { auth_url, username: 'demo', password: 'lab-password', user_domain_name: 'Default' };
const scoped = { ...user, project_id: 'p' };
const credential = { auth_url, application_credential_id: 'c', application_credential_secret: 's' };
const fileOf = (entry: object) => stringify({ clouds: { c: entry } });
const read = (entry: object) => readCloudsYaml(fileOf(entry), 'c');

test.each([
  ['password', credential, 'application_credential'],
  ['application_credential', credential, 'application_credential'],
  ['v3applicationcredential', scoped, 'password'],
  ['v2password', scoped, 'password'],
  ['password', { auth_url, token: 't', project_id: 'p' }, 'token'],
  ['token', credential, 'application_credential'],
  ['password', { ...scoped, ...credential }, 'password'],
  ['v3token', { ...scoped, token: 't' }, 'token'],
])('auth_type %s with %j logs in by %s', (auth_type, auth, method) => {
  expect(read({ auth_type, auth }).auth).toMatchObject({ identity: { methods: [method] } });
});

test('keys match in any letter case', () => {
  const auth = Object.fromEntries(Object.entries(scoped).map(([key, value]) => [key.toUpperCase(), value]));
  expect(readCloudsYaml(stringify({ Clouds: { C: { Auth: auth, Verify: 'n' } } }), 'C')).toEqual(
    read({ auth: scoped, verify: false }),
  );
});

test.each(['/v3.0', '/v3/auth/tokens', '/v3//'])('auth_url may end in %s', (end) => {
  expect(read({ auth: { ...scoped, auth_url: auth_url + end } }).authUrl).toBe(`${auth_url}/v3`);
});

test('a trust is the scope, whatever project is named', () => {
  expect(read({ auth: { ...scoped, trust_id: 't' } }).auth.scope).toEqual({ 'OS-TRUST:trust': { id: 't' } });
});

test.each([
  [{ ...credential, trust_id: 't' }, 'auth.trust_id cannot be used with an application credential'],
  [{ ...user, system_scope: 'all' }, 'auth.system_scope asks for a token without a project'],
  [{ ...user, domain_name: 'Default' }, 'auth.domain_name asks for a token without a project'],
])('%j is refused by name', (auth, words) => {
  expect(() => read({ auth })).toThrow(words);
});

test("with no project, the user's default one is used, or its lack is named", async () => {
  const world = new World({ start: false });
  world.network.latencyMs = 0;
  const logIn = () =>
    new Sessions({ transport: world.network, clock: world.clock, meter: noMeter })
      .for({ cloudsYaml: fileOf({ auth: user }), cloudName: 'c' })
      .projectId();
  await expect(logIn()).rejects.toThrow('the user has no default project');
  world.cloud.setup.setDefaultProject('demo', 'demo');
  expect(await logIn()).toBe(world.cloud.projectId());
});

function endpoint(service: CatalogService, type: string, path: string, region_name?: string) {
  const endpoints = [{ interface: 'public', url: `https://c.test${path}`, region_id: 'r1', region: 'One' }];
  const token: Loose = { projectId: 'P', catalog: [{ type, endpoints }] };
  return findEndpoint(token, read({ auth: scoped, region_name }), service)?.replace('https://c.test', '');
}

test.each<[CatalogService, string, string, string]>([
  ['Nova', 'compute', '/v2/P', '/v2.1/P'],
  ['Nova', 'compute', '/compute/v2/%(tenant_id)s/', '/compute/v2.1/P'],
  ['Nova', 'compute', '/v2', '/v2.1'],
  ['Nova', 'compute', '/v1.1/P', '/v2.1/P'],
  ['Nova', 'compute', '/v2.1/P', '/v2.1/P'],
  ['Nova', 'compute', '/v2.1/alias', '/v2.1/alias'],
  ['Nova', 'compute', '', '/v2.1'],
  ['Cinder', 'volume', '/v1/P', '/v3/P'],
  ['Cinder', 'volumev2', '/v2/P', '/v3/P'],
  ['Cinder', 'block-store', '/volume', '/volume/v3/P'],
  ['Cinder', 'block-storage', '/v3', '/v3'],
  ['Glance', 'image', '/v1', '/v2'],
  ['Glance', 'image', '/v2.0/', '/v2'],
  ['Neutron', 'network', '/v2', '/v2.0'],
  ['Neutron', 'network', '/v1/network', '/v1/network/v2.0'],
  ['Octavia', 'load-balancer', '/v2.0', '/v2'],
])('%s, listed as %s at "%s", is called at %s', (service, type, listed, called) => {
  expect(endpoint(service, type, listed)).toBe(called);
});

test("a region is known by the catalog's id or name", () => {
  expect(['r1', 'One', 'two'].map((region) => endpoint('Nova', 'compute', '', region))).toEqual([
    '/v2.1',
    '/v2.1',
    undefined,
  ]);
});
