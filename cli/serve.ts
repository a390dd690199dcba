import { setFlagsFromString } from 'node:v8';
import { requireServed } from '../shared/machines/apis.ts';
import type { Metrics } from '../shared/monitoring/metrics.ts';
import type { MonitoringServer } from '../shared/monitoring/server.ts';
import { checkedWebhookUrl } from '../shared/monitoring/webhook.ts';
import { systemClock } from '../shared/platform/clock.ts';
import { allFinished } from '../shared/platform/concurrency.ts';
import { UserError } from '../shared/platform/user-error.ts';
import { QUEUE_NAMES } from '../shared/queue/queues.ts';
import { patientRuntime, type Runtime } from '../shared/reconcile/runtime.ts';
import { createLog, type LogOptions } from './logging.ts';
import { type Opened, openRuntime } from './open-runtime.ts';
import type { ClusterOptions, MetricsOptions, PolicyOptions } from './options.ts';
import { abandonOutputSoon } from './output.ts';
import { stopSignal } from './shutdown.ts';
import { checkUiOptions, DEFAULT_UI_AUDIENCE, type UiOptions } from './ui/options.ts';
import type { RunningConsole } from './ui/server/console.ts';

export type ServeOptions = ClusterOptions &
  PolicyOptions &
  LogOptions &
  MetricsOptions &
  UiOptions & { notifyUrl?: string };

export interface Service {
  /** False for one whose AWS role need allow nothing but sending. */
  readsQueues: boolean;
  /** It opens no queue, and its requests to change the cluster or a cloud are refused before they leave. */
  onlyReads?: boolean;
  work(runtime: Runtime, signal: AbortSignal): Promise<void>;
}

/** What the long-running commands share: checks at the start, metrics, and a clean stop. */
export async function serve(options: ServeOptions, service: Service): Promise<void> {
  const notifyUrl = options.notifyUrl ? checkedWebhookUrl(options.notifyUrl, '--notify-url') : undefined;
  checkUiOptions(options);
  // On a large host V8 would let garbage grow to four times the live heap.
  setFlagsFromString('--heap-growing-percent=50');
  const log = await createLog(options);
  const signal = stopSignal(log);
  const monitoring = await startMonitoring(options);
  let opened: Opened | undefined;
  let ui: RunningConsole | undefined;
  try {
    opened = await openRuntime(options, log, {
      meter: monitoring?.metrics,
      onlyReads: service.onlyReads,
      notifyUrl,
      uiUrl: options.uiUrl,
    });
    const { runtime, server } = opened;
    const queuePlace = service.onlyReads ? { observing: true } : opened.queuePlace;
    await checkAccess({ ...opened, runtime: patientRuntime(runtime) }, service);
    if (monitoring) runtime.queues = monitoring.metrics.watch(runtime.queues, { depths: service.readsQueues });
    ui = await startUi(opened, options);
    const addresses = { metrics: monitoring?.url, ui: ui?.url };
    log.info({ server, namespace: runtime.namespace ?? '(all)', ...queuePlace, ...addresses }, 'started');
    await service.work(runtime, signal);
    log.info({}, 'stopped');
  } finally {
    await ui?.close();
    await opened?.close();
    await monitoring?.close();
    abandonOutputSoon();
  }
}

async function startMonitoring({
  metricsPort,
  metricsAddress,
}: MetricsOptions): Promise<(MonitoringServer & { metrics: Metrics }) | undefined> {
  if (metricsPort === undefined) {
    if (metricsAddress) throw new UserError('--metrics-address needs --metrics-port.');
    return undefined;
  }
  const { Metrics } = await import('../shared/monitoring/metrics.ts');
  const { serveMonitoring } = await import('../shared/monitoring/server.ts');
  const metrics = new Metrics(systemClock);
  return { metrics, ...(await serveMonitoring(metrics, metricsAddress ?? '127.0.0.1', metricsPort)) };
}

async function startUi({ runtime, server }: Opened, options: UiOptions): Promise<RunningConsole | undefined> {
  const { uiPort: port, uiAddress: address = '127.0.0.1', uiAudience: audience = DEFAULT_UI_AUDIENCE } = options;
  if (port === undefined) return undefined;
  const { startConsole } = await import('./ui/server/console.ts');
  return startConsole(runtime, { server, port, readOnly: options.uiReadOnly, kubernetes: { address, audience } });
}

/** A wrong address, role, CRD or queue should stop the start, where someone is looking. Later outages are waited out. */
async function checkAccess(opened: Opened, { readsQueues, onlyReads }: Service): Promise<void> {
  const { kube, apis, namespace, queues, policy } = opened.runtime;
  await requireServed(kube, apis, { namespace, selector: policy.selector });
  if (!onlyReads) await opened.openQueues();
  if (readsQueues) await allFinished(QUEUE_NAMES.map((queue) => queues.depth(queue)));
}
