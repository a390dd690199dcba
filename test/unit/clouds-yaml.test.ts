import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { cloudOf, Sessions } from '../../shared/openstack/cloud.ts';
import { readCloudsYaml } from '../../shared/openstack/clouds-yaml.ts';
import { noMeter } from '../../shared/platform/meter.ts';
import { decodeText } from '../../shared/text/decode.ts';
import { CLOUD, type Loose, World } from '../support/world.ts';

const SAMPLES = join(import.meta.dirname, '../../../shared/upstream/samples');
const auth_url = `${CLOUD}/identity`;
const user = { auth_url, username: 'demo', password: 'lab-password' };
const auth = { ...user, project_name: 'demo', user_domain_name: 'Default', project_domain_name: 'Default' };

const fileOf = (entry: object) => stringify({ clouds: { c: entry } });
const read = (entry: object) => readCloudsYaml(fileOf(entry), 'c');
const passwordIn = (text: string) => (readCloudsYaml(text, 'c').auth as Loose).identity.password.user.password;

function setUp() {
  const world = new World({ start: false });
  world.network.latencyMs = 0;
  const sessions = new Sessions({ transport: world.network, clock: world.clock, meter: noMeter });
  const open = (entry: object) => cloudOf(sessions.for({ cloudsYaml: fileOf(entry), cloudName: 'c' }));
  return { world, open };
}

type Ids = { project_id: string; user_id: string; credential: string; token: string };
const secret = { application_credential_secret: 'lab-password' };

test.each<[string, (ids: Ids) => object]>([
  ['a password', () => ({ auth })],
  ['v3password, and /v3/', () => ({ auth_type: 'v3password', auth: { ...auth, auth_url: `${auth_url}/v3/` } })],
  ['ids', ({ user_id, project_id }) => ({ auth: { auth_url, password: user.password, user_id, project_id } })],
  [
    'domain ids',
    () => ({ auth: { ...user, project_name: 'demo', user_domain_id: 'default', project_domain_id: 'default' } }),
  ],
  ['one domain for both', () => ({ auth: { ...user, project_name: 'demo', domain_name: 'Default' } })],
  ['default_domain', () => ({ default_domain: 'default', auth: { ...user, project_name: 'demo' } })],
  [
    'old names',
    () => ({
      auth: { auth_url, password: user.password, user_name: 'demo', tenant_name: 'demo', domain_id: 'default' },
    }),
  ],
  [
    'hyphens',
    () => ({ auth: Object.fromEntries(Object.entries(auth).map(([key, value]) => [key.replaceAll('_', '-'), value])) }),
  ],
  ['keys outside auth', () => auth],
  [
    'unset and unknown keys',
    () => ({ auth: { ...auth, project_id: null, user_id: '', more: 'x' }, regions: null, other: [1] }),
  ],
  [
    'files and a profile, which are not opened',
    () => ({ auth, cacert: '/absent', cert: '/absent', key: '/absent', profile: 'x' }),
  ],
  ['a token', ({ token, project_id }) => ({ auth_type: 'v3token', auth: { auth_url, token, project_id } })],
  [
    'an application credential and a scope',
    ({ credential }) => ({
      auth_type: 'v3applicationcredential',
      auth: { ...auth, ...secret, application_credential_id: credential },
    }),
  ],
  [
    'an application credential and no type',
    ({ credential }) => ({ auth: { auth_url, ...secret, application_credential_id: credential } }),
  ],
  [
    'an application credential by name',
    () => ({
      auth: {
        auth_url,
        ...secret,
        application_credential_name: 'second',
        username: 'demo',
        user_domain_name: 'Default',
      },
    }),
  ],
])('an entry with %s logs in', async (_what, entry) => {
  const { world, open } = setUp();
  const body = JSON.stringify({ auth: read({ auth }).auth });
  const login = world.cloud.handle({
    method: 'POST',
    url: `${auth_url}/v3/auth/tokens`,
    headers: {},
    body,
    timeoutMs: 1,
  });
  const project_id = world.cloud.projectId();
  const credential = world.cloud.setup.addApplicationCredential('second');
  const ids = {
    project_id,
    credential,
    user_id: JSON.parse(login.body).token.user.id,
    token: login.headers['x-subject-token']!,
  };

  const { session, compute } = open(entry(ids));
  expect(await session.projectId()).toBe(project_id);
  expect(await compute.flavors()).toHaveLength(2);
});

test.each([
  [{ auth: { ...auth, auth_url: undefined } }, 'auth.auth_url is missing'],
  [{ auth: { ...auth, auth_url: 'keystone:5000' } }, 'not an http or https URL'],
  [{ auth: { ...auth, auth_url: `${auth_url}/v2.0` } }, 'Keystone v2'],
  [{ auth: { ...auth, password: undefined } }, 'auth.password is missing'],
  [{ auth: { ...auth, project_domain_name: undefined } }, 'auth.project_domain_name is missing'],
  [{ auth: { ...user, project_name: 'demo' } }, 'auth.user_domain_name is missing'],
  [{ auth: { ...auth, password: ['lab-password'] } }, 'auth.password'],
  [{ auth_type: 'v3oidcpassword', auth }, '"v3oidcpassword" is not supported'],
  [{ profile: 'vendor', auth: { ...auth, auth_url: undefined } }, 'profiles are not looked up'],
])('%j is refused by name', (entry, words) => {
  expect(() => read(entry)).toThrow(words);
  expect(() => read(entry)).not.toThrow('lab-password');
});

