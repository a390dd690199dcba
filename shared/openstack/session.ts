import * as z from 'zod';
import { TransientError } from '../errors/errors.ts';
import { type Clock, HOUR, MINUTE } from '../platform/clock.ts';
import { SharedLookups } from '../platform/shared-lookups.ts';
import type { HttpRequest, HttpResponse, TlsOptions } from '../platform/transport.ts';
import { quoted } from '../text/plain.ts';
import type { CatalogService, Credentials } from './clouds-yaml.ts';
import { OpenStackError, redact, refusalOf, requestIdOf } from './faults.ts';
import { findEndpoint, findPlacement, Identity, type Token } from './identity.ts';
import type { Lookup } from './resources.ts';
import { type CallLimits, type Exchange, type Platform, readAnswer, succeeded, Wire } from './wire.ts';

/** Tags in a boot request, which carry the ownership mark. */
const OLDEST_MICROVERSION = 52;
/** From 2.69, Nova answers 404 for a server in an unreachable cell whose deletion is only queued. */
const NEWEST_MICROVERSION = 67;
/** Outlasts a usual scale-up. For this long, a name that is given to a new image may still lead to the old one. */
const KEEP_LOOKUPS_MS = 2 * MINUTE;
const MAX_PAGES = 1000;

export type Trust = Pick<TlsOptions, 'ca' | 'alsoSystemRoots'>;

export type Query = Record<string, string | readonly string[] | undefined>;

export interface Call extends Pick<Exchange, 'hostTimeoutMs'> {
  service: CatalogService;
  /** Completes "when asked to …". */
  doing: string;
  method?: HttpRequest['method'];
  /** Segments below the service's root. Each stays one segment, whatever it holds. */
  path: readonly string[];
  query?: Query;
  headers?: Record<string, string>;
  /** For a call to Nova that gains from a newer minor version than the others use, where the cloud has it. */
  newestMicroversion?: number;
  body?: unknown;
  /** More text that must not come back in a message. */
  secrets?: readonly string[];
}

const Versions = z.object({
  version: z.object({ version: z.string().default(''), min_version: z.string().default('') }),
});
const Links = z.array(z.object({ rel: z.string(), href: z.string() })).optional();

/** What all the users of one set of credentials share. */
interface Shared {
  credentials: Credentials;
  wire: Wire;
  clock: Clock;
  identity: Identity;
  lookups: SharedLookups;
  discovery: SharedLookups;
}

/** One set of credentials at one cloud: its token, catalog, microversion and shared look-ups. */
export class Session {
  readonly credentials: Credentials;
  readonly wire: Wire;
  readonly clock: Clock;
  private readonly shared: Shared;
  private readonly limits: CallLimits;

  private constructor(shared: Shared, limits: CallLimits) {
    ({ credentials: this.credentials, wire: this.wire, clock: this.clock } = shared);
    this.shared = shared;
    this.limits = limits;
  }

  static open(platform: Platform, credentials: Credentials, trust: Trust = {}): Session {
    const { clock } = platform;
    const wire = new Wire(platform, platform.sites.of(credentials), { ...trust, insecure: credentials.insecure });
    const identity = new Identity(wire, clock, credentials);
    const [lookups, discovery] = [new SharedLookups(clock, KEEP_LOOKUPS_MS), new SharedLookups(clock, 24 * HOUR)];
    return new Session({ credentials, wire, clock, identity, lookups, discovery }, {});
  }

  /** The same session, with limits on every call that is made through it. */
  within(limits: CallLimits): Session {
    return new Session(this.shared, { ...this.limits, ...limits });
  }

  async projectId(): Promise<string> {
    return (await this.token()).projectId;
  }

  async offers(service: CatalogService): Promise<boolean> {
    return findEndpoint(await this.token(), this.credentials, service) !== undefined;
  }

  async placementUrl(): Promise<string | undefined> {
    return findPlacement(await this.token(), this.credentials);
  }

