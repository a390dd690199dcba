import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { UserError } from '../platform/user-error.ts';
import { messageOf } from '../text/plain.ts';
import type { Metrics } from './metrics.ts';

export interface MonitoringServer {
  url: string;
  close(): Promise<void>;
}

interface Answer {
  status: number;
  body: string;
  contentType?: string;
}

/** Serves /metrics and the two probes. Port 0 takes any free one. */
export async function serveMonitoring(metrics: Metrics, host: string, port: number): Promise<MonitoringServer> {
  const server = createServer(({ method, url = '' }, response) => {
    void answer(metrics, method, url.split('?')[0])
      .catch((error: unknown): Answer => ({ status: 500, body: `${messageOf(error)}\n` }))
      .then(({ status, body, contentType = 'text/plain; charset=utf-8' }) =>
        response.writeHead(status, { 'content-type': contentType, allow: 'GET, HEAD' }).end(body),
      );
  });
  await once(server.listen(port, host), 'listening').catch((error: unknown) => {
    throw new UserError(`Cannot serve metrics: ${messageOf(error)}. Check --metrics-port and --metrics-address.`);
  });
  return {
    url: `http://${host.includes(':') ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    close: async () => {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}

async function answer(metrics: Metrics, method: string | undefined, path: string | undefined): Promise<Answer> {
  if (method !== 'GET' && method !== 'HEAD') return { status: 405, body: 'only GET and HEAD\n' };
  switch (path) {
    case '/healthz':
      // A restart mends no outage. That this is answered at all shows the process is not wedged.
      return { status: 200, body: 'ok\n' };
    case '/readyz': {
      const why = metrics.whyNotReady();
      return why ? { status: 503, body: `${why}\n` } : { status: 200, body: 'ok\n' };
    }
    case '/metrics':
      return { status: 200, ...(await metrics.scrape()) };
    default:
      return { status: 404, body: 'try /metrics, /healthz or /readyz\n' };
  }
}
