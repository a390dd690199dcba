import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { scratch } from '../cli/child.ts';

export function kubeconfigText(user: object, cluster: object = {}, rest: object = {}) {
  return stringify({
    'current-context': 'c',
    contexts: [{ name: 'c', context: { cluster: 'c', user: 'u' } }],
    clusters: [{ name: 'c', cluster: { server: 'https://cluster.test', ...cluster } }],
    users: [{ name: 'u', user }],
    ...rest,
  });
}

/** The path of a kubeconfig in a new folder. The files beside it may be run. */
export function kubeconfigFile(content: string | Buffer, beside: Record<string, string> = {}) {
  const folder = scratch();
  for (const [name, text] of Object.entries({ ...beside, kubeconfig: content }))
    writeFileSync(join(folder, name), text, { mode: 0o700 });
  return join(folder, 'kubeconfig');
}

/** Notes each run in the file `runs`, and prints its argument with RUN replaced by the number of the run. */
export const COUNTING_PLUGIN = `#!/bin/sh
runs="$(dirname "$0")/runs"
printf '%s\\n' "$KUBERNETES_EXEC_INFO" >> "$runs"
printf '%s' "$1" | sed "s/\\"RUN\\"/\\"$PREFIX$(grep -c '' "$runs")\\"/"
`;

export function execOf(status: object, rest: object = {}) {
  const apiVersion = 'client.authentication.k8s.io/v1';
  const args = [JSON.stringify({ kind: 'ExecCredential', apiVersion, status })];
  return { apiVersion, command: './plugin', args, interactiveMode: 'IfAvailable', ...rest };
}
