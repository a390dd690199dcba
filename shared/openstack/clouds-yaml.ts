import { visit } from 'yaml';
import * as z from 'zod';
import { UserError } from '../platform/user-error.ts';
import { GARBLED, NOT_TEXT, NOT_UNICODE } from '../text/decode.ts';
import { isObject, type Json } from '../text/json.ts';
import { quoted } from '../text/plain.ts';
import { firstIssue } from '../text/schema-errors.ts';
import { MAX_YAML_ALIASES, readYaml, YamlError } from '../text/yaml.ts';

export const MAX_CLOUDS_YAML_BYTES = 256 * 1024;

export const SERVICE_TYPES = {
  Nova: ['compute'],
  Neutron: ['network'],
  Glance: ['image'],
  Cinder: ['block-storage', 'volumev3', 'volume', 'volumev2', 'block-store'],
  Octavia: ['load-balancer'],
} as const;
export type CatalogService = keyof typeof SERVICE_TYPES;

export interface EndpointChoice {
  override?: string;
  interface: string;
  region?: string;
}

export interface Credentials {
  /** Keystone's v3 root. */
  authUrl: string;
  /** The `auth` object of a token request. */
  auth: Json;
  /** Must never appear in a message. */
  secrets: string[];
  region?: string;
  endpoints: Record<CatalogService, EndpointChoice>;
  insecure: boolean;
}

const AUTH_KEYS = [
  ...[
    'auth_url',
    'username',
    'user_name',
    'user_id',
    'password',
    'token',
    'default_domain',
    'trust_id',
    'system_scope',
  ],
  ...['project', 'tenant', 'domain', 'user_domain', 'project_domain', 'default_domain'].flatMap((key) => [
    `${key}_id`,
    `${key}_name`,
  ]),
  ...['id', 'name', 'secret'].map((key) => `application_credential_${key}`),
];
const Auth = z.object(Object.fromEntries(AUTH_KEYS.map((key) => [key, z.string().optional()])));
type Auth = z.infer<typeof Auth>;

/** Reads one entry. File paths and profiles in it are never opened: its author is not trusted with our disk. */
export function readCloudsYaml(text: string, cloudName: string, region?: string): Credentials {
  if (Buffer.byteLength(text) > MAX_CLOUDS_YAML_BYTES)
    throw new UserError(`larger than ${MAX_CLOUDS_YAML_BYTES / 1024} KiB`);
  const file = readAsTyped(text);
  const clouds = settings(file).clouds;
  if (!isObject(clouds)) throw new UserError('it has no "clouds" section');
  const named = Object.hasOwn(clouds, cloudName) ? clouds[cloudName] : undefined;
  if (!isObject(named))
    throw new UserError(`it has no cloud ${quoted(cloudName)}, only ${quoted(Object.keys(clouds))}`);

  const entry = inRegion(settings(named), region);
  const setting = (...keys: string[]): string | undefined =>
    keys.map((key) => entry[key]).find((value) => typeof value === 'string');
  const parsed = Auth.safeParse({ ...entry, ...settings(entry.auth) });
  if (!parsed.success) throw new UserError(`auth.${firstIssue(parsed.error)}`);
  const auth = parsed.data;
  if (!auth.auth_url && setting('profile', 'cloud'))
    throw new UserError('profiles are not looked up: set auth.auth_url');

  const choice = (service: CatalogService): EndpointChoice => {
    const own = (suffix: string): string[] =>
      SERVICE_TYPES[service].map((type) => `${type.replace('-', '_')}_${suffix}`);
    const chosen = setting(...own('endpoint_type'), ...own('interface'), 'endpoint_type', 'interface') ?? 'public';
    return {
      override: setting(...own('endpoint_override'), ...own('endpoint')),
      interface: chosen.toLowerCase().replace(/url$/, ''),
      region: setting(...own('region_name'), 'region_name'),
    };
  };
  return {
    authUrl: identityRoot(auth.auth_url),
    auth: tokenRequest(setting('auth_type'), auth),
    secrets: [auth.password, auth.token, auth.application_credential_secret].filter((secret) => secret !== undefined),
    region: setting('region_name'),
    endpoints: {
      Nova: choice('Nova'),
      Neutron: choice('Neutron'),
      Glance: choice('Glance'),
      Cinder: choice('Cinder'),
      Octavia: choice('Octavia'),
    },
    insecure:
      /^(false|no?|off)$/i.test(setting('verify') ?? '') || /^(true|y|yes|on)$/i.test(setting('insecure') ?? ''),
  };
}

/** Every value stays text, so that `007` is still the password. Only a null without quotes is no value. */
export function readAsTyped(text: string): unknown {
  if (text.includes('\0')) throw new UserError(NOT_TEXT);
  const [yaml] = readYaml(text, { scalarsAsText: true });
  if (!yaml) return undefined;
  const { document } = yaml;
  visit(document, {
    Scalar: (role, node) => {
      // A garbled password would be tried until the account is locked. A garbled comment does no harm.
      if (node.source?.includes(GARBLED)) throw new YamlError(NOT_UNICODE, yaml.position(node.range?.[0] ?? 0));
      if (role !== 'key' && node.type === 'PLAIN' && /^(~|null|Null|NULL)$/.test(node.source ?? '')) node.value = null;
    },
  });
  return document.toJS({ maxAliasCount: MAX_YAML_ALIASES });
}

