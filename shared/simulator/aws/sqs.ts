import { createHash } from 'node:crypto';
import * as z from 'zod';
import type { Random } from '../../platform/random.ts';
import { QUEUE_NAMES, type Queues } from '../../queue/queues.ts';

/** The last part of a queue's URL is its name. */
const OnQueue = z.object({
  QueueUrl: z
    .string()
    .transform((url) => url.split('/').at(-1))
    .pipe(z.enum(QUEUE_NAMES)),
});
const OnDelivery = OnQueue.extend({ ReceiptHandle: z.string() });
const Send = OnQueue.extend({
  Entries: z.array(z.object({ Id: z.string(), MessageBody: z.string(), DelaySeconds: z.int().optional() })),
});
const Receive = OnQueue.extend({ MaxNumberOfMessages: z.int(), WaitTimeSeconds: z.int(), VisibilityTimeout: z.int() });
const PutBack = OnDelivery.extend({ VisibilityTimeout: z.int() });

/** `gone` aborts when the caller hangs up. */
export type AwsAction = (input: unknown, gone: AbortSignal) => object | Promise<object>;

/** The client checks each body against this. */
const md5 = (body: string): string => createHash('md5').update(body).digest('hex');

/** The calls that machineq makes to SQS, answered from other queues. */
export function sqsActions(queues: Queues, random: Random): Record<string, AwsAction> {
  return {
    async SendMessageBatch(input) {
      const { QueueUrl: queue, Entries } = Send.parse(input);
      await queues.send(Entries.map((entry) => ({ queue, body: entry.MessageBody, delaySeconds: entry.DelaySeconds })));
      const sent = Entries.map(({ Id, MessageBody }) => ({
        Id,
        MessageId: random.hex(16),
        MD5OfMessageBody: md5(MessageBody),
      }));
      return { Successful: sent, Failed: [] };
    },
    async ReceiveMessage(input, signal) {
      const {
        QueueUrl,
        MaxNumberOfMessages: max,
        WaitTimeSeconds: waitSeconds,
        VisibilityTimeout,
      } = Receive.parse(input);
      const batch = await queues.receive(QueueUrl, { max, waitSeconds, visibilitySeconds: VisibilityTimeout, signal });
      return {
        Messages: batch.map(({ id, receipt, body, sentAt, receiveCount }) => ({
          MessageId: id,
          ReceiptHandle: receipt,
          Body: body,
          MD5OfBody: md5(body),
          Attributes: { SentTimestamp: `${sentAt}`, ApproximateReceiveCount: `${receiveCount}` },
        })),
      };
    },
    async DeleteMessage(input) {
      const { QueueUrl, ReceiptHandle } = OnDelivery.parse(input);
      await queues.remove(QueueUrl, ReceiptHandle);
      return {};
    },
    async ChangeMessageVisibility(input) {
      const { QueueUrl, ReceiptHandle, VisibilityTimeout } = PutBack.parse(input);
      await queues.putBack(QueueUrl, ReceiptHandle, VisibilityTimeout);
      return {};
    },
    async GetQueueAttributes(input) {
      const { ready, delayed, inFlight } = await queues.depth(OnQueue.parse(input).QueueUrl);
      return {
        Attributes: {
          ApproximateNumberOfMessages: `${ready}`,
          ApproximateNumberOfMessagesDelayed: `${delayed}`,
          ApproximateNumberOfMessagesNotVisible: `${inFlight}`,
        },
      };
    },
  };
}
