import { type Clock, SECOND } from '../platform/clock.ts';
import type { Log } from '../platform/log.ts';
import { type Delivery, MAX_BATCH, type Queues, type WorkQueue } from '../queue/queues.ts';
import { messageOf } from '../text/plain.ts';
import type { QueueHandler } from './queue-handler.ts';

/** Longer than any one step. A crash is mended sooner than this, by the forwarder. */
const VISIBILITY_SECONDS = 300;
const REDELIVER_SECONDS = 10;
const WAIT_SECONDS = 20;

/** Feeds a handler from its queue, as Lambda's event source mapping does, and finishes what it began before it stops. */
export async function consume(
  { queues, clock, log }: { queues: Queues; clock: Clock; log: Log },
  queue: WorkQueue,
  handler: QueueHandler,
  concurrency: number,
  signal: AbortSignal,
): Promise<void> {
  const complain = (error: unknown): void => log.error({ queue, error: messageOf(error) }, 'cannot use the queue');
  const deliver = async ({ id, body, receipt }: Delivery): Promise<void> => {
    const { batchItemFailures } = await handler({ Records: [{ messageId: id, body }] }, {});
    await (batchItemFailures.length === 0
      ? queues.remove(queue, receipt)
      : queues.putBack(queue, receipt, REDELIVER_SECONDS));
  };

  const running = new Set<Promise<void>>();
  let freed = (): void => undefined;
  while (!signal.aborted) {
    if (running.size >= concurrency) {
      await new Promise<void>((resolve) => (freed = resolve));
      continue;
    }
    try {
      const max = Math.min(MAX_BATCH, concurrency - running.size);
      for (const delivery of await queues.receive(queue, {
        max,
        waitSeconds: WAIT_SECONDS,
        visibilitySeconds: VISIBILITY_SECONDS,
        signal,
      })) {
        const work: Promise<void> = deliver(delivery)
          .catch(complain)
          .finally(() => {
            running.delete(work);
            freed();
          });
        running.add(work);
      }
    } catch (error) {
      if (!signal.aborted) complain(error);
      await clock.sleep(5 * SECOND, signal);
    }
  }
  await Promise.all(running);
}
