import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { HOUR, systemClock } from '../../../shared/platform/clock.ts';
import { HttpTransport } from '../../../shared/platform/http-transport.ts';
import type { HttpRequest, HttpResponse, TlsOptions } from '../../../shared/platform/transport.ts';
import { type Fault, type FaultRule, FaultRules } from '../../../shared/simulator/fault-rules.ts';

const HOST = '127.0.0.1';
const PER_HOP = new Set(['accept-encoding', 'host', 'connection', 'keep-alive', 'content-length', 'transfer-encoding']);

export interface ProxiedCall {
  /** "kubernetes", or a type from the catalog, such as "compute". */
  service: string;
  /** Addressed to the real server. */
  request: HttpRequest;
  sentAt: number;
  fault?: Fault['kind'];
  /** What the real server said, whatever the caller was told. */
  status?: number;
}

export type Matcher = FaultRule['when'];

export function calls(method: HttpRequest['method'], url: RegExp): Matcher {
  return (request) => request.method === method && url.test(request.url);
}

export const boots = calls('POST', /\/servers$/);
export const logins = calls('POST', /\/auth\/tokens$/);
export const watches = calls('GET', /[?&]watch=(true|1)(&|$)/);

/** Stands in front of the lab's servers, on one loopback port for each, and does to requests what its rules say. */
export class FaultProxy {
  readonly calls: ProxiedCall[] = [];
  /** Every token that Keystone issued through here. */
  readonly tokens = new Set<string>();
  private readonly rules = new FaultRules();
  private readonly transport = new HttpTransport();
  private readonly fronts = new Map<string, { service: string; listener: Server; origin: Promise<string> }>();
  private readonly openWatches = new Set<ServerResponse>();
  private readonly delays = new Set<AbortController>();

  /** The URL that reaches `url` through this proxy, in plain HTTP. */
  async front(service: string, url: string, tls?: TlsOptions) {
    const { origin, hostname } = new URL(url);
    if (hostname !== HOST) throw new Error(`${url} is not in the lab: the proxy forwards only to ${HOST}`);
    if (!this.fronts.has(origin)) {
      const listener = createServer({ keepAliveTimeout: HOUR }, (incoming, outgoing) => {
        this.serve(service, origin, tls, incoming, outgoing).catch(() => outgoing.destroy());
      }).listen(0, HOST);
      const ready = once(listener, 'listening').then(
        () => `http://${HOST}:${(listener.address() as AddressInfo).port}`,
      );
      this.fronts.set(origin, { service, listener, origin: ready });
    }
    return url.replace(origin, await this.fronts.get(origin)!.origin);
  }

  /** Returns a function that removes the rule. `refuse` resets the connection: a request must be read to match. */
  inject(rule: FaultRule) {
    return this.rules.inject(rule);
  }

  /** Matches every request to one service. */
  to(service: string): Matcher {
    return ({ url }) => this.fronts.get(new URL(url).origin)?.service === service;
  }

  seen(when: Matcher) {
    return this.calls.filter(({ request }) => when(request));
  }

  /** Hands the real server a request that a fault kept from it, at a moment that the test chooses. */
  async deliver(call: ProxiedCall) {
    const response = await this.transport.send(call.request);
    call.status = response.status;
    return response;
  }

  /** Breaks the connection of every open watch, and says how many there were. */
  cutWatches() {
    const open = [...this.openWatches];
    for (const outgoing of open) outgoing.destroy();
    return open.length;
  }

  async close() {
    for (const delay of this.delays) delay.abort();
    for (const { listener } of this.fronts.values()) listener.close().closeAllConnections();
    await this.transport.close();
  }

  private async serve(
    service: string,
    origin: string,
    tls: TlsOptions | undefined,
    incoming: IncomingMessage,
    outgoing: ServerResponse,
  ) {
    const body = (await text(incoming)) || undefined;
    const method = incoming.method as HttpRequest['method'];
    const headers = endToEnd(incoming.headers);
    const request = { method, url: origin + incoming.url, headers, body, tls, timeoutMs: HOUR };
    const { fault, delayMs, takesEffect, answer } = this.rules.fateOf(request);
    const call: ProxiedCall = { service, request, sentAt: Date.now(), fault };
    this.calls.push(call);
    if (delayMs > 0) await this.pause(delayMs);

    if (watches(request)) {
      if (answer === 'genuine') return this.relayWatch(call, outgoing);
    } else if (takesEffect) {
      const response = await this.deliver(call);
      if (answer === 'genuine') return reply(outgoing, logins(request) ? await this.reroute(response) : response);
    }
    if (typeof answer === 'object') reply(outgoing, answer);
    else if (answer !== 'silence') outgoing.destroy();
  }

  private async pause(ms: number) {
    const delay = new AbortController();
    this.delays.add(delay);
    await systemClock.sleep(ms, delay.signal);
    this.delays.delete(delay);
    delay.signal.throwIfAborted();
  }

  private async relayWatch(call: ProxiedCall, outgoing: ServerResponse) {
    if (outgoing.destroyed) return;
    const left = new AbortController();
    this.openWatches.add(outgoing);
    outgoing.once('close', () => {
      this.openWatches.delete(outgoing);
      left.abort();
    });
    const { status, lines } = await this.transport.stream({ ...call.request, signal: left.signal });
    call.status = status;
    outgoing.writeHead(status, { 'content-type': 'application/json' }).flushHeaders();
    for await (const line of lines) outgoing.write(`${line}\n`);
    outgoing.end();
  }

  /** Points a token's catalog at this proxy, so that every later call comes through it too. */
  private async reroute(response: HttpResponse): Promise<HttpResponse> {
    const token = response.headers['x-subject-token'];
    if (!token) return response;
    this.tokens.add(token);
    const answer = JSON.parse(response.body);
    for (const { type, endpoints } of answer.token.catalog ?? []) {
      for (const endpoint of endpoints) endpoint.url = await this.front(type, endpoint.url);
    }
    return { ...response, body: JSON.stringify(answer) };
  }
}

function endToEnd(headers: object) {
  const kept = Object.entries(headers).filter(([name]) => !PER_HOP.has(name));
  return Object.fromEntries(kept.map(([name, value]) => [name, String(value)]));
}

function reply(outgoing: ServerResponse, { status, headers, body }: HttpResponse) {
  outgoing.writeHead(status, endToEnd(headers)).end(body);
}
