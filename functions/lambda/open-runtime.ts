import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { SQSClient } from '@aws-sdk/client-sqs';
import { pino } from 'pino';
import { DynamoHistory } from '../../shared/history/dynamodb.ts';
import type { Notifier } from '../../shared/lifecycle/notice.ts';
import { API_CHOICES } from '../../shared/machines/apis.ts';
import { webhookNotifier } from '../../shared/monitoring/webhook.ts';
import { systemClock as clock } from '../../shared/platform/clock.ts';
import { HttpTransport } from '../../shared/platform/http-transport.ts';
import type { Log } from '../../shared/platform/log.ts';
import { systemRandom as random } from '../../shared/platform/random.ts';
import { SqsQueues } from '../../shared/queue/sqs.ts';
import { createRuntime, type Runtime, type RuntimeOptions } from '../../shared/reconcile/runtime.ts';
import { requestHandler, secretReader } from './aws-calls.ts';
import { CloudWatchMeter } from './cloudwatch-meter.ts';
import { eksAccess } from './eks-access.ts';
import { secretUrl, topicNotifier } from './notifiers.ts';
import { SecretAccess } from './secret-access.ts';
import { readVariable, Settings, SETTINGS_VARIABLE, Wiring, WIRING_VARIABLE } from './settings.ts';

/** Builds everything from the function's environment. It makes no call. */
export function openRuntime(): { runtime: Runtime; meter: CloudWatchMeter } {
  const { logLevel, api, ...settings } = readVariable(SETTINGS_VARIABLE, Settings);
  const wiring = readVariable(WIRING_VARIABLE, Wiring);
  const log = pino<never>({
    level: logLevel,
    base: undefined,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level) => ({ level }) },
  });
  const client = new SQSClient({ requestHandler, useQueueUrlAsEndpoint: false });
  const queues = new SqsQueues({ client, urls: wiring.queues });
  const meter = new CloudWatchMeter(wiring.service);
  const access = reachCluster(wiring.cluster, client, log);
  const notifiers = notifiersOf(wiring);
  return {
    runtime: createRuntime({
      ...settings,
      ...access,
      queueAddress: { urls: wiring.queues, history: wiring.history },
      history: wiring.history && new DynamoHistory(new DynamoDBClient({ requestHandler }), wiring.history, clock),
      apis: API_CHOICES[api],
      clock,
      random,
      queues,
      log,
      meter,
      notifiers,
      uiUrl: wiring.notify?.uiUrl,
    }),
    meter,
  };
}

/** Only the poll function tells of problems, and only its role may. */
function notifiersOf({ notify }: Wiring): Notifier[] {
  if (!notify) return [];
  const { topicArn, urlSecret } = notify;
  const url = urlSecret && secretUrl(urlSecret.id, secretReader(urlSecret), clock);
  return [topicNotifier(topicArn, clock), ...(url ? [webhookNotifier(new HttpTransport(), url)] : [])];
}

function reachCluster(
  cluster: Wiring['cluster'],
  sqs: SQSClient,
  log: Log,
): Pick<RuntimeOptions, 'cluster' | 'transport'> {
  const transport = new HttpTransport();
  if (cluster.kind === 'eks') return { transport, cluster: eksAccess(cluster, sqs.config.credentials, clock) };

  const secret = new SecretAccess({ secretId: cluster.id, read: secretReader(cluster), clock, log });
  return { transport: secret.watching(transport), cluster: secret.access };
}
