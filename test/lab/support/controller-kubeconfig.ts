import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import type { ApiServer } from '../../contract/kubernetes-api.ts';
import type { FaultProxy } from './fault-proxy.ts';

/** The one place that decides who a controller is in the lab's cluster, and how it gets there. */
export async function writeControllerKubeconfig(dir: string, { origin, token, tls }: ApiServer, proxy?: FaultProxy) {
  const cluster = proxy
    ? { server: await proxy.front('kubernetes', origin, tls) }
    : { server: origin, 'certificate-authority-data': btoa(tls!.ca!) };
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': 'lab',
    clusters: [{ name: 'lab', cluster }],
    users: [{ name: 'controller', user: { token } }],
    contexts: [{ name: 'lab', context: { cluster: 'lab', user: 'controller' } }],
  };
  const path = join(dir, 'kubeconfig');
  writeFileSync(path, stringify(config), { mode: 0o600 });
  return { path, token };
}