  /** One look-up for all the Machines that need it. */
  share<T>(service: CatalogService, key: unknown, look: () => Promise<T>, keepMs?: number): Promise<T> {
    return this.shareIn(this.shared.lookups, service, key, look, keepMs);
  }

  /** A Secret led to `earlier`, and now leads here. If that is a change, what was refused before may work by now. */
  takeOverFrom(earlier: Session | undefined): void {
    if (earlier && earlier.shared !== this.shared) this.shared.identity.forgetRefusals();
  }

  forgetLookups(): void {
    this.shared.lookups.forget();
  }

  /** For text from a successful answer, such as a server's fault. */
  redact(text: string): string {
    return redact(text, this.credentials.secrets);
  }

  /** The range of minor versions that Nova supports. */
  microversions(): Promise<{ min: number; max: number }> {
    const discover = async (): Promise<{ min: number; max: number }> => {
      const token = await this.token();
      const url = this.endpoint(token, 'Nova').replace(/(\/v2(\.1)?)\/[^/]+$/, '$1') + '/';
      const doing = 'list its versions';
      const response = await this.wire.exchange({
        service: 'Nova',
        doing,
        method: 'GET',
        url,
        headers: { 'x-auth-token': token.value },
        signal: this.limits.signal,
      });
      if (!succeeded(response)) throw refusalOf('Nova', doing, response, [token.value]);
      const { version } = readAnswer('Nova', doing, response, Versions);
      const [min = 0, max = 0] = [version.min_version, version.version].map((text) => Number(text.split('.')[1]) || 0);
      if (max < OLDEST_MICROVERSION) {
        const message = `Tagging a server at boot needs compute microversion 2.${OLDEST_MICROVERSION}, and this Nova stops at 2.${max}.`;
        throw new TransientError('CloudUnsupported', message);
      }
      return { min, max };
    };
    return this.shareIn(this.shared.discovery, 'Nova', 'microversions', discover);
  }

  /** Throws an OpenStackError for any answer but success. */
  async send(call: Call): Promise<HttpResponse> {
    const { service, doing, method = 'GET', body, hostTimeoutMs } = call;
    for (let mayRepeat = true; ; mayRepeat = false) {
      const { token, url, headers } = await this.prepare(call);
      const response = await this.wire.exchange({
        service,
        doing,
        method,
        url,
        headers,
        body,
        hostTimeoutMs,
        ...this.limits,
      });
      if (succeeded(response)) return response;
      if (response.status === 406) this.shared.discovery.forget();
      // A 401 is refused before anything happens, so even a boot may be repeated once.
      if (response.status === 401 && mayRepeat) this.shared.identity.discard(token);
      else
        throw refusalOf(service, doing, response, [token.value, ...this.credentials.secrets, ...(call.secrets ?? [])]);
    }
  }

  async ask<T>(call: Call, schema: z.ZodType<T>): Promise<T> {
    return readAnswer(call.service, call.doing, await this.send(call), schema);
  }

  /** "Gone" takes the service's own fault: a proxy or a wrong URL answers 404 too. */
  async look<T>(call: Call, schema: z.ZodType<T>, missing: Missing): Promise<Lookup<T> & { requestId?: string }> {
    try {
      const response = await this.send(call);
      return {
        kind: 'found',
        value: readAnswer(call.service, call.doing, response, schema),
        requestId: requestIdOf(response),
      };
    } catch (error) {
      if (saysMissing(error, missing)) return { kind: 'gone' };
      throw error;
    }
  }

  /** What is already missing counts as deleted. */
  async remove(call: Call, missing: Missing): Promise<void> {
    try {
      await this.send({ method: 'DELETE', ...call });
    } catch (error) {
      if (!saysMissing(error, missing)) throw error;
    }
  }

