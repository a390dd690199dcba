import * as z from 'zod';
import { TransientError } from '../errors/errors.ts';
import { type Clock, MINUTE, SECOND, steady } from '../platform/clock.ts';
import { quoted } from '../text/plain.ts';
import { type CatalogService, type Credentials, type EndpointChoice, SERVICE_TYPES } from './clouds-yaml.ts';
import { OpenStackError, refusalOf } from './faults.ts';
import { readAnswer, succeeded, type Wire } from './wire.ts';

// A token must also outlive the work that Nova does with it on our behalf.
const RENEW_BEFORE_MS = 15 * MINUTE;
// Shared by every Machine, so that a wrong password is not tried once for each and the account locked.
const FAILURE_MEMORY_MS = 5 * SECOND;
/** So an account that is unlocked, or given this password, is noticed within this time. */
const MAX_REFUSAL_MEMORY_MS = 15 * MINUTE;

const Endpoint = z.object({
  interface: z.string(),
  url: z.string(),
  region_id: z.string().nullish(),
  region: z.string().nullish(),
});
const TokenAnswer = z.object({
  token: z.object({
    expires_at: z.string(),
    project: z.object({ id: z.string() }).optional(),
    catalog: z.array(z.object({ type: z.string(), endpoints: z.array(Endpoint) })).default([]),
  }),
});

export interface Token {
  value: string;
  projectId: string;
  catalog: z.infer<typeof TokenAnswer>['token']['catalog'];
  renewAt: number;
  expiresAt: number;
}

/** Keystone v3. All callers share one token, and one login while it is under way. */
export class Identity {
  private readonly wire: Wire;
  private readonly clock: Clock;
  private readonly credentials: Credentials;
  private current: Token | undefined;
  private login: { result: Promise<Token>; reuseUntil: number } | undefined;
  /** Since the last login that worked. */
  private refusals = 0;

  constructor(wire: Wire, clock: Clock, credentials: Credentials) {
    this.wire = wire;
    this.clock = steady(clock);
    this.credentials = credentials;
  }

  async token(signal?: AbortSignal): Promise<Token> {
    const { current } = this;
    if (current && this.clock.now() < current.renewAt) return current;
    try {
      return await this.sharedLogin(signal);
    } catch (error) {
      // The other services can often go on accepting a token while Keystone is down.
      if (current && this.clock.now() < current.expiresAt - MINUTE) return current;
      throw error;
    }
  }

  /** The next caller logs in at once. */
  forgetRefusals(): void {
    if (this.refusals > 0) this.login = undefined;
    this.refusals = 0;
  }

  /** After a 401. */
  discard(token: Token): void {
    if (this.current === token) this.current = undefined;
  }

  private async sharedLogin(signal?: AbortSignal): Promise<Token> {
    const latest = this.login;
    if (latest && this.clock.now() < latest.reuseUntil) {
      await this.wire.breakerOf('Keystone').admitFollower();
      return latest.result;
    }
    const login = { result: this.logIn(signal), reuseUntil: Infinity };
    this.login = login;
    login.result.then(
      () => (login.reuseUntil = this.refusals = 0),
      (error: unknown) => (login.reuseUntil = this.clock.now() + this.pauseAfter(error)),
    );
    return login.result;
  }

  /** Only a 401 counts towards a lock-out. After an outage, the sooner the better. */
  private pauseAfter(error: unknown): number {
    if (!(error instanceof OpenStackError) || error.status !== 401) return FAILURE_MEMORY_MS;
    return Math.min(FAILURE_MEMORY_MS * 3 ** this.refusals++, MAX_REFUSAL_MEMORY_MS);
  }

