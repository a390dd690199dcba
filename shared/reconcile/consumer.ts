import { type Clock, SECOND } from '../platform/clock.ts';
import type { Log } from '../platform/log.ts';
import { type Delivery, MAX_BATCH, type Queues, type WorkQueue } from '../queue/queues.ts';
import { messageOf } from '../text/plain.ts';
import type { QueueHandler } from './queue-handler.ts';

/** Renewed while a delivery lasts. A crash is mended sooner than this, by the forwarder. */
const VISIBILITY_SECONDS = 300;
const RENEW_AFTER_MS = 240 * SECOND;
const REDELIVER_SECONDS = 10;
const WAIT_SECONDS = 20;
/** Deliveries of one queue, with those that wait for a cloud. It bounds the memory that they hold. */
export const MAX_IN_HAND = 3000;

/**
 * Feeds a handler from its queue, as Lambda's event source mapping does, and finishes what it began before it stops.
 * A delivery that has stepped aside no longer counts against `concurrency`.
 */
export async function consume(
  { queues, clock, log }: { queues: Queues; clock: Clock; log: Log },
  queue: WorkQueue,
  handler: QueueHandler,
  concurrency: number,
  signal: AbortSignal,
): Promise<void> {
  const complain = (error: unknown): void => log.error({ queue, error: messageOf(error) }, 'cannot use the queue');
  const keepHidden = async (receipt: string, over: AbortSignal): Promise<void> => {
    for (;;) {
      await clock.sleep(RENEW_AFTER_MS, over);
      if (over.aborted) return;
      await queues.putBack(queue, receipt, VISIBILITY_SECONDS).catch(complain);
    }
  };
  const deliver = async ({ id, body, receipt }: Delivery, stepAside: () => void): Promise<void> => {
    const over = new AbortController();
    void keepHidden(receipt, over.signal);
    const { batchItemFailures } = await handler({ Records: [{ messageId: id, body }] }, { stepAside }).finally(() =>
      over.abort('over'),
    );
    await (batchItemFailures.length === 0
      ? queues.remove(queue, receipt)
      : queues.putBack(queue, receipt, REDELIVER_SECONDS));
  };

  const running = new Set<Promise<void>>();
  const working = new Set<Delivery>();
  let freed = (): void => undefined;
  let wasFull = false;
  while (!signal.aborted) {
    const isFull = running.size >= MAX_IN_HAND;
    if (isFull && !wasFull)
      log.warn({ queue }, `${MAX_IN_HAND} deliveries wait for clouds, so all others wait in the queue`);
    wasFull = isFull || (wasFull && running.size > MAX_IN_HAND / 2);
    if (isFull || working.size >= concurrency) {
      await new Promise<void>((resolve) => (freed = resolve));
      continue;
    }
    try {
      const max = Math.min(MAX_BATCH, concurrency - working.size, MAX_IN_HAND - running.size);
      for (const delivery of await queues.receive(queue, {
        max,
        waitSeconds: WAIT_SECONDS,
        visibilitySeconds: VISIBILITY_SECONDS,
        signal,
      })) {
        const stepAside = (): void => {
          working.delete(delivery);
          freed();
        };
        working.add(delivery);
        const work: Promise<void> = deliver(delivery, stepAside)
          .catch(complain)
          .finally(() => {
            running.delete(work);
            stepAside();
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