/** Keys may use any letter case and `-` for `_`, and an empty value is no value. */
export function settings(section: unknown): Json {
  const entries = Object.entries(isObject(section) ? section : {});
  const set = entries.filter(([, value]) => value !== null && value !== '');
  return Object.fromEntries(set.map(([key, value]) => [key.toLowerCase().replaceAll('-', '_'), value]));
}

export function inRegion(entry: Json, wanted: string | undefined): Json {
  const regions = (Array.isArray(entry.regions) ? entry.regions : []).map((region: unknown) =>
    isObject(region) ? settings(region) : { name: region },
  );
  const name = wanted ?? entry.region_name ?? regions[0]?.name;
  const values = settings(regions.find((region) => region.name === name)?.values);
  return { ...entry, ...values, auth: { ...settings(entry.auth), ...settings(values.auth) }, region_name: name };
}

function identityRoot(authUrl: string | undefined): string {
  if (!authUrl) throw new UserError('auth.auth_url is missing');
  const url = URL.canParse(authUrl) ? new URL(authUrl) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) throw new UserError('auth.auth_url is not an http or https URL');
  const path = url.pathname.replace(/\/+$/, '');
  if (/\/v2(\.0)?$/.test(path)) throw new UserError('auth.auth_url is for Keystone v2, and only v3 is supported');
  return `${url.origin}${path.replace(/\/v3(\.\d+)?(\/auth\/tokens)?$/, '')}/v3`;
}

/** Ways to log in that are not Keystone's own. Their password may be another system's, and is not sent to Keystone. */
const OTHER_LOGINS = /oidc|oauth|saml|adfs|kerb|totp|multifactor|tokenless/i;

/** The stock controller goes by the keys, so `auth_type` only chooses among the secrets that are there. */
function methodOf(declared: string | undefined, auth: Auth): string {
  const secrets = {
    applicationcredential: auth.application_credential_secret,
    password: auth.password,
    token: auth.token,
  };
  const named = declared?.toLowerCase().replace(/^v[23]|[_-]/g, '');
  const possible = Object.entries(secrets).flatMap(([method, secret]) => (secret ? [method] : []));
  if (named && (possible.includes(named) || OTHER_LOGINS.test(named))) return named;
  return possible[0] ?? named ?? 'password';
}

function tokenRequest(declared: string | undefined, auth: Auth): Json {
  const required = (key: string): string => {
    if (!auth[key]) throw new UserError(`auth.${key} is missing`);
    return auth[key];
  };
  const domain = (of: 'user' | 'project'): Json => {
    for (const prefix of [`${of}_domain`, 'domain', 'default_domain']) {
      if (auth[`${prefix}_id`]) return { id: auth[`${prefix}_id`] };
      if (auth[`${prefix}_name`]) return { name: auth[`${prefix}_name`] };
    }
    if (auth.default_domain) return { id: auth.default_domain };
    throw new UserError(`auth.${of}_domain_name is missing (it is usually "Default")`);
  };
  const user = (): Json =>
    auth.user_id ? { id: auth.user_id } : { name: auth.user_name ?? required('username'), domain: domain('user') };
  const scope = (): Json | undefined => {
    if (auth.trust_id) return { 'OS-TRUST:trust': { id: auth.trust_id } };
    const [id, name] = [auth.project_id ?? auth.tenant_id, auth.tenant_name ?? auth.project_name];
    if (id ?? name) return { project: id ? { id } : { name, domain: domain('project') } };
    const wider = ['system_scope', 'domain_id', 'domain_name'].find((key) => auth[key]);
    if (wider) throw new UserError(`auth.${wider} asks for a token without a project: set auth.project_name`);
    // Keystone then chooses the user's default project.
    return undefined;
  };

  switch (methodOf(declared, auth)) {
    case 'password':
      return {
        identity: { methods: ['password'], password: { user: { ...user(), password: required('password') } } },
        scope: scope(),
      };
    case 'token':
      return { identity: { methods: ['token'], token: { id: required('token') } }, scope: scope() };
    case 'applicationcredential': {
      if (auth.trust_id) throw new UserError('auth.trust_id cannot be used with an application credential');
      const { application_credential_id: id, application_credential_name: name } = auth;
      const which = id || !name ? { id: required('application_credential_id') } : { name, user: user() };
      const credential = { ...which, secret: required('application_credential_secret') };
      return { identity: { methods: ['application_credential'], application_credential: credential } };
    }
    default:
      throw new UserError(
        `auth_type ${quoted(declared)} is not supported: use password, v3applicationcredential or token`,
      );
  }
}
