import type { V1DeleteOptions } from '@kubernetes/client-node';
import * as z from 'zod';
import { TransientError } from '../errors/errors.ts';
import { type Clock, MINUTE, SECOND } from '../platform/clock.ts';
import type { SharedLookups } from '../platform/shared-lookups.ts';
import { type HttpRequest, type HttpResponse, NoAnswer, type Transport } from '../platform/transport.ts';
import { parseJson } from '../text/json.ts';
import { messageOf, plain } from '../text/plain.ts';
import { firstIssue } from '../text/schema-errors.ts';
import { isObjectName, type Kind, KubeObject, pathOf, type Target } from './objects.ts';

export interface ClusterEndpoint extends Pick<HttpRequest, 'headers' | 'repeatedHeaders' | 'tls' | 'proxy' | 'gzip'> {
  server: string;
  /** Called when the cluster answers 401 to these credentials, so that the next ones may be new. */
  refused?: () => void;
}
/** Asked for each request, so that tokens and certificates may rotate. */
export type ClusterAccess = () => Promise<ClusterEndpoint>;
export type Query = Record<string, string | undefined>;

/** A model of `@kubernetes/client-node` as JSON, where a time is text. */
export type Wire<Model> = Model extends Date ? string : { [Key in keyof Model]: Wire<Model[Key]> };

export type WatchEvent =
  | { type: 'ADDED' | 'MODIFIED' | 'DELETED'; object: KubeObject }
  | { type: 'BOOKMARK'; object: { metadata: { resourceVersion: string } } };

/** The object changed, or went, since it was read: the caller must read it again. */
export class Conflict extends Error {}
/** The server no longer has history that old: the caller must list again. */
export class Expired extends Error {}

/** Watches have their own. Without a limit, a thousand tenants that scale up together would open thousands. */
export const MAX_CONNECTIONS = 64;
const TIMEOUT_MS = 15 * SECOND;
const PAGE_SIZE = 250;
const METADATA_LIST = 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json';
/** As in client-go. */
const MAX_RETRIES = 10;
const PATIENCE_MS = MINUTE;

const Status = z.object({
  kind: z.literal('Status'),
  code: z.number().optional(),
  reason: z.string().optional(),
  message: z.string().optional(),
  details: z
    .object({
      name: z.string().optional(),
      retryAfterSeconds: z.number().optional(),
      causes: z.array(z.object({ reason: z.string().optional() })).optional(),
    })
    .optional(),
});
const Page = z.object({
  metadata: z.object({ resourceVersion: z.string(), continue: z.string().optional() }),
});
const WatchLine = z.discriminatedUnion('type', [
  z.object({ type: z.enum(['ADDED', 'MODIFIED', 'DELETED']), object: KubeObject }),
  z.object({ type: z.literal('BOOKMARK'), object: z.object({ metadata: z.object({ resourceVersion: z.string() }) }) }),
  z.object({ type: z.literal('ERROR'), object: Status }),
]);

/** The Kubernetes API over our own transport, which keeps connections alive and gives every call a deadline. */
export class KubeClient {
  private readonly transport: Transport;
  private readonly access: ClusterAccess;
  /** One object for a client and all that are made from it, under which others may keep what they learn too. */
  readonly memory: { onOlderVersion: Set<string> };
  private readonly waitOn?: Clock;

  constructor(
    transport: Transport,
    access: ClusterAccess,
    memory = { onOlderVersion: new Set<string>() },
    waitOn?: Clock,
  ) {
    this.transport = transport;
    this.access = access;
    this.memory = memory;
    this.waitOn = waitOn;
  }

  /** The same client, whose calls end when `signal` aborts. */
  until(signal: AbortSignal): KubeClient {
    const transport: Transport = {
      send: (request) => this.transport.send({ ...request, signal }),
      stream: (request) => this.transport.stream({ signal, ...request }),
    };
    return new KubeClient(transport, this.access, this.memory, this.waitOn);
  }

