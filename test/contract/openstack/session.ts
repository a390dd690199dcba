import { parse } from 'yaml';
import type { HttpRequest, Transport } from '../../../shared/platform/transport.ts';

// Tests check the shape of an answer themselves.
// eslint-disable-next-line @typescript-eslint/no-explicit-any
export type Json = any;

export interface Answer {
  status: number;
  headers: Record<string, string>;
  /** Parsed if it is JSON, and otherwise the text. */
  body: Json;
}

type Headers = Record<string, string>;

export type Session = Awaited<ReturnType<typeof signIn>>;

export function microversion(version: string) {
  return { 'openstack-api-version': `compute ${version}` };
}

export function succeeded({ status, body }: Answer): Json {
  if (status >= 300) throw new Error(`HTTP ${status}: ${JSON.stringify(body)}`);
  return body;
}

/** Raw HTTP below one URL. */
export function endpoint(transport: Transport, url: string, common: Headers = {}) {
  async function send(method: HttpRequest['method'], path: string, body: unknown, headers?: Headers): Promise<Answer> {
    const response = await transport.send({
      method,
      url: url + path,
      headers: { ...(body !== undefined && { 'content-type': 'application/json' }), ...common, ...headers },
      body: JSON.stringify(body),
      timeoutMs: 120_000,
    });
    const isJson = response.body !== '' && response.headers['content-type']?.includes('json');
    return { ...response, body: isJson ? JSON.parse(response.body) : response.body };
  }
  return {
    url,
    get: (path: string, headers?: Headers) => send('GET', path, undefined, headers),
    delete: (path: string, headers?: Headers) => send('DELETE', path, undefined, headers),
    post: (path: string, body: unknown, headers?: Headers) => send('POST', path, body, headers),
    put: (path: string, body: unknown, headers?: Headers) => send('PUT', path, body, headers),
  };
}

export function authOf(cloudsYaml: string, cloud: string): Json {
  return parse(cloudsYaml).clouds[cloud].auth;
}

export async function signIn(transport: Transport, cloudsYaml: string, cloud = 'openstack') {
  const auth = authOf(cloudsYaml, cloud);
  const keystone = endpoint(transport, auth.auth_url);
  const user = { name: auth.username, domain: { name: auth.user_domain_name }, password: auth.password };
  const project = { name: auth.project_name, domain: { name: auth.project_domain_name } };
  const login = await keystone.post('/auth/tokens', {
    auth: { identity: { methods: ['password'], password: { user } }, scope: { project } },
  });
  const { token } = succeeded(login);
  const tokenId = login.headers['x-subject-token']!;
  const service = (type: string, suffix = '', headers: Headers = {}) => {
    const { endpoints } = token.catalog.find((entry: Json) => entry.type === type);
    const { url } = endpoints.find((entry: Json) => entry.interface === 'public');
    return endpoint(transport, url + suffix, { 'x-auth-token': tokenId, ...headers });
  };
  return {
    token,
    tokenId,
    projectId: token.project.id as string,
    keystone,
    nova: service('compute', '', microversion('2.67')),
    neutron: service('network', '/v2.0'),
    glance: service('image', '/v2'),
    cinder: service('volumev3'),
    octavia: service('load-balancer', '/v2/lbaas'),
    placement: service('placement'),
  };
}
