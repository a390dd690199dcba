import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { UserError } from '../../../shared/platform/user-error.ts';
import type { Runtime } from '../../../shared/reconcile/runtime.ts';
import { messageOf } from '../../../shared/text/plain.ts';
import { loadAssets } from '../assets.ts';
import { consoleApp } from './app.ts';
import { kubernetesSignIn } from './kubernetes-sign-in.ts';
import { linkSignIn } from './sign-in.ts';

const MAX_CONNECTIONS = 256;

export interface ConsoleOptions {
  /** The cluster's address, which is only shown. */
  server: string;
  /** Absent, or 0: any free one. */
  port?: number;
  readOnly?: boolean;
  /** With this, users sign in with Kubernetes tokens. Without it, by a link, and only from this host. */
  kubernetes?: { audience: string; address: string };
}

export interface RunningConsole {
  /** With `?token=`, unless users sign in with Kubernetes tokens. */
  url: string;
  close(): Promise<void>;
}

/** It calls neither the cluster nor the queues until somebody looks. */
export async function startConsole(runtime: Runtime, options: ConsoleOptions): Promise<RunningConsole> {
  const { server, port = 0, readOnly = false, kubernetes } = options;
  const host = kubernetes?.address ?? '127.0.0.1';
  const token = randomBytes(24).toString('hex');
  const signIn = kubernetes ? kubernetesSignIn(runtime, kubernetes.audience) : linkSignIn(runtime, token);
  const stop = new AbortController();
  const app = consoleApp(runtime, { signIn, assets: await loadAssets(), server, readOnly, signal: stop.signal });

  const listener = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  const http = createServer((request, response) => void listener(request, response));
  http.maxConnections = MAX_CONNECTIONS;
  await once(http.listen(port, host), 'listening').catch((error: NodeJS.ErrnoException) => {
    const why = error.code === 'EADDRINUSE' ? 'another program uses it' : messageOf(error);
    throw new UserError(`Cannot serve the console on port ${port} of ${host}: ${why}.`);
  });
  http.on('error', (error) => runtime.log.warn({}, `The console could not take a connection: ${error.message}`));
  const origin = `http://${host.includes(':') ? `[${host}]` : host}:${(http.address() as AddressInfo).port}`;
  return {
    url: kubernetes ? `${origin}/` : `${origin}/?token=${token}`,
    close: async () => {
      stop.abort();
      const closed = once(http.close(), 'close');
      http.closeAllConnections();
      await closed;
    },
  };
}