test('a wrong cloud name lists the right ones', () => {
  expect(() => readCloudsYaml(fileOf({ auth }), 'constructor')).toThrow('no cloud "constructor", only ["c"]');
});

test('the first of `regions` is the default, and its values override', () => {
  const regions = [{ name: 'one', values: { interface: 'internal', auth: { auth_url: 'https://one.test' } } }, 'two'];
  expect(read({ auth, regions })).toMatchObject({
    region: 'one',
    authUrl: 'https://one.test/v3',
    endpoints: { Nova: { interface: 'internal' } },
  });
  expect(read({ auth, regions, region_name: 'two' })).toMatchObject({
    region: 'two',
    authUrl: `${auth_url}/v3`,
    endpoints: { Nova: { interface: 'public' } },
  });
});

test('endpoint_type wins over interface, and a service may have settings of its own', () => {
  const own = {
    network_interface: 'Admin',
    image_region_name: 'two',
    volumev3_endpoint_override: 'https://a.test',
    compute_endpoint: 'https://b.test',
  };
  expect(
    read({ auth, region_name: 'one', interface: 'public', endpoint_type: 'internalURL', ...own }).endpoints,
  ).toMatchObject({
    Nova: { interface: 'internal', region: 'one', override: 'https://b.test' },
    Neutron: { interface: 'admin' },
    Glance: { region: 'two' },
    Cinder: { override: 'https://a.test' },
  });
});

test.each([
  [{}, 'set region_name'],
  [{ region_name: 'three' }, 'no "public" endpoint for Nova in region "three"'],
  [{ region_name: 'two', interface: 'admin' }, 'no "admin" endpoint'],
])('in a cloud of two regions, %j names what is wrong', async (settings, words) => {
  const { world, open } = setUp();
  world.cloud.settings.regions = ['one', 'two'];
  await expect(open({ auth, ...settings }).compute.flavors()).rejects.toThrow(words);
  expect(await open({ auth, region_name: 'two', interface: 'internal' }).compute.flavors()).toHaveLength(2);
});

test.each([
  [{}, false],
  [{ verify: true }, false],
  [{ verify: '/etc/ca.pem' }, false],
  [{ insecure: false }, false],
  [{ verify: false, cacert: '/etc/ca.pem' }, true],
  [{ verify: 'False' }, true],
  [{ insecure: true }, true],
])('%j turns verification off: %s', (settings, insecure) => {
  expect(read({ auth, ...settings }).insecure).toBe(insecure);
});

test.each(['007', '1e5', '0x1F', 'no', '12:30', '"null"', "'~'", '"a#b: c"'])(
  'the password %s stays as it was typed',
  (typed) => {
    expect(passwordIn(fileOf({ auth }).replace('lab-password', typed))).toBe(typed.replace(/^["']|["']$/g, ''));
  },
);

test.each(['', '~', 'null', 'NULL'])('a password of %j without quotes is no password', (typed) => {
  expect(() => passwordIn(fileOf({ auth }).replace('lab-password', typed))).toThrow('auth.password is missing');
});

test('JSON, anchors, and files as Windows saves them', () => {
  const text = fileOf({ auth });
  const merged = `base: &base\n  auth: ${JSON.stringify(auth)}\nclouds:\n  c:\n    <<: *base\n`;
  const windows = `\ufeff${text.replaceAll('\n', '\r\n')}`;
  const decoded = [Buffer.from(windows), Buffer.from(windows, 'utf16le')].map(decodeText);
  for (const form of [JSON.stringify(parse(text), null, '\t'), merged, ...decoded])
    expect(passwordIn(form)).toBe('lab-password');
});

describe.skipIf(!existsSync(SAMPLES))('published samples', () => {
  test('each entry is read, or refused for a named reason', () => {
    const refused = ['clouds-gophercloud.yaml', 'clouds-mapo.yaml'].flatMap((file) => {
      const text = readFileSync(join(SAMPLES, file), 'utf8');
      return Object.keys(parse(text).clouds).flatMap((name) => {
        try {
          readCloudsYaml(text, name);
          return [];
        } catch (error) {
          return `${name}: ${/Keystone v2|profiles|user_domain_name/.exec(String(error))?.[0] ?? error}`;
        }
      });
    });
    expect(refused).toEqual([
      ...['alberta', 'yukon'].map((name) => `${name}: Keystone v2`),
      ...['chicago', 'chicago_legacy', 'chicago_useprofile'].map((name) => `${name}: profiles`),
      ...['philadelphia', 'philadelphia_complex', 'disconnected_clouds'].map((name) => `${name}: user_domain_name`),
    ]);
  });
});
