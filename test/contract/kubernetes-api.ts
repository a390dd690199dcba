import type { HttpRequest, TlsOptions, Transport } from '../../shared/platform/transport.ts';

export interface ApiServer {
  transport: Transport;
  origin: string;
  token: string;
  tls?: TlsOptions;
}

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- raw answers, whose shape is what the tests assert
export type Json = any;

/** Raw HTTP to a Kubernetes API server, with JSON answers parsed. */
export function rawApi({ transport, origin, token, tls }: ApiServer) {
  const request = (method: HttpRequest['method'], path: string, body?: unknown, headers = {}): HttpRequest => ({
    method,
    url: origin + path,
    headers: {
      authorization: `Bearer ${token}`,
      'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
      ...headers,
    },
    body: body === undefined ? undefined : JSON.stringify(body),
    timeoutMs: 30_000,
    tls,
  });
  const call = async (...args: Parameters<typeof request>): Promise<{ status: number; body: Json }> => {
    const { status, headers, body } = await transport.send(request(...args));
    return { status, body: headers['content-type']?.includes('json') ? JSON.parse(body) : body };
  };
  return {
    call,
    /** The body of an answer that must be a success. */
    async ok(...args: Parameters<typeof request>): Promise<Json> {
      const { status, body } = await call(...args);
      if (status >= 300) throw new Error(`${args[0]} ${args[1]}: ${status} ${JSON.stringify(body)}`);
      return body;
    },
    /** Opens a watch, and gives a function that reads it to its end. */
    async watch(path: string): Promise<() => Promise<Json[]>> {
      const { lines } = await transport.stream(request('GET', path));
      return async () => {
        const events = [];
        for await (const line of lines) events.push(JSON.parse(line));
        return events;
      };
    },
  };
}
