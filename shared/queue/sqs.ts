import { setMaxListeners } from 'node:events';
import {
  ChangeMessageVisibilityCommand,
  DeleteMessageCommand,
  GetQueueAttributesCommand,
  ReceiveMessageCommand,
  SendMessageBatchCommand,
  type SQSClient,
} from '@aws-sdk/client-sqs';
import type { TransientError } from '../errors/errors.ts';
import { type Clock, SECOND, systemClock } from '../platform/clock.ts';
import { mapPooled } from '../platform/concurrency.ts';
import { checkOutgoing, checkReceiveOptions, checkVisibility } from './limits.ts';
import {
  type Delivery,
  type Depth,
  MAX_BATCH,
  MAX_BODY_BYTES,
  type Outgoing,
  QUEUE_NAMES,
  type QueueName,
  type Queues,
  type ReceiveOptions,
} from './queues.ts';
import { AWS_DEADLINE_MS, awsError, withDeadline } from '../errors/aws-call.ts';
import { tenantOf } from './tenant.ts';

/** Well below the SDK's 50 sockets, so that no batch spends its deadline waiting for one. */
const BATCHES_AT_ONCE = 16;
/** Before each repeat of the entries that SQS failed through no fault of ours. */
const ENTRY_RETRY_MS = [100, 400];

export type QueueUrls = Record<QueueName, string>;

export interface SqsQueuesOptions {
  /** Destroyed by `close`. */
  client: SQSClient;
  urls: QueueUrls;
  /** For each call, on top of a receive's own wait. */
  deadlineMs?: number;
  clock?: Clock;
}

interface Batch {
  queue: QueueName;
  messages: Outgoing[];
}

/** The queues on Amazon SQS. Whatever goes wrong on the way there is thrown as a `QueueUnavailable` error. */
export class SqsQueues implements Queues {
  private readonly client: SQSClient;
  private readonly urls: QueueUrls;
  private readonly deadlineMs: number;
  private readonly clock: Clock;
  private readonly closing = new AbortController();

  constructor({ client, urls, deadlineMs = AWS_DEADLINE_MS, clock = systemClock }: SqsQueuesOptions) {
    this.client = client;
    this.urls = urls;
    this.deadlineMs = deadlineMs;
    this.clock = clock;
    // Every waiting receive listens to it.
    setMaxListeners(0, this.closing.signal);
  }

  async send(messages: readonly Outgoing[], signal?: AbortSignal): Promise<void> {
    this.refuseIfClosed();
    messages.forEach(checkOutgoing);
    await mapPooled(batchesOf(messages), BATCHES_AT_ONCE, (batch) => this.sendBatch(batch, signal));
  }

  async receive(queue: QueueName, options: ReceiveOptions): Promise<Delivery[]> {
    this.refuseIfClosed();
    checkReceiveOptions(options);
    const { max, waitSeconds, visibilitySeconds, signal } = options;
    if (signal?.aborted) return [];
    const signals = signal ? [this.closing.signal, signal] : [this.closing.signal];
    const command = new ReceiveMessageCommand({
      QueueUrl: this.urls[queue],
      MaxNumberOfMessages: max,
      WaitTimeSeconds: waitSeconds,
      VisibilityTimeout: visibilitySeconds,
      MessageSystemAttributeNames: ['SentTimestamp', 'ApproximateReceiveCount'],
    });
    try {
      const deadline = waitSeconds * SECOND + this.deadlineMs;
      const { Messages = [] } = await withDeadline(deadline, (call) => this.client.send(command, call), signals);
      return Messages.map(({ MessageId = '', ReceiptHandle = '', Body = '', Attributes }) => ({
        id: MessageId,
        receipt: ReceiptHandle,
        body: Body,
        sentAt: Number(Attributes?.SentTimestamp),
        receiveCount: Number(Attributes?.ApproximateReceiveCount),
      }));
    } catch (error) {
      if (signals.some(({ aborted }) => aborted)) return [];
      throw this.failure('receive from', queue, error);
    }
  }

  async remove(queue: QueueName, receipt: string): Promise<void> {
    const command = new DeleteMessageCommand({ QueueUrl: this.urls[queue], ReceiptHandle: receipt });
    await this.call('remove a message from', queue, (call) => this.client.send(command, call).catch(ignoreStale));
  }

