import { consume } from '../shared/reconcile/consumer.ts';
import type { Runtime } from '../shared/reconcile/runtime.ts';
import { createHandler } from './create/handler.ts';
import { deleteHandler } from './delete/handler.ts';
import { forwardHandler } from './forward/handler.ts';
import { pollHandler } from './poll/handler.ts';
import { retryHandler } from './retry.ts';

export const DEFAULT_CONCURRENCY = 32;

/** Runs the five functions in this process until `signal` aborts. `concurrency` is for each queue. */
export async function runAll(runtime: Runtime, signal: AbortSignal, concurrency = DEFAULT_CONCURRENCY): Promise<void> {
  await Promise.all([
    forwardHandler(runtime)({}, { signal }),
    consume(runtime, 'create', createHandler(runtime), concurrency, signal),
    consume(runtime, 'poll', pollHandler(runtime), concurrency, signal),
    // A deletion's lane is the widest, and must leave as many workers again for other clouds.
    consume(runtime, 'delete', deleteHandler(runtime), 2 * concurrency, signal),
    consume(runtime, 'retry', retryHandler(runtime), concurrency, signal),
  ]);
}
