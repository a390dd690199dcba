import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { type Clock, HOUR, systemClock } from '../platform/clock.ts';
import type { HttpRequest, HttpResponse, HttpStream } from '../platform/transport.ts';
import { type Fate, type FaultRule, FaultRules } from './fault-rules.ts';

const HOST = '127.0.0.1';
/** The client keeps its own time limit and does not say what it is. */
const UNKNOWN_TIMEOUT_MS = 24 * HOUR;

export interface LoopbackServer {
  origin: string;
  /** As `SimulatedNetwork.inject`, but `refuse` resets the connection: a request must be read before it can match. */
  inject(rule: FaultRule): () => void;
  clearFaults(): void;
  close(): Promise<void>;
}

/** Serves a simulated server over real HTTP, on a free port unless one is given. */
export async function serveOnLoopback(
  server: SimulatedServer,
  { port = 0, clock = systemClock }: { port?: number; clock?: Clock } = {},
): Promise<LoopbackServer> {
  const faults = new FaultRules();
  const delayed = new Set<AbortController>();
  const listener = createServer().listen(port, HOST);
  await once(listener, 'listening');
  const origin = `http://${HOST}:${(listener.address() as AddressInfo).port}`;

  const serve = async (incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> => {
    const request = await readRequest(origin, incoming);
    const fate = faults.fateOf(request);
    if (fate.delayMs > 0) {
      const delay = new AbortController();
      delayed.add(delay);
      await clock.sleep(fate.delayMs, delay.signal);
      delayed.delete(delay);
      if (delay.signal.aborted) return;
    }
    await respond(server, request, fate, outgoing);
  };
  listener.on('request', (incoming, outgoing) => {
    serve(incoming, outgoing).catch((error: unknown) => {
      if (outgoing.headersSent) outgoing.destroy();
      else sendResponse({ status: 500, headers: { 'content-type': 'text/plain' }, body: String(error) }, outgoing);
    });
  });

  return {
    origin,
    inject: (rule) => faults.inject(rule),
    clearFaults: () => faults.clear(),
    close: () =>
      new Promise((resolve) => {
        for (const delay of delayed) delay.abort();
        listener.close(() => resolve());
        listener.closeAllConnections();
      }),
  };
}

async function readRequest(origin: string, incoming: IncomingMessage): Promise<HttpRequest> {
  return {
    method: incoming.method as HttpRequest['method'],
    url: origin + incoming.url,
    headers: Object.fromEntries(Object.entries(incoming.headers).map(([name, value]) => [name, String(value)])),
    body: (await text(incoming)) || undefined,
    timeoutMs: UNKNOWN_TIMEOUT_MS,
  };
}

async function respond(
  server: SimulatedServer,
  request: HttpRequest,
  fate: Fate,
  outgoing: ServerResponse,
): Promise<void> {
  const isWatch = server.watch && request.method === 'GET' && /[?&]watch=(true|1)(&|$)/.test(request.url);
  if (fate.answer === 'genuine') {
    return isWatch ? sendStream(server.watch!(request), outgoing) : sendResponse(server.handle(request), outgoing);
  }
  if (fate.takesEffect && !isWatch) server.handle(request);
  if (typeof fate.answer === 'object') sendResponse(fate.answer, outgoing);
  else if (fate.answer !== 'silence') outgoing.destroy();
}

function sendResponse({ status, headers, body }: HttpResponse, outgoing: ServerResponse): void {
  outgoing.writeHead(status, headers).end(body);
}

async function sendStream({ status, lines }: HttpStream, outgoing: ServerResponse): Promise<void> {
  const source = lines[Symbol.asyncIterator]();
  const leave = (): void => void source.return?.();
  if (outgoing.destroyed) return leave();
  outgoing.once('close', leave);
  outgoing.writeHead(status, { 'content-type': 'application/json' }).flushHeaders();
  for (let line = await source.next(); !line.done; line = await source.next()) outgoing.write(`${line.value}\n`);
  outgoing.end();
}

export interface SimulatedServer {
  handle(request: HttpRequest): HttpResponse;
  watch?(request: HttpRequest): HttpStream;
}
