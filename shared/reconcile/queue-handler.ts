import middy from '@middy/core';
import sqsPartialBatchFailure from '@middy/sqs-partial-batch-failure';
import type { Context as LambdaContext } from 'aws-lambda';
import * as z from 'zod';
import { crashOf } from '../errors/crash.ts';
import { reason } from '../errors/reason.ts';
import { DEAD_LETTER_VERSION, deadLetterId } from '../lifecycle/dead-letter.ts';
import { SECOND } from '../platform/clock.ts';
import type { WorkQueue } from '../queue/queues.ts';
import { digest, type Json, parseJson } from '../text/json.ts';
import { sendDeadLetters } from './dead-letters.ts';
import {
  type Capacity,
  type CloudScan,
  type Heartbeat,
  type Message,
  outgoing,
  readMessage,
  type WakeUp,
} from './messages.ts';
import { type Runtime, runtimeUntil } from './runtime.ts';
import { leaveForAnother, newerMessage } from './unserved.ts';
import { waitingTurns } from './waiting-turns.ts';

/** What calls a cloud without the limiter keeps its worker this long, so that a burst reaches the cluster by degrees. */
const HEAD_START_MS = 50;

const QueueEvent = z.object({ Records: z.array(z.object({ messageId: z.string(), body: z.string() })) });
export type QueueEvent = z.infer<typeof QueueEvent>;

/** The part of Lambda's context that matters here, or what a long-running process passes in its place. */
export interface HandlerContext {
  getRemainingTimeInMillis?: () => number;
  stepAside?: () => void;
}

interface BatchResult {
  batchItemFailures: { itemIdentifier: string }[];
}

export type QueueHandler = (event: QueueEvent, context: HandlerContext) => Promise<BatchResult>;

/** What a function does with each kind of message. Those that it has no handler for belong on the poll queue. */
export interface MessageHandlers {
  wake: (runtime: Runtime, message: WakeUp) => Promise<void>;
  scan?: (runtime: Runtime, message: CloudScan) => Promise<void>;
  capacity?: (runtime: Runtime, message: Capacity) => Promise<void>;
  heartbeat?: (runtime: Runtime, message: Heartbeat) => Promise<void>;
}

/** Builds the middy handler of one queue. Records succeed or fail one by one. */
export function queueHandler(shared: Runtime, queue: WorkQueue, handlers: MessageHandlers): QueueHandler {
  const logger = (error: unknown): void => {
    shared.meter.deliveryFailed?.(queue);
    shared.log.error({ step: queue, ...crashOf(error) }, 'delivery failed, and will be repeated');
  };
  // middy's own answer to a time-out would fail the records that had finished too, so it never gives one.
  const handler = middy<QueueEvent>({
    timeoutEarlyInMillis: 2 * SECOND,
    timeoutEarlyResponse: (): unknown => new Promise(() => undefined),
  })
    .use(sqsPartialBatchFailure({ logger }))
    .handler((event, context: HandlerContext, { signal }) => {
      // Without a time limit, middy's signal never aborts.
      const runtime = context.getRemainingTimeInMillis
        ? runtimeUntil(shared, signal)
        : { ...shared, stepAside: context.stepAside };
      // The last record to end holds the whole invocation.
      if (runtime.signal) runtime.sessions.platform.sites.turns = waitingTurns(runtime, queue);
      const work = QueueEvent.parse(event).Records.map(({ body }) => dispatch(runtime, queue, handlers, body));
      return Promise.allSettled(context.getRemainingTimeInMillis ? work.map((one) => failedAt(signal, one)) : work);
    });
  return (event, context) => handler(event, context as LambdaContext) as Promise<BatchResult>;
}

function failedAt(timeUp: AbortSignal, work: Promise<void>): Promise<void> {
  return new Promise((resolve, reject) => {
    const fail = (): void => reject(new DOMException('The invocation ran out of time.', 'TimeoutError'));
    timeUp.addEventListener('abort', fail);
    // middy keeps one signal for all invocations, until it aborts.
    void work.then(resolve, reject).finally(() => timeUp.removeEventListener('abort', fail));
  });
}

async function dispatch(runtime: Runtime, queue: WorkQueue, handlers: MessageHandlers, body: string): Promise<void> {
  const { queues } = runtime;
  const toPollQueue = (_: Runtime, message: Message): Promise<void> => queues.send([outgoing('poll', message)]);
  const message = readMessage(body);
  if (runtime.stepAside && (message.kind === 'survey' || message.kind === 'capacity'))
    void runtime.clock.sleep(HEAD_START_MS).then(runtime.stepAside);
  switch (message.kind) {
    case 'wake':
      return handlers.wake(runtime, message);
    case 'survey':
      return (handlers.scan ?? toPollQueue)(runtime, message);
    case 'capacity':
      return (handlers.capacity ?? toPollQueue)(runtime, message);
    case 'heartbeat':
      return (handlers.heartbeat ?? toPollQueue)(runtime, message);
    case 'newer':
      return leaveForAnother(runtime, queue, parseJson(body) as Json, newerMessage(message.version));
    case 'unreadable':
      return reportPoison(runtime, queue, body, message.why);
  }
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
