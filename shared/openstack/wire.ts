import type * as z from 'zod';
import { Trouble } from '../lifecycle/causes.ts';
import { type Clock, SECOND } from '../platform/clock.ts';
import {
  type HttpRequest,
  type HttpResponse,
  NoAnswer,
  type TlsOptions,
  type Transport,
} from '../platform/transport.ts';
import type { Meter } from '../platform/meter.ts';
import { parseJson } from '../text/json.ts';
import { firstIssue } from '../text/schema-errors.ts';
import { requestIdOf, type Service } from './errors.ts';

const READ_TIMEOUT_MS = 30 * SECOND;
const WRITE_TIMEOUT_MS = 45 * SECOND;

export interface Platform {
  transport: Transport;
  clock: Clock;
  meter: Meter;
}

export interface Exchange {
  service: Service;
  /** Completes "when asked to …". */
  doing: string;
  method: HttpRequest['method'];
  url: string;
  headers?: Record<string, string>;
  body?: unknown;
  /** Not sent after this time: by then another delivery may have taken over. */
  sendBefore?: number;
}

/** One cloud's HTTP exchanges: deadlines, TLS, and the cloud's own time. */
export class Wire {
  private readonly transport: Transport;
  private readonly clock: Clock;
  private readonly meter: Meter;
  private readonly tls: TlsOptions;
  private skewMs = 0;

  constructor({ transport, clock, meter }: Platform, tls: TlsOptions) {
    this.transport = transport;
    this.clock = clock;
    this.meter = meter;
    this.tls = tls;
  }

  /** Turns our time into the cloud's, to within a second or so. */
  cloudTime(ours: number): number {
    return ours + this.skewMs;
  }

  async exchange({ service, doing, method, url, headers, body, sendBefore }: Exchange): Promise<HttpResponse> {
    if (sendBefore !== undefined && this.clock.now() > sendBefore) {
      throw new Trouble('CloudUnavailable', `The step ran out of time before it could ask ${service} to ${doing}.`);
    }
    const writes = method !== 'GET' && service !== 'Keystone';
    const started = this.clock.now();
    try {
      const response = await this.transport.send({
        method,
        url,
        headers: {
          accept: 'application/json',
          'user-agent': 'machineq',
          ...(body !== undefined && { 'content-type': 'application/json' }),
          ...headers,
        },
        body: body === undefined ? undefined : JSON.stringify(body),
        timeoutMs: writes ? WRITE_TIMEOUT_MS : READ_TIMEOUT_MS,
        tls: this.tls,
      });
      this.meter.cloudCall(service, method, `${response.status}`, this.clock.now() - started);
      const date = Date.parse(response.headers.date ?? '');
      if (date) this.skewMs = date - this.clock.now();
      return response;
    } catch (error) {
      if (!(error instanceof NoAnswer)) throw error;
      this.meter.cloudCall(service, method, 'none', this.clock.now() - started);
      const message = `Cannot reach ${service} at ${new URL(url).origin} to ${doing}: ${error.message}.`;
      throw new Trouble('CloudUnavailable', message, { mayTakeEffect: writes && error.maybeSent });
    }
  }
}

export function readAnswer<T>(service: Service, doing: string, response: HttpResponse, schema: z.ZodType<T>): T {
  const parsed = schema.safeParse(parseJson(response.body));
  if (parsed.success) return parsed.data;
  const message = `${service}'s answer cannot be read when asked to ${doing} (${firstIssue(parsed.error)}).`;
  throw new Trouble('CloudUnavailable', message, { requestId: requestIdOf(response), mayTakeEffect: true });
}

export function succeeded({ status }: HttpResponse): boolean {
  return status >= 200 && status < 300;
}
