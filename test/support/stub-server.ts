import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import { createServer as createTlsServer, type ServerOptions } from 'node:https';
import type { AddressInfo } from 'node:net';
import { generate } from 'selfsigned';
import { onTestFinished } from 'vitest';
import { HttpTransport } from '../../shared/platform/http-transport.ts';

/** The origin of a server on loopback that lasts for one test. */
export async function stubServer(listener: RequestListener, tls?: ServerOptions) {
  const server = tls ? createTlsServer(tls, listener) : createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return `${tls ? 'https' : 'http'}://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

export function realTransport() {
  const transport = new HttpTransport();
  onTestFinished(() => transport.close());
  return transport;
}

/** Good for 127.0.0.1. It is a CA too if its name ends in "CA". */
export async function certificate(name: string, ca?: { cert: string; key: string }) {
  const { cert, private: key } = await generate([{ name: 'commonName', value: name }], {
    keyType: 'ec',
    algorithm: 'sha256',
    ca,
    extensions: [
      { name: 'basicConstraints', cA: name.endsWith('CA') },
      { name: 'subjectAltName', altNames: [{ type: 7, ip: '127.0.0.1' }] },
    ],
  });
  return { cert, key };
}
