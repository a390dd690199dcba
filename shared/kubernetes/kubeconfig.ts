import { existsSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node';
import { UserError } from '../platform/user-error.ts';
import { messageOf } from '../text/plain.ts';
import type { ClusterAccess } from './client.ts';

export interface ClusterConfig {
  access: ClusterAccess;
  server: string;
  /** The context's own namespace. */
  namespace: string;
}

/** Looks where kubectl does: the given file, then KUBECONFIG, ~/.kube/config and the pod's service account. */
export function loadKubeconfig(file?: string, context?: string): ClusterConfig {
  if (file !== undefined && !existsSync(file)) throw new UserError(`The kubeconfig ${file} does not exist.`);
  const candidates = process.env.KUBECONFIG
    ? process.env.KUBECONFIG.split(delimiter)
    : [join(homedir(), '.kube', 'config')];
  const files = file === undefined ? candidates.filter((path) => existsSync(path)) : [file];
  if (files.length > 0) {
    return configured(merged(files.map((path) => parsed(path, (config) => config.loadFromFile(path)))), context);
  }
  if (!process.env.KUBERNETES_SERVICE_HOST) {
    throw new UserError(`No kubeconfig at ${candidates.join(', ')}, and this is not a pod. Pass --kubeconfig FILE.`);
  }
  const config = new KubeConfig();
  config.loadFromCluster();
  return configured(config, context);
}

export function parseKubeconfig(text: string, source: string): ClusterConfig {
  return configured(parsed(source, (config) => config.loadFromString(text)));
}

function parsed(source: string, load: (config: KubeConfig) => void): KubeConfig {
  const config = new KubeConfig();
  try {
    load(config);
  } catch (error) {
    // A YAML error goes on to quote the file, which holds a token.
    throw new UserError(`Cannot read the kubeconfig ${source}: ${messageOf(error).split('\n')[0]}`);
  }
  return config;
}

/** As in kubectl, the first file to define a name wins. Look-ups take the first match, so order is enough. */
function merged(configs: KubeConfig[]): KubeConfig {
  const config = new KubeConfig();
  config.loadFromOptions({
    clusters: configs.flatMap(({ clusters }) => clusters),
    users: configs.flatMap(({ users }) => users),
    contexts: configs.flatMap(({ contexts }) => contexts),
    currentContext: configs.find(({ currentContext }) => currentContext)?.currentContext,
  });
  return config;
}

function configured(config: KubeConfig, contextName = config.getCurrentContext()): ClusterConfig {
  config.setCurrentContext(contextName);
  const context = config.getContextObject(contextName);
  const cluster = config.getCurrentCluster();
  if (!contextName) throw new UserError('The kubeconfig has no current context. Pass --context NAME.');
  if (!context) throw new UserError(`The kubeconfig has no context named "${contextName}".`);
  if (!cluster || !URL.canParse(cluster.server)) throw new UserError(`The context "${contextName}" has no server URL.`);
  // The library applies a cluster's TLS settings only when there is a user.
  if (!config.getCurrentUser()) config.addUser({ name: context.user });

  // Only its credentials are used. Without this, it refuses to hand them over for a plain-HTTP or proxied server.
  const { server, proxyUrl, skipTLSVerify } = cluster;
  config.clusters = [{ ...cluster, server: 'https://unused', proxyUrl: undefined }];

  const access: ClusterAccess = async () => {
    const options: RequestOptions = {};
    await config.applyToHTTPSOptions(options);
    const headers = Object.entries(options.headers ?? {}).map(([name, value]) => [name.toLowerCase(), String(value)]);
    if (options.auth) headers.push(['authorization', `Basic ${Buffer.from(options.auth).toString('base64')}`]);
    const [ca, cert, key] = [options.ca, options.cert, options.key].map((pem) =>
      (pem as Buffer | undefined)?.toString(),
    );
    return {
      server,
      headers: Object.fromEntries(headers) as Record<string, string>,
      tls: { ca, cert, key, servername: options.servername, insecure: skipTLSVerify },
      proxy: proxyUrl,
    };
  };
  return { access, server, namespace: context.namespace?.trim() || 'default' };
}
