import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { HistoryTable } from '../shared/history/table.ts';
import { systemClock } from '../shared/platform/clock.ts';
import type { Log } from '../shared/platform/log.ts';
import { systemRandom } from '../shared/platform/random.ts';
import { UserError } from '../shared/platform/user-error.ts';
import type { QueueAddress, SqsAddress } from '../shared/reconcile/queue-address.ts';
import {
  type Delivery,
  type Depth,
  type Outgoing,
  QUEUE_NAMES,
  type QueueName,
  type Queues,
  type ReceiveOptions,
} from '../shared/queue/queues.ts';
import { AWS_DEADLINE_MS, awsError, withDeadline } from '../shared/errors/aws-call.ts';
import type { QueueUrls } from '../shared/queue/sqs.ts';
import { messageOf } from '../shared/text/plain.ts';
import type { QueueOptions, SqsOptions } from './options.ts';
import { ownPod } from './own-pod.ts';

export type SqsPlace = { stack: string } | SqsAddress;
export type QueuePlace = SqsPlace | { stateDir: string };

/** Undefined unless the flags ask for SQS. */
export function sqsPlaceOf({ stack, queueUrl }: SqsOptions): SqsPlace | undefined {
  if (stack !== undefined) return { stack };
  if (!queueUrl) return undefined;
  const missing = QUEUE_NAMES.filter((queue) => !queueUrl[queue]);
  if (missing.length > 0) throw new UserError(`--queue-url is also needed for: ${missing.join(', ')}.`);
  return { urls: queueUrl as QueueUrls };
}

export function namesQueues({ stateDir, stack, queueUrl }: QueueOptions): boolean {
  return (stateDir ?? stack ?? queueUrl) !== undefined;
}

export function queuePlaceOf(options: QueueOptions, server: string): QueuePlace {
  return sqsPlaceOf(options) ?? { stateDir: options.stateDir ?? defaultStateDir(server) };
}

/** The region that a stack's ARN or a queue's URL names. */
export function regionOf(place: SqsPlace): string | undefined {
  if ('stack' in place) return place.stack.split(':')[3];
  return /^sqs(?:-fips)?\.([a-z0-9-]+)\.(?:amazonaws\.|api\.aws$)/.exec(new URL(place.urls.create).hostname)?.[1];
}

/** Queues that are opened by their first use, so a command that needs none loads no driver and touches no folder. */
export class LazyQueues implements Queues {
  private readonly opener: () => Promise<Queues>;
  private opening: Promise<Queues> | undefined;
  private opened: Queues | undefined;
  private closed = false;

  constructor(opener: () => Promise<Queues>) {
    this.opener = opener;
  }

  /** A failure is not remembered: the next use tries again. */
  async open(): Promise<Queues> {
    if (this.closed) throw new Error('the queues are closed');
    try {
      this.opened = await (this.opening ??= this.opener());
    } catch (error) {
      this.opening = undefined;
      throw error;
    }
    if (this.closed) this.opened.close();
    return this.opened;
  }

  async send(messages: readonly Outgoing[]): Promise<void> {
    return (await this.open()).send(messages);
  }

  async receive(queue: QueueName, options: ReceiveOptions): Promise<Delivery[]> {
    return (await this.open()).receive(queue, options);
  }

  async remove(queue: QueueName, receipt: string): Promise<void> {
    return (await this.open()).remove(queue, receipt);
  }

  async putBack(queue: QueueName, receipt: string, delaySeconds: number): Promise<void> {
    return (await this.open()).putBack(queue, receipt, delaySeconds);
  }

  async depth(queue: QueueName): Promise<Depth> {
    return (await this.open()).depth(queue);
  }

  close(): void {
    this.closed = true;
    this.opened?.close();
  }
}

export async function openQueuesAt(
  place: QueuePlace,
  log: Log,
  create: boolean,
): Promise<{ queues: Queues; address: QueueAddress }> {
  if (!('stateDir' in place)) return openSqs(place);
  const queues = await openEmbedded(place.stateDir, log, create);
  return { queues, address: { stateDir: resolve(place.stateDir), pod: ownPod() } };
}

async function openEmbedded(stateDir: string, log: Log, create: boolean): Promise<Queues> {
  const { EmbeddedQueues } = await import('../shared/queue/embedded.ts');
  const onWarning = (message: string): void => log.warn({ stateDir }, message);
  try {
    return new EmbeddedQueues({ clock: systemClock, random: systemRandom, stateDir, create, onWarning });
  } catch (error) {
    const hint = create ? '' : ' Pass the --state-dir, --stack or --queue-url that the controller uses.';
    throw new UserError(`${messageOf(error)}.${hint}`);
  }
}

export function loadSqsSdk(): Promise<typeof import('@aws-sdk/client-sqs')> {
  // It is about later releases than the one we pin, and its eight lines would break a JSON log.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  return import('@aws-sdk/client-sqs');
}

export function explicitEndpoint(): string | undefined {
  return process.env.AWS_ENDPOINT_URL_SQS || process.env.AWS_ENDPOINT_URL || undefined;
}

async function openSqs(place: SqsPlace): Promise<{ queues: Queues; address: QueueAddress }> {
  const { SQSClient } = await loadSqsSdk();
  const { SqsQueues } = await import('../shared/queue/sqs.ts');
  const address = 'urls' in place ? place : await readStack(place.stack);
  const { urls } = address;
  const regionInUrl = regionOf({ urls });
  // Otherwise the SDK lets a queue's host override the settings for endpoints, FIPS and dual stack.
  const useQueueUrlAsEndpoint = !regionInUrl && !explicitEndpoint();
  const client = new SQSClient({ region: regionInUrl ?? regionOf(place), useQueueUrlAsEndpoint });
  await requireRegion(client);
  // A forwarder may do nothing but send, so this is the one check that it can make at its start.
  await withDeadline(AWS_DEADLINE_MS, () => client.config.credentials()).catch((error: unknown) => {
    throw awsError('sign in to AWS', error);
  });
  return { queues: new SqsQueues({ client, urls }), address };
}

async function readStack(stack: string): Promise<SqsAddress> {
  const { CloudFormationClient } = await import('@aws-sdk/client-cloudformation');
  const { outputsOfStack } = await import('../shared/queue/stack.ts');
  const client = new CloudFormationClient({ region: regionOf({ stack }) });
  try {
    await requireRegion(client);
    const { urls, beside } = await outputsOfStack(client, stack);
    const table = { name: beside('HistoryTableName'), days: Number(beside('HistoryDays')) };
    return { urls, history: HistoryTable.safeParse(table).data };
  } finally {
    client.destroy();
  }
}

async function requireRegion({ config }: { config: { region(): Promise<string> } }): Promise<void> {
  await config.region().catch((error: unknown) => {
    throw new UserError(`Cannot tell the AWS region (${messageOf(error)}). Set AWS_REGION.`);
  });
}

/** One folder for each cluster, so that two controllers never take each other's messages. */
function defaultStateDir(server: string): string {
  const { host, pathname } = new URL(server);
  const name = (host + pathname).replace(/\/$/, '').replace(/[^\w.-]+/g, '_');
  return join(process.env.XDG_STATE_HOME || join(homedir(), '.local', 'state'), 'machineq', name);
}
