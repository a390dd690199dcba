import { API_CHOICES } from '../shared/machines/apis.ts';
import { webhookNotifier } from '../shared/monitoring/webhook.ts';
import { systemClock } from '../shared/platform/clock.ts';
import { HttpTransport } from '../shared/platform/http-transport.ts';
import type { Log } from '../shared/platform/log.ts';
import type { Meter } from '../shared/platform/meter.ts';
import { systemRandom } from '../shared/platform/random.ts';
import { readOnly } from '../shared/platform/read-only.ts';
import { createRuntime, patientRuntime, type Runtime } from '../shared/reconcile/runtime.ts';
import { findQueues } from './find-queues.ts';
import { LazyQueues, namesQueues, openQueuesAt, type QueuePlace, queuePlaceOf } from './open-queues.ts';
import { apiOf, type ClusterOptions, policyOf, type PolicyOptions } from './options.ts';

export interface OpenOptions {
  /** False refuses a folder with no embedded queue: an empty new one would say that all is well. */
  createQueue?: boolean;
  /** Refuses every request that could change the cluster or the cloud. */
  onlyReads?: boolean;
  /** The command as typed. With this, queues that no flag names are looked up in the cluster. */
  words?: readonly string[];
  meter?: Meter;
  /** A webhook to tell of problems. */
  notifyUrl?: string;
}

export interface Opened {
  /** Its queues are opened by their first use. */
  runtime: Runtime;
  server: string;
  queuePlace: QueuePlace;
  /** For a command that wants to hear of a wrong folder, stack or AWS login before it does anything. */
  openQueues(): Promise<void>;
  close(): Promise<void>;
}

export async function openRuntime(
  options: ClusterOptions & PolicyOptions,
  log: Log,
  { createQueue = true, onlyReads = false, words, meter, notifyUrl }: OpenOptions = {},
): Promise<Opened> {
  const apis = API_CHOICES[apiOf(options)];
  // Loaded here, so that --help and the offline commands start quickly.
  const { loadKubeconfig } = await import('../shared/kubernetes/kubeconfig.ts');
  const config = loadKubeconfig(options.kubeconfig, options.context);
  const queuePlace = queuePlaceOf(options, config.server);
  const queues = new LazyQueues(async () => {
    const place =
      words && !namesQueues(options)
        ? await findQueues(patientRuntime(runtime), options, words, queuePlace)
        : queuePlace;
    const opened = await openQueuesAt(place, log, createQueue);
    runtime.queueAddress = opened.address;
    return opened.queues;
  });
  const transport = new HttpTransport();
  const namespace = options.allNamespaces ? undefined : (options.namespace ?? config.namespace);
  const runtime: Runtime = createRuntime({
    clock: systemClock,
    random: systemRandom,
    transport: onlyReads ? readOnly(transport) : transport,
    cluster: config.access,
    queues,
    log,
    meter,
    notifiers: notifyUrl === undefined ? [] : [webhookNotifier(transport, () => notifyUrl)],
    namespace,
    apis,
    policy: policyOf(options),
  });
  return {
    runtime,
    server: config.server,
    queuePlace,
    openQueues: async () => void (await queues.open()),
    close: async () => {
      queues.close();
      await transport.close();
    },
  };
}
