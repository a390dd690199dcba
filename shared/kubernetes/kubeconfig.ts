import { existsSync, readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { type Clock, systemClock } from '../platform/clock.ts';
import { UserError } from '../platform/user-error.ts';
import { decodeText } from '../text/decode.ts';
import { messageOf } from '../text/plain.ts';
import { authProvider } from './auth-provider.ts';
import type { ClusterAccess, ClusterEndpoint } from './client.ts';
import { ExecPlugin } from './exec-plugin.ts';
import { endpointOf, type ReadNamedFile, sendsCredentials } from './kubeconfig-endpoint.ts';
import { chooseContext, type Chosen, type Kubeconfig, KubeconfigError, readKubeconfig } from './kubeconfig-format.ts';

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

export interface ClusterConfig {
  access: ClusterAccess;
  server: string;
  /** The context's own namespace. */
  namespace: string;
}

/** Looks where kubectl does: the given file, then KUBECONFIG, ~/.kube/config and the pod's service account. */
export function loadKubeconfig(file?: string, context?: string): ClusterConfig {
  if (file && !existsSync(file)) throw new UserError(`The kubeconfig ${file} does not exist.`);
  const listed = process.env.KUBECONFIG
    ? process.env.KUBECONFIG.split(delimiter)
    : [join(homedir(), '.kube', 'config')];
  const candidates = file ? [file] : listed;
  const files = candidates
    .filter((path) => existsSync(path))
    .map((path) => parsed(path, () => decodeText(readFileSync(path))));
  if (files.some((each) => each['current-context'] || each.contexts?.length || each.clusters?.length))
    return configured(chosenIn(files, context), systemClock);

  const nothing = `No kubeconfig at ${candidates.join(', ')}${files.length > 0 ? ' names a cluster' : ''}`;
  // A file or a context that was asked for by name must not turn into whichever cluster we happen to run in.
  if (file || context) throw new UserError(`${nothing}.`);
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = '443' } = process.env;
  if (!host) throw new UserError(`${nothing}, and this is not a pod. Pass --kubeconfig FILE.`);
  return serviceAccountConfig(host, port);
}

/** Relative paths start from the folder of `source`. */
export function parseKubeconfig(text: string, source: string, clock = systemClock): ClusterConfig {
  return configured(chosenIn([parsed(source, () => text)]), clock);
}

export function serviceAccountConfig(host: string, port: string, folder = SERVICE_ACCOUNT): ClusterConfig {
  const [source, namespace] = [join(folder, 'token'), join(folder, 'namespace')];
  if (!existsSync(source))
    throw new UserError(`This pod has no service account token at ${source}. Mount it, or pass --kubeconfig FILE.`);
  const server = `https://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  const ca = existsSync(join(folder, 'ca.crt')) ? 'ca.crt' : undefined;
  const chosen = {
    cluster: { value: { server, 'certificate-authority': ca }, source, path: 'cluster' },
    user: { value: { tokenFile: 'token' }, source, path: 'user' },
    userName: '',
    namespace: existsSync(namespace) ? decodeText(readFileSync(namespace)).trim() : undefined,
  };
  return configured(chosen, systemClock);
}

function parsed(source: string, text: () => string): Kubeconfig {
  try {
    return readKubeconfig(text(), source);
  } catch (error) {
    throw new KubeconfigError(source, messageOf(error));
  }
}

function chosenIn(files: Kubeconfig[], context?: string): Chosen {
  const name = context || files.map((file) => file['current-context']).find(Boolean);
  if (!name) throw new UserError('The kubeconfig has no current context. Pass --context NAME.');
  return chooseContext(files, name);
}

function configured(chosen: Chosen, clock: Clock): ClusterConfig {
  const readFile = rotatingFiles();
  const first = endpointOf(chosen, readFile);
  const signIn = pluginOf(chosen, first, clock) ?? ((endpoint) => endpoint);
  return {
    access: async () => signIn(endpointOf(chosen, readFile)),
    server: first.server,
    namespace: chosen.namespace || 'default',
  };
}

function pluginOf(
  { cluster, user }: Chosen,
  { headers, tls }: ClusterEndpoint,
  clock: Clock,
): ((endpoint: ClusterEndpoint) => Promise<ClusterEndpoint>) | undefined {
  if (!user || headers.authorization || !sendsCredentials(cluster.value.server)) return undefined;
  const { exec, 'auth-provider': provider } = user.value;
  if (provider) return authProvider(provider);
  if (!exec || tls?.cert) return undefined;
  const plugin = new ExecPlugin(exec, user.source, cluster.value, clock);
  return (endpoint) => plugin.signIn(endpoint);
}

/** Reads afresh each time. While a file is missing or empty, as in the middle of a rotation, its last text stands. */
function rotatingFiles(): ReadNamedFile {
  const lastTexts = new Map<string, string>();
  return (name, source) => {
    const path = resolve(dirname(source), name);
    try {
      const text = decodeText(readFileSync(path));
      if (!text.trim()) throw new Error(`${path} is empty`);
      lastTexts.set(path, text);
      return text;
    } catch (error) {
      const last = lastTexts.get(path);
      if (last === undefined) throw error;
      return last;
    }
  };
}
