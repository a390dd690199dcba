import type * as z from 'zod';
import { TransientError } from '../errors/errors.ts';
import { type Clock, SECOND, steady } from '../platform/clock.ts';
import type { Meter } from '../platform/meter.ts';
import {
  type HttpRequest,
  type HttpResponse,
  NoAnswer,
  type TlsOptions,
  type Transport,
} from '../platform/transport.ts';
import { parseJson } from '../text/json.ts';
import { firstIssue } from '../text/schema-errors.ts';
import { Breaker } from './breaker.ts';
import { refusalOf, requestIdOf, type Service } from './faults.ts';
import type { Caller } from './silence.ts';
import type { Site, Sites } from './sites.ts';

const READ_TIMEOUT_MS = 30 * SECOND;
const WRITE_TIMEOUT_MS = 45 * SECOND;
const KNOCK_TIMEOUT_MS = 3 * SECOND;
const USUAL_HEADERS = { accept: 'application/json', 'user-agent': 'machineq' };
/** These speak for the whole service. A 500 may be about one resource, such as a server in a cell that is down. */
const SERVICE_WIDE_STATUSES = [429, 502, 503, 504];

export interface Platform {
  transport: Transport;
  clock: Clock;
  meter: Meter;
  sites: Sites;
}

export interface CallLimits {
  /** Not sent after this steady time: by then another delivery may have taken over. */
  sendBefore?: number;
  /** Ends the call, and any wait for a turn to make it. */
  signal?: AbortSignal;
}

export interface Exchange extends CallLimits {
  service: Service;
  /** Completes "when asked to …". */
  doing: string;
  method: HttpRequest['method'];
  url: string;
  headers?: Record<string, string>;
  body?: unknown;
  /** For a read that the service passes on to one host: how long to wait for that. */
  hostTimeoutMs?: number;
}

/** One cloud's HTTP exchanges: deadlines, TLS, the cap on calls, backing off, and the cloud's own time. */
export class Wire {
  private readonly platform: Platform;
  private readonly site: Site;
  private readonly tls: TlsOptions;
  private readonly breakers = new Map<Service, Breaker>();
  private readonly knocks = new Map<Service, Promise<unknown>>();
  private skewMs = 0;

  constructor(platform: Platform, site: Site, tls: TlsOptions) {
    this.platform = { ...platform, clock: steady(platform.clock) };
    this.site = site;
    this.tls = tls;
  }

  /** Turns our steady time into the cloud's, to within a second or so. A stored time can only come out too early. */
  cloudTime(ours: number): number {
    return ours + this.skewMs;
  }

  breakerOf(service: Service): Breaker {
    const breaker = this.breakers.get(service) ?? new Breaker(this.platform.clock);
    this.breakers.set(service, breaker);
    return breaker;
  }

  async exchange(exchange: Exchange): Promise<HttpResponse> {
    const { service, method, hostTimeoutMs } = exchange;
    if (hostTimeoutMs !== undefined) return this.inSlot(exchange, () => this.askHost(exchange, hostTimeoutMs));
    const writes = method !== 'GET' && service !== 'Keystone';
    if (writes && this.site.silence.callsForKnock(service)) await this.knockBefore(exchange);
    return this.call(exchange, writes ? 'write' : 'read');
  }

  /** Whether a service that we do not depend on is there: a brief GET with no token and no back-off. */
  async knock(service: Service, url: string): Promise<number | NoAnswer> {
    const { transport, clock, meter } = this.platform;
    const started = clock.now();
    try {
      const request = { url, headers: USUAL_HEADERS, timeoutMs: KNOCK_TIMEOUT_MS, tls: this.tls };
      const { status } = await transport.send({ method: 'GET', ...request });
      meter.cloudCall(service, 'GET', `${status}`, clock.now() - started);
      return status;
    } catch (error) {
      if (!(error instanceof NoAnswer)) throw error;
      // Not counted: behind a firewall it would set off the alert for a failing service.
      return error;
    }
  }

  /** A dead host says nothing about the service, so this sets off no back-off. */
  private async askHost(exchange: Exchange, timeoutMs: number): Promise<HttpResponse> {
    const { transport, clock, meter } = this.platform;
    const { service, doing, method } = exchange;
    await this.breakerOf(service).admitFollower();
    const started = clock.now();
    const response = await transport.send(this.requestOf(exchange, timeoutMs)).catch((error: unknown) => {
      if (!(error instanceof NoAnswer)) throw error;
      const message = `${service} did not answer when asked to ${doing}: ${error.message}. The server's host may be down.`;
      throw new TransientError('CloudUnavailable', message);
    });
    // A failure is not counted: it would set off the alert for a failing service.
    if (succeeded(response)) meter.cloudCall(service, method, `${response.status}`, clock.now() - started);
    return response;
  }

