import { setMaxListeners } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { runAll } from '../../functions/all.ts';
import { settingsOf } from '../../infra/settings.ts';
import { DeadLetter } from '../../shared/lifecycle/dead-letter.ts';
import { MINUTE, SECOND, systemClock } from '../../shared/platform/clock.ts';
import type { Log } from '../../shared/platform/log.ts';
import { systemRandom } from '../../shared/platform/random.ts';
import { type Delivery, MAX_BATCH, type Queues } from '../../shared/queue/queues.ts';
import type { Runtime } from '../../shared/reconcile/runtime.ts';
import { SimulatedCloud } from '../../shared/simulator/cloud/cloud.ts';
import { SimulatedCluster } from '../../shared/simulator/cluster/cluster.ts';
import { type LoopbackServer, serveOnLoopback } from '../../shared/simulator/loopback.ts';
import { SAMPLE_NAMESPACE, sampleSecrets } from '../../shared/simulator/samples.ts';
import { parseJson } from '../../shared/text/json.ts';
import { openRuntime } from '../open-runtime.ts';
import { type LocalStack, openLocalStack } from './aws/local-stack.ts';
import { Fleet } from './fleet.ts';
import { Stranger } from './stranger.ts';

/** Longer than an ordinary build here, which would otherwise count as stuck. */
export const STUCK_AFTER_MS = 5 * SECOND;
export const BOOT_GRACE_MS = 5 * SECOND;
const TIMINGS = { bind: 300, spawn: SECOND };

/** A simulated cluster and cloud on loopback, with the real controller running against them. */
export interface Stage {
  cloud: SimulatedCloud;
  cluster: SimulatedCluster;
  runtime: Runtime;
  /** Present when the controller runs as on AWS. */
  stack?: LocalStack;
  fleet: Fleet;
  stranger: Stranger;
  /** Where faults are injected. */
  wires: Record<'cluster' | 'cloud', LoopbackServer>;
  folder: string;
  kubeconfig: string;
  stateDir: string;
  /** Settles when the controller has stopped. */
  running: Promise<void>;
  letters(): Promise<DeadLetter[]>;
  close(): Promise<void>;
}

export async function openStage(folder: string, log: Log, { aws = false } = {}): Promise<Stage> {
  const platform = { clock: systemClock, random: systemRandom };
  const cluster = new SimulatedCluster(platform);
  const cloud = new SimulatedCloud({ ...platform, origin: '', timings: TIMINGS });
  const wires = { cluster: await serveOnLoopback(cluster), cloud: await serveOnLoopback(cloud) };
  const closeWires = (): Promise<unknown> => Promise.all([wires.cluster.close(), wires.cloud.close()]);
  cloud.origin = wires.cloud.origin;
  for (const secret of sampleSecrets(cloud.cloudsYaml())) cluster.create(secret);

  try {
    const [kubeconfig, stateDir] = [join(folder, 'kubeconfig'), join(folder, 'state')];
    writeFileSync(kubeconfig, kubeconfigFor(wires.cluster.origin));
    const opened = await openRuntime(
      { kubeconfig, stateDir, stuckAfter: STUCK_AFTER_MS, bootGrace: BOOT_GRACE_MS },
      log,
    );
    await opened.openQueues();
    const stop = new AbortController();
    const fleet = new Fleet(cluster);
    const stack = aws ? await stackFor(opened.runtime, wires.cluster.origin) : undefined;
    setMaxListeners(0, stop.signal);
    const controller = stack?.run(stop.signal) ?? runAll(opened.runtime, stop.signal);
    const running = Promise.all([controller, fleet.playKubelets(stop.signal)]).then(() => {});
    return {
      cloud,
      cluster,
      runtime: opened.runtime,
      stack,
      fleet,
      stranger: new Stranger(cloud),
      wires,
      folder,
      kubeconfig,
      stateDir,
      running,
      letters: () => peekLetters(stack?.queues ?? opened.runtime.queues),
      close: async () => {
        stop.abort();
        await Promise.allSettled([running]);
        await opened.close();
        await closeWires();
      },
    };
  } catch (error) {
    await closeWires();
    throw error;
  }
}

function stackFor(runtime: Runtime, server: string): Promise<LocalStack> {
  const settings = settingsOf({
    namespace: SAMPLE_NAMESPACE,
    stuckAfter: { toMilliseconds: () => STUCK_AFTER_MS },
    bootGrace: { toMilliseconds: () => BOOT_GRACE_MS },
  });
  // The functions refuse a kubeconfig without credentials.
  return openLocalStack(runtime, settings, kubeconfigFor(server, { token: 'demo' }));
}

export function kubeconfigFor(server: string, user: { token?: string } = {}): string {
  const name = 'machineq-demo';
  return stringify({
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster: { server } }],
    users: [{ name, user }],
    contexts: [{ name, context: { cluster: name, user: name, namespace: SAMPLE_NAMESPACE } }],
    'current-context': name,
  });
}

/** Oldest first, each letter once. They are left on the queue. */
async function peekLetters(queues: Queues): Promise<DeadLetter[]> {
  const options = { max: MAX_BATCH, waitSeconds: 0, visibilitySeconds: MINUTE / SECOND };
  const held: Delivery[] = [];
  for (let batch; (batch = await queues.receive('dead-letter', options)).length > 0;) held.push(...batch);
  for (const { receipt } of held) await queues.putBack('dead-letter', receipt, 0);
  const letters = held.map(({ body }) => DeadLetter.parse(parseJson(body)));
  return [...new Map(letters.map((letter) => [letter.id, letter])).values()].sort((a, b) => a.at - b.at);
}
