import type { RequestOptions } from 'node:https';
import type { KubeConfig } from '@kubernetes/client-node';
import { quoted } from '../text/plain.ts';
import type { ClusterEndpoint } from './client.ts';
import type { User } from './kubeconfig-format.ts';

/** The forerunner of exec plugins, left to Kubernetes' own library. That is slow to load, so it is loaded on first use. */
export function authProvider(
  provider: NonNullable<User['auth-provider']>,
): (endpoint: ClusterEndpoint) => Promise<ClusterEndpoint> {
  let loaded: Promise<KubeConfig> | undefined;
  const load = async (): Promise<KubeConfig> => {
    const config = new (await import('@kubernetes/client-node')).KubeConfig();
    config.loadFromClusterAndUser(
      { name: 'unused', server: 'https://unused', skipTLSVerify: false },
      // The library's OIDC renewal always throws, in words that say nothing of an expired token.
      { name: 'user', authProvider: { ...provider, config: { ...provider.config, 'refresh-token': undefined } } },
    );
    return config;
  };
  return async (endpoint) => {
    const options: RequestOptions = {};
    await (await (loaded ??= load())).applyToHTTPSOptions(options);
    const authorization = (options.headers as Record<string, string> | undefined)?.Authorization;
    if (!authorization)
      throw new Error(
        `the auth-provider ${quoted(provider.name)} has no valid token. Log in again, or use an exec plugin.`,
      );
    return { ...endpoint, headers: { ...endpoint.headers, authorization } };
  };
}