  private requestOf({ method, url, headers, body, signal }: Exchange, timeoutMs: number): HttpRequest {
    return {
      ...{ method, url, timeoutMs, signal, tls: this.tls },
      headers: { ...USUAL_HEADERS, ...(body !== undefined && { 'content-type': 'application/json' }), ...headers },
      body: body === undefined ? undefined : JSON.stringify(body),
    };
  }

  /** Any answer from the service's list of versions will do. Unlike the write, this call can be given up. */
  private knockBefore({ service, doing, url, signal }: Exchange): Promise<unknown> {
    const { origin, pathname } = new URL(url);
    const root = origin + pathname.replace(/\/v\d[^/]*\/.*/, '/');
    const knock =
      this.knocks.get(service) ??
      this.call({ service, doing, method: 'GET', url: root, signal }, 'knock').finally(() =>
        this.knocks.delete(service),
      );
    this.knocks.set(service, knock);
    return knock;
  }

  private async inSlot(exchange: Exchange, make: () => Promise<HttpResponse>): Promise<HttpResponse> {
    const { service, method, url, signal } = exchange;
    const { hostname, searchParams } = new URL(url);
    const slots = this.site.slotsAt(hostname);
    // Kinds of call take turns, so that a step never stands behind the scans of a thousand tenants.
    const line = [service, method, exchange.hostTimeoutMs, ...new Set(searchParams.keys())].join();
    if (!(await slots.acquire(signal, line))) throw outOfTime(exchange);
    try {
      return await make();
    } finally {
      slots.release();
    }
  }

  private call(exchange: Exchange, kind: Caller['kind']): Promise<HttpResponse> {
    const { service, sendBefore = Infinity, signal } = exchange;
    const breaker = this.breakerOf(service);
    const common = this.site.silence.breakerOf(service);
    return this.inSlot(exchange, async () => {
      await breaker.admit();
      await common.admit().catch((error: unknown) => {
        breaker.withdraw();
        throw error;
      });
      if (this.platform.clock.now() > sendBefore || signal?.aborted) {
        breaker.withdraw();
        common.withdraw();
        throw outOfTime(exchange);
      }
      return this.send(exchange, kind, breaker);
    });
  }

  private async send(exchange: Exchange, kind: Caller['kind'], breaker: Breaker): Promise<HttpResponse> {
    const { service, doing, method, url, signal } = exchange;
    const { transport, clock, meter } = this.platform;
    const writes = kind === 'write';
    const started = clock.now();
    let response: HttpResponse;
    try {
      const request = this.requestOf(exchange, writes ? WRITE_TIMEOUT_MS : READ_TIMEOUT_MS);
      response = await this.site.silence.send(transport, request, { who: this, service, kind });
    } catch (error) {
      if (!(error instanceof NoAnswer)) {
        breaker.withdraw();
        throw error;
      }
      meter.cloudCall(service, method, 'none', clock.now() - started);
      const place = `Cannot reach ${service} at ${new URL(url).origin}`;
      // A call that we ended ourselves says nothing about the service.
      if (signal?.aborted) breaker.withdraw();
      else breaker.report(new TransientError('CloudUnavailable', `${place}: ${error.message}.`));
      throw new TransientError('CloudUnavailable', `${place} to ${doing}: ${error.message}.`, {
        mayTakeEffect: writes && error.maybeSent,
      });
    }

    meter.cloudCall(service, method, `${response.status}`, clock.now() - started);
    const date = Date.parse(response.headers.date ?? '');
    if (date) this.skewMs = date - clock.now();
    // Other Machines will show this, so it leaves out the body, which could quote this one's request.
    const serviceWide = SERVICE_WIDE_STATUSES.includes(response.status);
    if (kind === 'knock') breaker.withdraw();
    else
      breaker.report(
        serviceWide ? refusalOf(service, 'serve its last call', { ...response, body: '' }, []) : undefined,
      );
    return response;
  }
}

function outOfTime({ service, doing }: Exchange): TransientError {
  return new TransientError('CloudUnavailable', `The step ran out of time before it could ask ${service} to ${doing}.`);
}

export function readAnswer<T>(service: Service, doing: string, response: HttpResponse, schema: z.ZodType<T>): T {
  const parsed = schema.safeParse(parseJson(response.body));
  if (parsed.success) return parsed.data;
  const message = `${service}'s answer cannot be read when asked to ${doing} (${firstIssue(parsed.error)}).`;
  throw new TransientError('CloudUnavailable', message, { requestId: requestIdOf(response), mayTakeEffect: true });
}

export function succeeded({ status }: HttpResponse): boolean {
  return status >= 200 && status < 300;
}
