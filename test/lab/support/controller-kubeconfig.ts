import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import type { ApiServer } from '../../contract/kubernetes-api.ts';
import type { FaultProxy } from './fault-proxy.ts';
import { installAccount, printedManifests } from './manifests.ts';

/**
 * The one place that decides who a controller is in the lab's cluster, and how it gets there. It is the ServiceAccount
 * that `machineq manifests` prints, so every lab test also shows that those rights are enough.
 */
export async function writeControllerKubeconfig(
  dir: string,
  server: ApiServer,
  namespace: string,
  proxy?: FaultProxy,
  manifestFlags: string[] = [],
) {
  const { origin, tls } = server;
  const scope = manifestFlags.includes('-A') ? [] : ['--namespace', namespace];
  const flags = [...scope, '--image', 'machineq', '--plain-kubernetes', ...manifestFlags];
  const { objects } = await printedManifests(flags);
  const { token, uninstall } = await installAccount(server, objects);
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
  return { path, token, objects, uninstall };
}