  /** The same client, whose equal reads are sent once for as long as `lookups` keeps them. Never for a write's own read. */
  sharing(lookups: SharedLookups): KubeClient {
    const transport: Transport = {
      send: (request) =>
        request.method === 'GET'
          ? lookups.share(request.url, () => this.transport.send(request))
          : this.transport.send(request),
      stream: (request) => this.transport.stream(request),
    };
    return new KubeClient(transport, this.access, this.memory, this.waitOn);
  }

  /** The same client, which waits and asks again when the API server is busy. Not for steps: they have the queue. */
  patient(clock: Clock): KubeClient {
    return new KubeClient(this.transport, this.access, this.memory, clock);
  }

  /** The version that a new object must be written in. It is known once that kind has been read. */
  versionOf(kind: Kind): string {
    return this.served(kind).apiVersion;
  }

  /** Undefined only when the API server itself says that there is no such object. */
  async get<T>(target: Target, schema: z.ZodType<T>): Promise<T | undefined> {
    if (![target.name, target.namespace].every((name) => name === undefined || isObjectName(name))) return undefined;
    const response = await this.send('GET', target);
    return isNotFound(response) ? undefined : read(response, schema, 'get', target);
  }

  /** Hands over one page at a time, and returns the list's resourceVersion. */
  async eachPage<T>(
    target: Target,
    schema: z.ZodType<T>,
    query: Query,
    take: (items: T[]) => void | 'enough',
  ): Promise<string> {
    const pageSchema = Page.extend({ items: z.array(schema).nullable() });
    const limit = `${target.pageSize ?? PAGE_SIZE}`;
    let next: string | undefined;
    for (;;) {
      const response = await this.send('GET', target, { query: { ...query, limit, continue: next } });
      const { items, metadata } = read(response, pageSchema, 'list', target);
      // An empty list of metadata has null for its items.
      next = take(items ?? []) === 'enough' ? undefined : metadata.continue;
      if (!next) return metadata.resourceVersion;
    }
  }

  async list<T>(target: Target, schema: z.ZodType<T>, query: Query = {}): Promise<T[]> {
    const all: T[] = [];
    await this.eachPage(target, schema, query, (items) => void all.push(...items));
    return all;
  }

  /** Stops at the first page that has a match. */
  async some(target: Target, matches: (object: KubeObject) => boolean): Promise<boolean> {
    let found = false;
    await this.eachPage(target, KubeObject, {}, (objects) => {
      found = objects.some(matches);
      return found ? 'enough' : undefined;
    });
    return found;
  }

  async create<T>(target: Target, body: unknown, schema: z.ZodType<T>): Promise<T> {
    const response = await this.send('POST', target, { body });
    if (response.status === 409) throw new Conflict();
    return read(response, schema, 'create', target);
  }

  /** A JSON merge patch. Put `metadata.resourceVersion` in it to make it conditional. */
  async patch(target: Target, body: unknown): Promise<KubeObject> {
    const response = await this.send('PATCH', target, { body });
    if (response.status === 409 || isNotFound(response)) throw new Conflict();
    return read(response, KubeObject, 'patch', target);
  }

  /** Deletes only the object with that UID. One that is missing, or was replaced, counts as deleted. */
  async delete(target: Target, uid: string): Promise<void> {
    const response = await this.send('DELETE', target, { body: { preconditions: { uid } } satisfies V1DeleteOptions });
    if (response.status !== 409 && !isNotFound(response)) read(response, z.unknown(), 'delete', target);
  }

  async *watch(target: Target, query: Query, seconds: number, signal: AbortSignal): AsyncGenerator<WatchEvent> {
    const watching = { ...query, watch: 'true', allowWatchBookmarks: 'true', timeoutSeconds: `${seconds}` };
    const endpoint = await this.endpoint();
    const request = requestTo(endpoint, 'GET', this.served(target), { query: watching });
    try {
      // The server ends a healthy watch on time, so one that outlives this has died without a word.
      const { status, lines } = await this.transport.stream({ ...request, timeoutMs: (seconds + 10) * SECOND, signal });
      if (status === 401) endpoint.refused?.();
      for await (const line of lines) {
        if (status !== 200)
          throw status === 410 ? new Expired() : refusal({ status, headers: {}, body: line }, 'watch', target);
        const event = read({ status, headers: {}, body: line }, WatchLine, 'watch', target);
        if (event.type !== 'ERROR') yield event;
        else if (event.object.code === 410) throw new Expired();
        else throw new TransientError('ClusterUnavailable', `The watch ended: ${event.object.message}`);
      }
      if (status !== 200) throw refusal({ status, headers: {}, body: '' }, 'watch', target);
    } catch (error) {
      throw error instanceof NoAnswer ? unreachable(request, error) : error;
    }
  }

