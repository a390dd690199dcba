import middy from '@middy/core';
import sqsPartialBatchFailure from '@middy/sqs-partial-batch-failure';
import * as z from 'zod';
import { reportCapacity } from '../../functions/poll/capacity.ts';
import { crashOf } from '../errors/crash.ts';
import { reason } from '../errors/reason.ts';
import { DEAD_LETTER_VERSION, deadLetterId } from '../lifecycle/dead-letter.ts';
import { MAX_BACKOFF_MS } from '../platform/backoff.ts';
import { SECOND } from '../platform/clock.ts';
import type { WorkQueue } from '../queue/queues.ts';
import { digest } from '../text/json.ts';
import { sendDeadLetters } from './dead-letters.ts';
import { type CloudScan, outgoing, readMessage } from './messages.ts';
import { reconcile } from './reconcile.ts';
import type { Runtime } from './runtime.ts';

const QueueEvent = z.object({ Records: z.array(z.object({ messageId: z.string(), body: z.string() })) });
export type QueueEvent = z.infer<typeof QueueEvent>;

/** The part of Lambda's context that matters here. A long-running process passes an empty one. */
export interface HandlerContext {
  getRemainingTimeInMillis?: () => number;
}

export type QueueHandler = (
  event: QueueEvent,
  context: HandlerContext,
) => Promise<{ batchItemFailures: { itemIdentifier: string }[] }>;

/** Builds the middy handler of one queue. Records succeed or fail one by one. */
export function queueHandler(
  runtime: Runtime,
  queue: WorkQueue,
  survey?: (request: CloudScan) => Promise<void>,
): QueueHandler {
  const { queues, log } = runtime;

  const handleBody = async (body: string, signal: AbortSignal): Promise<void> => {
    const message = readMessage(body);
    switch (message.kind) {
      case 'wake':
        return reconcile(runtime, queue, message, signal);
      case 'survey':
        return survey ? survey(message) : queues.send([outgoing('poll', message)]);
      case 'capacity':
        return reportCapacity(runtime, message);
      case 'heartbeat':
        return runtime.meter.heartbeat();
      case 'newer':
        // Sent anew rather than left to time out, which would end in the dead-letter queue.
        log.warn(
          { step: queue, code: 'NewerVersion', version: message.version },
          'leaving a message for a newer machineq',
        );
        return queues.send([{ queue, body, delaySeconds: MAX_BACKOFF_MS / SECOND }]);
      case 'unreadable':
        return reportPoison(runtime, queue, body, message.why);
    }
  };

  const logger = (error: unknown): void =>
    log.error({ step: queue, ...crashOf(error) }, 'delivery failed, and will be repeated');
  return middy({ timeoutEarlyInMillis: 2 * SECOND })
    .use(sqsPartialBatchFailure({ logger }))
    .handler((event, _context, { signal }) =>
      Promise.allSettled(QueueEvent.parse(event).Records.map(({ body }) => handleBody(body, signal))),
    ) as unknown as QueueHandler;
}

/** The body stays out of the letter: whoever sent it may have put a secret in it. */
function reportPoison(runtime: Runtime, step: WorkQueue, body: string, why: string): Promise<void> {
  const now = runtime.clock.now();
  const cause = reason(
    'UnreadableMessage',
    `A message of ${Buffer.byteLength(body)} bytes on the ${step} queue cannot be read: ${why}.`,
  );
  const id = deadLetterId(digest(body, 24), 'poison', cause.code);
  return sendDeadLetters(runtime, [
    { v: DEAD_LETTER_VERSION, id, kind: 'poison', step, cause, since: now, at: now, tries: 1 },
  ]);
}
