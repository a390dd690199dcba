import { type Delivery, MAX_BATCH, type Queues, type WorkQueue } from '../../queue/queues.ts';
import type { QueueEvent, QueueHandler } from '../../reconcile/queue-handler.ts';

export interface EventSource {
  queues: Queues;
  queue: WorkQueue;
  maxConcurrency: number;
  visibilitySeconds: number;
  invoke: (event: QueueEvent) => ReturnType<QueueHandler>;
}

/** Plays Lambda's event source mapping until `signal` aborts. It rejects as soon as an invocation does. */
export async function feedFromQueue(source: EventSource, signal: AbortSignal): Promise<void> {
  const { queues, queue, maxConcurrency, visibilitySeconds, invoke } = source;
  const deliver = async (batch: Delivery[]): Promise<void> => {
    const { batchItemFailures } = await invoke({ Records: batch.map(({ id, body }) => ({ messageId: id, body })) });
    // What failed is left to its visibility timeout.
    const done = batch.filter(({ id }) => !batchItemFailures.some(({ itemIdentifier }) => itemIdentifier === id));
    for (const { receipt } of done) await queues.remove(queue, receipt);
  };
  const poll = async (): Promise<void> => {
    while (!signal.aborted) {
      const batch = await queues.receive(queue, { max: MAX_BATCH, waitSeconds: 20, visibilitySeconds, signal });
      if (batch.length > 0) await deliver(batch);
    }
  };
  await Promise.all(Array.from({ length: maxConcurrency }, poll));
}