  /** For calls whose refusals mean something particular, such as an eviction. */
  async send(method: HttpRequest['method'], target: Target, content: Content = {}): Promise<HttpResponse> {
    const response = await this.sendToVersion(method, target, content);
    if (!target.olderVersion || response.status !== 404 || isNotFound(response)) return response;
    // An upgrade can change which version is served while we run.
    const key = kindKey(target);
    const usedOlder = response.version === target.olderVersion;
    const other = await this.sendToVersion(method, target, content, !usedOlder);
    if (other.status !== 404 || isNotFound(other)) this.memory.onOlderVersion[usedOlder ? 'delete' : 'add'](key);
    return other;
  }

  private async sendToVersion(
    method: HttpRequest['method'],
    target: Target,
    content: Content,
    older?: boolean,
  ): Promise<HttpResponse & { version: string }> {
    const served = this.served(target, older);
    for (let retries = 0, waitedMs = 0; ; retries++) {
      const response = await this.sendSignedIn(method, served, content);
      const pauseMs = pauseAskedFor(response, method, target);
      if (!this.waitOn || pauseMs === undefined || retries === MAX_RETRIES || (waitedMs += pauseMs) > PATIENCE_MS)
        return { ...response, version: served.apiVersion };
      await this.waitOn.sleep(pauseMs);
    }
  }

  /** A 401 changed nothing, so the request is sent once more if new credentials can be had. */
  private async sendSignedIn(method: HttpRequest['method'], target: Target, content: Content): Promise<HttpResponse> {
    const sendTo = (endpoint: ClusterEndpoint): Promise<HttpResponse> => {
      const request = requestTo(endpoint, method, target, content);
      return this.transport.send({ ...request, connections: MAX_CONNECTIONS }).catch((error: unknown) => {
        throw error instanceof NoAnswer ? unreachable(request, error) : error;
      });
    };
    const used = await this.endpoint();
    const response = await sendTo(used);
    if (response.status !== 401 || !used.refused) return response;
    used.refused();
    const renewed = await this.endpoint();
    const same = renewed.headers.authorization === used.headers.authorization && renewed.tls?.cert === used.tls?.cert;
    return same ? response : sendTo(renewed);
  }

  private served(
    target: Target,
    older = target.olderVersion !== undefined && this.memory.onOlderVersion.has(kindKey(target)),
  ): Target {
    return older && target.olderVersion ? { ...target, apiVersion: target.olderVersion } : target;
  }

  private endpoint(): Promise<ClusterEndpoint> {
    return this.access().catch((error: unknown) => {
      throw new TransientError('ClusterUnavailable', `Cannot get credentials for the cluster: ${messageOf(error)}`);
    });
  }
}

function requestTo(
  { server, headers, repeatedHeaders, tls, proxy, gzip = true }: ClusterEndpoint,
  method: HttpRequest['method'],
  target: Target,
  { query, body }: Content,
): HttpRequest {
  const pairs = Object.entries(query ?? {}).filter((pair): pair is [string, string] => pair[1] !== undefined);
  const search = pairs.length > 0 ? `?${new URLSearchParams(pairs).toString()}` : '';
  const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
  const accept = target.metadataOnly ? METADATA_LIST : 'application/json';
  return {
    method,
    url: server.replace(/\/+$/, '') + pathOf(target) + search,
    headers: { ...headers, accept, 'content-type': type, 'user-agent': 'machineq' },
    body: body === undefined ? undefined : JSON.stringify(body),
    timeoutMs: TIMEOUT_MS,
    repeatedHeaders,
    tls,
    proxy,
    gzip,
  };
}