  private async logIn(signal?: AbortSignal): Promise<Token> {
    const { authUrl, auth, secrets } = this.credentials;
    const call = { service: 'Keystone', doing: 'log in', method: 'POST', url: `${authUrl}/auth/tokens` } as const;
    const response = await this.wire.exchange({ ...call, body: { auth }, signal });
    if (!succeeded(response)) throw refusalOf('Keystone', call.doing, response, secrets);
    const { token } = readAnswer('Keystone', call.doing, response, TokenAnswer);
    if (!token.project)
      throw new TransientError(
        'CredentialsInvalid',
        'The login leads to no project: the user has no default project, or no role in it. Set auth.project_name in clouds.yaml.',
      );
    const value = response.headers['x-subject-token'];
    const now = this.clock.now();
    const lifeMs = Date.parse(token.expires_at) - this.wire.cloudTime(now);
    if (!value || !(lifeMs > 0)) throw new TransientError('LoginFailed', 'Keystone gave no usable token.');
    const expiresAt = now + lifeMs;
    const renewAt = expiresAt - Math.min(RENEW_BEFORE_MS, lifeMs / 2);
    this.current = { value, projectId: token.project.id, catalog: token.catalog, renewAt, expiresAt };
    return this.current;
  }
}

/** The root of a service's API, with its version, or undefined if the cloud has none. */
export function findEndpoint(token: Token, credentials: Credentials, service: CatalogService): string | undefined {
  const choice = credentials.endpoints[service];
  const listed = SERVICE_TYPES[service]
    .map((type) => listedFor(token, type, choice))
    .find((endpoints) => endpoints.length > 0);
  const regions = new Set(listed?.map(({ region_id, region }) => region_id ?? region));
  if (!choice.override && regions.size > 1) {
    throw new TransientError(
      'CredentialsInvalid',
      `${service} is in regions ${quoted([...regions])}: set region_name in clouds.yaml.`,
    );
  }
  const url = (choice.override ?? listed?.[0]?.url)
    ?.replace(/[%$]\((project|tenant)_id\)s/, token.projectId)
    .replace(/\/+$/, '');
  if (url === undefined) return undefined;
  if (!isHttpUrl(url)) throw new TransientError('CredentialsInvalid', `${service}'s endpoint is not a URL.`);
  return atOurVersion(url, service, token.projectId);
}

/** The Placement that is listed beside our Nova, if there is exactly one. */
export function findPlacement(token: Token, credentials: Credentials): string | undefined {
  const [url, ...others] = new Set(listedFor(token, 'placement', credentials.endpoints.Nova).map(({ url }) => url));
  return url && others.length === 0 && isHttpUrl(url) ? url.replace(/\/*$/, '/') : undefined;
}

function listedFor(token: Token, type: string, choice: EndpointChoice): z.infer<typeof Endpoint>[] {
  return token.catalog
    .flatMap((entry) => (entry.type === type ? entry.endpoints : []))
    .filter((endpoint) => endpoint.interface === choice.interface)
    .filter(({ region_id, region }) => !choice.region || [region_id, region].includes(choice.region));
}

function isHttpUrl(url: string): boolean {
  return /^https?:\/\//.test(url) && URL.canParse(url);
}

/** A catalog may list a service without a version, or at an old one that it serves beside the one we speak. */
function atOurVersion(url: string, service: CatalogService, projectId: string): string {
  const version = { Nova: '/v2.1', Neutron: '/v2.0', Glance: '/v2', Octavia: '/v2', Cinder: '/v3' }[service];
  const { origin, pathname } = new URL(url);
  const takesProject = service === 'Nova' || service === 'Cinder';
  const versioned = takesProject ? /^(.*)\/v\d+(?:\.\d+)?(\/[^/]+)?$/ : /^(.*)\/v\d+(?:\.\d+)?$/;
  const [, root = pathname.replace(/\/$/, ''), project = ''] = versioned.exec(pathname) ?? [];
  const current = root + version + project;
  // Older Cinders need the project in the path. A catalog that lists /v3 without it is of a newer one.
  return origin + current + (service === 'Cinder' && !project && current !== pathname ? `/${projectId}` : '');
}
