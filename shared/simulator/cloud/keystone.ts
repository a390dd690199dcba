import { z } from 'zod';
import type { HttpResponse } from '../../platform/transport.ts';
import { type Call, html, json, keystoneError, Refusal, type SignedCall, wrongUrl } from './http.ts';
import type { Project, Token, User } from './model.ts';
import type { Service } from './settings.ts';
import type { CloudState } from './state.ts';
import type { Table } from './table.ts';

const DOMAIN = { id: 'default', name: 'Default' };

const Named = z.object({ id: z.string().optional(), name: z.string().optional() });
const InDomain = Named.extend({ domain: Named.optional() });
const Login = z.object({
  auth: z.object({
    identity: z.object({
      methods: z.array(z.string()).min(1),
      password: z.object({ user: InDomain.extend({ password: z.string() }) }).optional(),
      token: z.object({ id: z.string() }).optional(),
      application_credential: Named.extend({ secret: z.string(), user: InDomain.optional() }).optional(),
    }),
    scope: z.object({ project: InDomain.optional() }).optional(),
  }),
});
type Auth = z.infer<typeof Login>['auth'];
type Identity = Pick<Token, 'user' | 'project' | 'credential'> & { expiresAt?: number };

export function keystone(call: Call): HttpResponse {
  const version = {
    id: 'v3.14',
    status: 'stable',
    links: [{ rel: 'self', href: `${call.cloud.origin}/identity/v3/` }],
  };
  switch (`${call.method} ${call.path}`) {
    case 'GET ':
      return json(300, { versions: { values: [version] } });
    case 'GET /v3':
      return json(200, { version });
    case 'POST /v3/auth/tokens':
      return logIn(call);
    default:
      return wrongUrl(call);
  }
}

/** The token check in front of every other service. */
export function signed(call: Call): SignedCall {
  const { cloud } = call;
  const token = cloud.tokens.get(call.headers['x-auth-token'] ?? '');
  if (!token || token.cachedUntil <= cloud.now) {
    if (cloud.down.has('keystone') && call.headers['x-auth-token']) {
      throw new Refusal(html(503, 'The Keystone service is temporarily unavailable.'));
    }
    if (!token || token.revoked) throw unauthorized();
    token.cachedUntil = cloud.now + cloud.timings.tokenCache;
  }
  if (token.expiresAt <= cloud.now || !token.project) throw unauthorized();
  return { ...call, user: token.user, project: token.project };
}

function unauthorized(): Refusal {
  return keystoneError(401, 'The request you have made requires authentication.');
}

function missing(attribute: string, target: string): Refusal {
  return keystoneError(
    400,
    `Expecting to find ${attribute} in ${target}. The server could not comply with the request since it is either malformed or otherwise incorrect. The client is assumed to be in error.`,
  );
}

function logIn({ cloud, body }: Call): HttpResponse {
  const auth = Login.safeParse(body).data?.auth;
  if (!auth) throw keystoneError(400, 'Invalid input for field auth.');
  const identity = identify(cloud, auth);
  const token: Token = {
    ...identity,
    project: identity.project ?? scopeOf(cloud, identity.user, auth),
    expiresAt: identity.expiresAt ?? cloud.now + cloud.timings.tokenLife,
    cachedUntil: -Infinity,
    revoked: false,
  };
  const id = `gAAAAA${cloud.random.hex(32)}`;
  cloud.tokens.set(id, token);
  const { user, project } = token;
  const response = json(201, {
    token: {
      methods: auth.identity.methods,
      user: { id: user.id, name: user.name, domain: DOMAIN },
      issued_at: inMicroseconds(cloud.cloudTime),
      expires_at: inMicroseconds(token.expiresAt + cloud.settings.clockSkewMs),
      ...(project && {
        project: { id: project.id, name: project.name, domain: DOMAIN },
        roles: [{ id: 'member', name: 'member' }],
        catalog: catalogFor(cloud, project),
      }),
    },
  });
  response.headers['x-subject-token'] = id;
  return response;
}

function inMicroseconds(ms: number): string {
  return new Date(ms).toISOString().replace(/\d+Z$/, '000000Z');
}

function identify(cloud: CloudState, { identity, scope }: Auth): Identity {
  switch (identity.methods[0]) {
    case 'password': {
      if (!identity.password) throw missing('password', 'identity');
      const user = find(cloud.users, identity.password.user, 'user');
      if (user.password !== identity.password.user.password) throw unauthorized();
      return { user };
    }
    case 'token': {
      if (!identity.token) throw missing('token', 'identity');
      const token = cloud.tokens.get(identity.token.id);
      if (!token || token.revoked || token.expiresAt <= cloud.now) {
        throw keystoneError(404, 'Could not recognize Fernet token');
      }
      return { user: token.user, expiresAt: token.expiresAt };
    }
    case 'application_credential': {
      const given = identity.application_credential;
      if (!given) throw missing('application_credential', 'identity');
      if (!given.id && !given.user) throw missing('user', 'application_credential');
      const credential = given.id
        ? cloud.credentials.get(given.id)
        : cloud.credentials.first(`${find(cloud.users, given.user ?? {}, 'user').id}/${given.name}`);
      if (!credential && given.id) throw keystoneError(404, `Could not find Application Credential: ${given.id}.`);
      if (credential?.secret !== given.secret) throw unauthorized();
      if (scope) {
        throw keystoneError(
          401,
          'Error authenticating with application credential: Application credentials cannot request a scope.',
        );
      }
      return { user: credential.user, project: credential.project, credential };
    }
    default:
      throw keystoneError(401, 'Attempted to authenticate with an unsupported method.');
  }
}

function scopeOf(cloud: CloudState, user: User, { scope }: Auth): Project | undefined {
  if (!scope?.project) {
    const { defaultProject = '' } = user;
    return user.projects.has(defaultProject) ? cloud.projects.first(defaultProject) : undefined;
  }
  const project = find(cloud.projects, scope.project, 'project');
  if (!user.projects.has(project.name)) throw unauthorized();
  return project;
}

function find<Row extends { id: string }>(table: Table<Row>, named: z.infer<typeof InDomain>, kind: string): Row {
  const { id, name, domain } = named;
  if (!id) {
    if (!name) throw missing('id or name', kind);
    if (!domain) throw missing('domain', kind);
    if (domain.id ? domain.id !== DOMAIN.id : domain.name?.toLowerCase() !== 'default') throw unauthorized();
  }
  const row = id ? table.get(id) : table.first(name ?? '');
  if (!row) throw unauthorized();
  return row;
}

function catalogFor({ origin, settings }: CloudState, project: Project): object[] {
  const services: [Service, string, string][] = [
    ['keystone', 'identity', '/identity/v3'],
    ['nova', 'compute', '/compute/v2.1'],
    ['neutron', 'network', '/network'],
    ['glance', 'image', '/image'],
    ['cinder', 'volumev3', `/volume/v3/${project.id}`],
    ['octavia', 'load-balancer', '/load-balancer'],
    ['placement', 'placement', '/placement'],
  ];
  return services
    .filter(([name]) => !settings.absentFromCatalog.includes(name))
    .map(([name, type, path]) => ({
      id: name,
      name,
      type,
      endpoints: settings.regions.flatMap((region) =>
        settings.interfaces.map((kind) => ({
          id: `${name}-${region}-${kind}`,
          interface: kind,
          region,
          region_id: region,
          url: origin + path,
        })),
      ),
    }));
}