/** Undefined unless it is safe, and of use, to send the same request again. */
function pauseAskedFor({ status, headers }: HttpResponse, method: string, target: Target): number | undefined {
  const askedMs = /^\d+$/.test(headers['retry-after'] ?? '') ? Number(headers['retry-after']) * SECOND : undefined;
  // An eviction's 429 is a disruption budget's answer, which the drain must hear.
  if (status === 429) return target.subresource === 'eviction' ? undefined : (askedMs ?? SECOND);
  // After a 5xx, a write may have taken effect.
  return status >= 500 && method === 'GET' ? askedMs : undefined;
}

function kindKey({ apiVersion, plural }: Target): string {
  return `${apiVersion}/${plural}`;
}

interface Content {
  query?: Query;
  body?: unknown;
}

/** A missing CRD or a proxy answers 404 too, but names no object. */
export function isNotFound({ status, body }: HttpResponse): boolean {
  const answer = status === 404 ? Status.safeParse(parseJson(body)).data : undefined;
  return answer?.reason === 'NotFound' && answer.details?.name !== undefined;
}

function read<T>(response: HttpResponse, schema: z.ZodType<T>, verb: string, target: Target): T {
  if (response.status < 200 || response.status > 299) throw refusal(response, verb, target);
  const parsed = schema.safeParse(parseJson(response.body));
  if (parsed.success) return parsed.data;
  const message = `The cluster's answer to ${verb} ${target.plural} cannot be read (${firstIssue(parsed.error)}).`;
  throw new TransientError('ClusterUnavailable', message, { mayTakeEffect: true });
}

/** The kind of object is not installed in this cluster. */
export class NotServed extends TransientError {}
/** The API server asks us to come back: it sheds load, or has not yet filled its cache of this kind. */
export class Busy extends TransientError {}
/** An admission webhook or policy refused this one write, or the webhook could not be asked. */
export class NotAdmitted extends TransientError {}
/** The namespace is being deleted, and takes no new object and no eviction. */
export class NamespaceTerminating extends TransientError {}

export function refusal({ status, headers, body }: HttpResponse, verb: string, target: Target): TransientError {
  const answer = Status.safeParse(parseJson(body)).data;
  const words = plain(answer?.message ?? '', 400);
  if (status === 404 && !isNotFound({ status, headers, body })) {
    return new NotServed(
      'ClusterRejected',
      `The cluster does not serve ${target.plural} in ${target.apiVersion}. Is its CRD installed?`,
    );
  }
  const message = `The cluster answered HTTP ${status} to ${verb} ${target.plural}${words ? `: ${words}` : '.'}`;
  if (answer?.details?.causes?.some(({ reason }) => reason === 'NamespaceTerminating'))
    return new NamespaceTerminating('ClusterRejected', message);
  // These choose their own status, so only the API server's words tell them from a lack of rights or an outage.
  if (/(admission webhook|ValidatingAdmissionPolicy) .* denied (the )?request/.test(words))
    return new NotAdmitted('ClusterRejected', message);
  if (words.includes('failed calling webhook')) return new NotAdmitted('ClusterUnavailable', message);
  if (status === 401 || status === 403) return new TransientError('ClusterForbidden', message);
  if (status === 400 || status === 413 || status === 422) return new TransientError('ClusterRejected', message);
  const retryAfterMs = Number(headers['retry-after'] ?? answer?.details?.retryAfterSeconds) * SECOND || undefined;
  if (status === 429) return new Busy('ClusterUnavailable', message, { retryAfterMs });
  return new TransientError('ClusterUnavailable', message, { retryAfterMs, mayTakeEffect: true });
}

/** The cluster answered, and would answer the same again. Unlike in an outage, other writes may well succeed. */
export function isLastingRefusal(error: unknown): error is TransientError {
  return (
    error instanceof NotAdmitted ||
    (error instanceof TransientError && ['ClusterRejected', 'ClusterForbidden', 'WriteNotStored'].includes(error.code))
  );
}

function unreachable(request: HttpRequest, error: NoAnswer): TransientError {
  const message = `Cannot reach the cluster at ${new URL(request.url).origin}: ${error.message}.`;
  return new TransientError('ClusterUnavailable', message, { mayTakeEffect: error.maybeSent });
}