  /** Every page of a collection. Only the marker is taken from a paging link, so a link cannot lead the token away. */
  async list<T>(call: Call, key: string, item: z.ZodType<T>): Promise<T[]> {
    // An empty filter would match nothing or everything, depending on the service.
    if (Object.values(call.query ?? {}).some((value) => value?.length === 0)) return [];
    const all: T[] = [];
    let marker: string | undefined;
    for (let pages = 0; pages < MAX_PAGES; pages++) {
      const page = await this.ask({ ...call, query: { ...call.query, marker } }, pageSchema(key, item));
      const items = page[key] as T[];
      all.push(...items);
      const links = page[`${key}_links`] as z.infer<typeof Links>;
      const next = links?.find(({ rel }) => rel === 'next')?.href ?? (page.next as string | undefined);
      if (!next || items.length === 0) return all;
      const following = new URLSearchParams(next.split('?')[1]).get('marker');
      if (!following || following === marker) break;
      marker = following;
    }
    throw new TransientError('CloudUnavailable', `${call.service}'s paging does not end when asked to ${call.doing}.`);
  }

  private token(): Promise<Token> {
    return this.shared.identity.token(this.limits.signal);
  }

  private async shareIn<T>(
    lookups: SharedLookups,
    service: CatalogService,
    key: unknown,
    look: () => Promise<T>,
    keepMs?: number,
  ): Promise<T> {
    // It may be the call that tests a service which hangs, and would hold every Machine that joined it.
    if (lookups.isUnderWay(key)) await this.wire.breakerOf(service).admitFollower();
    return lookups.share(key, look, keepMs);
  }

  /** Whatever fails here, the call itself was never sent. */
  private async prepare(call: Call): Promise<{ token: Token; url: string; headers: Record<string, string> }> {
    try {
      const token = await this.token();
      const headers: Record<string, string> = { 'x-auth-token': token.value };
      if (call.service === 'Nova') {
        const { min, max } = await this.microversions();
        const { newestMicroversion = NEWEST_MICROVERSION } = call;
        headers['openstack-api-version'] = `compute 2.${Math.max(min, Math.min(max, newestMicroversion))}`;
      }
      return {
        token,
        url: this.endpoint(token, call.service) + relativeUrl(call),
        headers: { ...headers, ...call.headers },
      };
    } catch (error) {
      if (!(error instanceof TransientError)) throw error;
      const { retryAfterMs, cause } = error;
      throw new TransientError(error.code, cause.message, { retryAfterMs, requestId: cause.requestId });
    }
  }

  private endpoint(token: Token, service: CatalogService): string {
    const url = findEndpoint(token, this.credentials, service);
    if (url) return url;
    const choice = this.credentials.endpoints[service];
    // The catalog comes with the token, so a fresh one may have it.
    this.shared.identity.discard(token);
    const where = choice.region ? ` in region ${quoted(choice.region)}` : '';
    throw new TransientError(
      'CloudUnsupported',
      `The catalog has no ${quoted(choice.interface)} endpoint for ${service}${where}.`,
    );
  }
}

/** How a service says that there is no such thing. */
export interface Missing {
  type?: string;
  words?: RegExp;
}

function saysMissing(error: unknown, { type, words }: Missing): boolean {
  if (!(error instanceof OpenStackError) || error.status !== 404) return false;
  return (type === undefined || error.type === type) && (words?.test(error.words) ?? true);
}

function relativeUrl({ path, query = {} }: Call): string {
  // URL parsing would resolve these, encoded or not.
  const segments = path.map((segment) =>
    /^\.{0,2}$/.test(segment) ? '%20' : encodeURIComponent(segment.toWellFormed()),
  );
  const pairs = Object.entries(query).flatMap(([key, values = []]) =>
    [values].flat().map((value): [string, string] => [key, value]),
  );
  return `/${segments.join('/')}${pairs.length > 0 ? `?${new URLSearchParams(pairs).toString()}` : ''}`;
}

// Building a schema costs far more than using one.
const pageSchemas = new WeakMap<z.ZodType, z.ZodType<Record<string, unknown>>>();

function pageSchema(key: string, item: z.ZodType): z.ZodType<Record<string, unknown>> {
  const schema =
    pageSchemas.get(item) ?? z.object({ [key]: z.array(item), [`${key}_links`]: Links, next: z.string().optional() });
  pageSchemas.set(item, schema);
  return schema;
}
