import { homedir } from 'node:os';
import { join } from 'node:path';
import { systemClock } from '../shared/platform/clock.ts';
import { HttpTransport } from '../shared/platform/http-transport.ts';
import type { Log } from '../shared/platform/log.ts';
import { systemRandom } from '../shared/platform/random.ts';
import { createRuntime, type Runtime } from '../shared/steps/runtime.ts';
import { type ClusterOptions, policyOf, type PolicyOptions } from './options.ts';

export interface Opened {
  runtime: Runtime;
  server: string;
  stateDir: string;
  close(): Promise<void>;
}

export async function openRuntime(options: ClusterOptions & PolicyOptions, log: Log): Promise<Opened> {
  // Loaded here, so that --help and the offline commands start quickly.
  const { loadKubeconfig } = await import('../shared/kubernetes/kubeconfig.ts');
  const { EmbeddedQueues } = await import('../shared/queue/embedded.ts');
  const config = loadKubeconfig(options.kubeconfig, options.context);
  const stateDir = options.stateDir ?? defaultStateDir(config.server);
  const platform = { clock: systemClock, random: systemRandom };
  const queues = new EmbeddedQueues({ ...platform, stateDir, onWarning: (message) => log.warn({ stateDir }, message) });
  const transport = new HttpTransport();
  const namespace = options.allNamespaces ? undefined : (options.namespace ?? config.namespace);
  return {
    runtime: createRuntime({
      ...platform,
      transport,
      cluster: config.access,
      queues,
      log,
      namespace,
      policy: policyOf(options),
    }),
    server: config.server,
    stateDir,
    close: async () => {
      queues.close();
      await transport.close();
    },
  };
}

/** One folder for each cluster, so that two controllers never take each other's messages. */
function defaultStateDir(server: string): string {
  const { host, pathname } = new URL(server);
  const name = (host + pathname).replace(/\/$/, '').replace(/[^\w.-]+/g, '_');
  return join(process.env.XDG_STATE_HOME || join(homedir(), '.local', 'state'), 'machineq', name);
}
