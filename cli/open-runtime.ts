import { DEFAULT_HISTORY_DAYS, type History } from '../shared/history/history.ts';
import { API_CHOICES } from '../shared/machines/apis.ts';
import { webhookNotifier } from '../shared/monitoring/webhook.ts';
import { systemClock } from '../shared/platform/clock.ts';
import { HttpTransport } from '../shared/platform/http-transport.ts';
import type { Log } from '../shared/platform/log.ts';
import type { Meter } from '../shared/platform/meter.ts';
import { systemRandom } from '../shared/platform/random.ts';
import { readOnly } from '../shared/platform/read-only.ts';
import type { QueueAddress } from '../shared/reconcile/queue-address.ts';
import { createRuntime, patientRuntime, type Runtime } from '../shared/reconcile/runtime.ts';
import { findQueues, withControllersHistory } from './find-queues.ts';
import { lazyHistory, openHistoryAt, startHistory, withHistoryFlags } from './open-history.ts';
import { LazyQueues, namesQueues, openQueuesAt, type QueuePlace, queuePlaceOf } from './open-queues.ts';
import { apiOf, type ClusterOptions, type HistoryOptions, policyOf, type PolicyOptions } from './options.ts';

export interface OpenOptions {
  /** False refuses a folder with no embedded queue: an empty new one would say that all is well. Nor is a history made. */
  createQueue?: boolean;
  /** Refuses every request that could change the cluster or the cloud, and adds nothing to the history. */
  onlyReads?: boolean;
  /** The command as typed. With this, queues that no flag names are looked up in the cluster. */
  words?: readonly string[];
  meter?: Meter;
  /** A webhook to tell of problems. */
  notifyUrl?: string;
  uiUrl?: string;
}

export interface Opened {
  /** Its queues and its history are opened by their first use. */
  runtime: Runtime;
  server: string;
  queuePlace: QueuePlace;
  /** For a command that wants to hear of a wrong folder, stack or AWS login before it does anything. */
  openQueues(): Promise<void>;
  close(): Promise<void>;
}

export async function openRuntime(
  options: ClusterOptions & PolicyOptions & HistoryOptions,
  log: Log,
  { createQueue = true, onlyReads = false, words, meter, notifyUrl, uiUrl }: OpenOptions = {},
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
    runtime.queueAddress = withHistoryFlags(opened.address, options);
    return opened.queues;
  });
  const queueAddress = async (): Promise<QueueAddress> => queues.open().then(() => runtime.queueAddress!);
  const isController = createQueue && !onlyReads;
  const { historyDays = DEFAULT_HISTORY_DAYS } = options;
  const beside = lazyHistory(async () => {
    const address = await queueAddress();
    if (isController) return openHistoryAt(address, log, historyDays);
    const asks = 'urls' in address && options.queueUrl;
    return openHistoryAt(asks ? await withControllersHistory(patientRuntime(runtime), address) : address, log);
  });
  const history: History = onlyReads ? { ...beside, add: () => Promise.resolve() } : beside;
  const transport = new HttpTransport();
  const namespace = options.allNamespaces ? undefined : (options.namespace ?? config.namespace);
  const runtime: Runtime = createRuntime({
    clock: systemClock,
    random: systemRandom,
    transport: onlyReads ? readOnly(transport) : transport,
    cluster: config.access,
    queues,
    history: historyDays > 0 ? history : undefined,
    log,
    meter,
    notifiers: notifyUrl === undefined ? [] : [webhookNotifier(transport, () => notifyUrl)],
    uiUrl,
    namespace,
    apis,
    policy: policyOf(options),
  });
  return {
    runtime,
    server: config.server,
    queuePlace,
    openQueues: async () => {
      const address = await queueAddress();
      if (isController) await startHistory(runtime.history, address, log);
    },
    close: async () => {
      await runtime.recorder.close();
      queues.close();
      await transport.close();
    },
  };
}