  async putBack(queue: QueueName, receipt: string, delaySeconds: number): Promise<void> {
    checkVisibility(delaySeconds);
    const command = new ChangeMessageVisibilityCommand({
      QueueUrl: this.urls[queue],
      ReceiptHandle: receipt,
      VisibilityTimeout: delaySeconds,
    });
    await this.call('put a message back on', queue, (call) => this.client.send(command, call).catch(ignoreStale));
  }

  async depth(queue: QueueName): Promise<Depth> {
    const command = new GetQueueAttributesCommand({
      QueueUrl: this.urls[queue],
      AttributeNames: [
        'ApproximateNumberOfMessages',
        'ApproximateNumberOfMessagesDelayed',
        'ApproximateNumberOfMessagesNotVisible',
      ],
    });
    return this.call('read the depth of', queue, async (call) => {
      const { Attributes } = await this.client.send(command, call);
      if (!Attributes) throw new Error('the answer holds no counts');
      return {
        ready: Number(Attributes.ApproximateNumberOfMessages),
        delayed: Number(Attributes.ApproximateNumberOfMessagesDelayed),
        inFlight: Number(Attributes.ApproximateNumberOfMessagesNotVisible),
      };
    });
  }

  close(): void {
    this.closing.abort();
    this.client.destroy();
  }

  /** HTTP 200 says nothing about the entries, so each counts as failed unless SQS lists it as sent. */
  private async sendBatch({ queue, messages }: Batch, signal?: AbortSignal): Promise<void> {
    let unsent = messages.map(({ body, delaySeconds = 0 }, index) => ({
      Id: String(index),
      MessageBody: body,
      DelaySeconds: delaySeconds,
      // On a standard queue this orders nothing: it names the tenant for SQS's fair queues.
      MessageGroupId: queue === 'dead-letter' ? undefined : tenantOf(body),
    }));
    for (let tries = 0; ; tries++) {
      const command = new SendMessageBatchCommand({ QueueUrl: this.urls[queue], Entries: unsent });
      const { Successful = [], Failed = [] } = await this.call(
        'send to',
        queue,
        (call) => this.client.send(command, call),
        signal,
      );
      unsent = unsent.filter((entry) => !Successful.some(({ Id }) => Id === entry.Id));
      if (unsent.length === 0) return;

      const refused = Failed.find(({ SenderFault }) => SenderFault);
      const pause = ENTRY_RETRY_MS[tries];
      if (refused || pause === undefined) {
        const { Code = 'no reason given', Message } = refused ?? Failed[0] ?? {};
        const why = Message ? `${Code}: ${Message}` : Code;
        throw this.failure(`send ${unsent.length} of ${messages.length} messages to`, queue, new Error(why));
      }
      await this.clock.sleep(pause);
    }
  }

  private async call<T>(
    action: string,
    queue: QueueName,
    send: (options: { abortSignal: AbortSignal }) => Promise<T>,
    signal?: AbortSignal,
  ): Promise<T> {
    this.refuseIfClosed();
    try {
      signal?.throwIfAborted();
      return await withDeadline(this.deadlineMs, send, signal ? [signal] : []);
    } catch (error) {
      throw this.failure(action, queue, error);
    }
  }

  private failure(action: string, queue: QueueName, error: unknown): TransientError {
    return awsError(`${action} the ${queue} queue at ${this.urls[queue]}`, error);
  }

  private refuseIfClosed(): void {
    if (this.closing.signal.aborted) throw new Error('the queues are closed');
  }
}

/** A batch goes to one queue, and as a whole may be no larger than the largest message. */
function batchesOf(messages: readonly Outgoing[]): Batch[] {
  const batches: Batch[] = [];
  for (const queue of QUEUE_NAMES) {
    let batch: Batch | undefined;
    let bytes = 0;
    for (const message of messages.filter((each) => each.queue === queue)) {
      const size = Buffer.byteLength(message.body);
      if (!batch || batch.messages.length === MAX_BATCH || bytes + size > MAX_BODY_BYTES) {
        batches.push((batch = { queue, messages: [] }));
        bytes = 0;
      }
      batch.messages.push(message);
      bytes += size;
    }
  }
  return batches;
}

/** SQS has three ways to say that a delivery is no longer ours. */
function ignoreStale(error: Error): void {
  if (error.name === 'ReceiptHandleIsInvalid' || error.name === 'MessageNotInflight') return;
  if (error.name.startsWith('InvalidParameterValue') && error.message.includes('ReceiptHandle')) return;
  throw error;
}
