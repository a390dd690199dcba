import { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { SQSClient } from '@aws-sdk/client-sqs';
import { pino } from 'pino';
import { API_CHOICES } from '../../shared/machines/apis.ts';
import { SECOND, systemClock as clock } from '../../shared/platform/clock.ts';
import { HttpTransport } from '../../shared/platform/http-transport.ts';
import type { Log } from '../../shared/platform/log.ts';
import { systemRandom as random } from '../../shared/platform/random.ts';
import { SqsQueues } from '../../shared/queue/sqs.ts';
import { createRuntime, type Runtime, type RuntimeOptions } from '../../shared/reconcile/runtime.ts';
import { decodeText } from '../../shared/text/decode.ts';
import { CloudWatchMeter } from './cloudwatch-meter.ts';
import { eksAccess } from './eks-access.ts';
import { SecretAccess } from './secret-access.ts';
import { readVariable, Settings, SETTINGS_VARIABLE, Wiring, WIRING_VARIABLE } from './settings.ts';

/** The SDK has no deadline of its own, so a subnet with no route to AWS would end in a bare Lambda timeout. */
const requestHandler = { connectionTimeout: 5 * SECOND, requestTimeout: 10 * SECOND, throwOnRequestTimeout: true };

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
  return {
    runtime: createRuntime({
      ...settings,
      ...access,
      queueAddress: { urls: wiring.queues },
      apis: API_CHOICES[api],
      clock,
      random,
      queues,
      log,
      meter,
    }),
    meter,
  };
}

function reachCluster(
  cluster: Wiring['cluster'],
  sqs: SQSClient,
  log: Log,
): Pick<RuntimeOptions, 'cluster' | 'transport'> {
  const transport = new HttpTransport();
  if (cluster.kind === 'eks') return { transport, cluster: eksAccess(cluster, sqs.config.credentials, clock) };

  const client = new SecretsManagerClient({ requestHandler, region: cluster.region });
  const read = async (): Promise<string | undefined> => {
    const { SecretString, SecretBinary } = await client.send(new GetSecretValueCommand({ SecretId: cluster.id }));
    return SecretString ?? (SecretBinary && decodeText(SecretBinary));
  };
  const secret = new SecretAccess({ secretId: cluster.id, read, clock, log });
  return { transport: secret.watching(transport), cluster: secret.access };
}
