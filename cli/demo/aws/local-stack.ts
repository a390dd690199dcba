import { existsSync } from 'node:fs';
import { devNull } from 'node:os';
import {
  type FunctionName,
  type Settings,
  SETTINGS_VARIABLE,
  type Wiring,
  WIRING_VARIABLE,
} from '../../../functions/lambda/settings.ts';
import { BUNDLE_FILE } from '../../../infra/bundle-path.ts';
import { DEFAULT_MAX_CONCURRENCY } from '../../../infra/settings.ts';
import {
  FORWARD_EVERY_SECONDS,
  FORWARD_FOR_SECONDS,
  FORWARD_TIMEOUT_SECONDS,
  STEP_TIMEOUT_SECONDS,
  VISIBILITY_SECONDS,
} from '../../../infra/timing.ts';
import { DEFAULT_HISTORY_DAYS } from '../../../shared/history/history.ts';
import { SECOND } from '../../../shared/platform/clock.ts';
import { UserError } from '../../../shared/platform/user-error.ts';
import { type Queues, WORK_QUEUES } from '../../../shared/queue/queues.ts';
import { SqsQueues } from '../../../shared/queue/sqs.ts';
import type { Runtime } from '../../../shared/reconcile/runtime.ts';
import { SAMPLE_ACCOUNT, serveAccount, type SimulatedAccount } from '../../../shared/simulator/aws/account.ts';
import { feedFromQueue } from '../../../shared/simulator/aws/event-source.ts';
import { type Json, parseJson } from '../../../shared/text/json.ts';
import { loadSqsSdk } from '../../open-queues.ts';
import { LocalFunction } from './function.ts';

const REGION = 'us-east-1';
const KUBECONFIG_SECRET = 'machineq/demo';
const CREDENTIALS = { accessKeyId: 'demo', secretAccessKey: 'demo' };

export interface LocalStack {
  functions: readonly LocalFunction[];
  account: SimulatedAccount;
  /** Through the SQS client. */
  queues: Queues;
  /** Settles once `signal` has aborted and every process has ended. */
  run(signal: AbortSignal): Promise<void>;
}

/** What the CDK stack deploys, on this computer. The runtime only lends its queue and its history to the stand-in. */
export async function openLocalStack(runtime: Runtime, settings: Settings, kubeconfig: string): Promise<LocalStack> {
  if (!existsSync(BUNDLE_FILE)) throw new UserError(`${BUNDLE_FILE} is missing. Run "npm run build" first.`);
  const { clock, log } = runtime;
  const { SQSClient } = await loadSqsSdk();
  const account = await serveAccount({ ...runtime, secrets: new Map([[KUBECONFIG_SECRET, kubeconfig]]) });
  const { endpoint, urls } = account;
  // All is spelt out, so that the user's own AWS settings cannot lead it elsewhere.
  const where = { endpoint, region: REGION, useFipsEndpoint: false, useDualstackEndpoint: false };
  const client = new SQSClient({ ...where, credentials: CREDENTIALS, defaultsMode: 'standard' });
  const queues = new SqsQueues({ client, urls });

  const env = environment(account, settings);
  const add = (name: FunctionName, timeoutSeconds: number): LocalFunction => {
    const onLine = (line: string): void => {
      const { _aws: isMetric, level, msg = line, ...fields } = (parseJson(line) ?? {}) as Json;
      delete fields.time;
      if (!isMetric)
        log[level === 'info' || level === 'warn' ? level : 'error']({ function: name, ...fields }, String(msg));
    };
    return new LocalFunction({ name, timeoutSeconds, env, onLine });
  };
  const forward = add('forward', FORWARD_TIMEOUT_SECONDS);
  const steps = WORK_QUEUES.map((queue) => ({ queue, step: add(queue, STEP_TIMEOUT_SECONDS) }));
  const functions = [forward, ...steps.map(({ step }) => step)];

  const schedule = async (signal: AbortSignal, fail: (error: Error) => void): Promise<void> => {
    while (!signal.aborted) {
      forward.invoke({ seconds: FORWARD_FOR_SECONDS }).catch(fail);
      await clock.sleep(FORWARD_EVERY_SECONDS * SECOND, signal);
    }
  };
  const limits = { maxConcurrency: DEFAULT_MAX_CONCURRENCY, visibilitySeconds: VISIBILITY_SECONDS };
  const run = async (signal: AbortSignal): Promise<void> => {
    try {
      await new Promise<void>((stopped, fail) => {
        schedule(signal, fail).then(stopped, fail);
        for (const { queue, step } of steps)
          feedFromQueue({ queues, queue, ...limits, invoke: (event) => step.invoke(event) }, signal).catch(fail);
      });
    } finally {
      queues.close();
      await Promise.all(functions.map((each) => each.stop()));
      await account.close();
    }
  };
  return { functions, account, queues, run };
}

function environment({ endpoint, urls }: SimulatedAccount, settings: Settings): Record<string, string> {
  const wiring: Wiring = {
    service: 'demo/MachineQ',
    queues: urls,
    history: { name: 'History', days: DEFAULT_HISTORY_DAYS },
    cluster: { kind: 'secret', id: KUBECONFIG_SECRET, region: REGION },
    notify: { topicArn: `arn:aws:sns:${REGION}:${SAMPLE_ACCOUNT}:Alarms` },
  };
  return {
    [SETTINGS_VARIABLE]: JSON.stringify(settings),
    [WIRING_VARIABLE]: JSON.stringify(wiring),
    AWS_ENDPOINT_URL: endpoint,
    AWS_REGION: REGION,
    AWS_ACCESS_KEY_ID: CREDENTIALS.accessKeyId,
    AWS_SECRET_ACCESS_KEY: CREDENTIALS.secretAccessKey,
    AWS_CONFIG_FILE: devNull,
    AWS_SHARED_CREDENTIALS_FILE: devNull,
    AWS_EC2_METADATA_DISABLED: 'true',
  };
}
