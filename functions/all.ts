import { consume } from '../shared/reconcile/consumer.ts';
import type { Runtime } from '../shared/reconcile/runtime.ts';
import type { Steps } from '../shared/reconcile/step.ts';
import { createHandler } from './create/handler.ts';
import { createStep } from './create/step.ts';
import { deleteHandler } from './delete/handler.ts';
import { deleteStep } from './delete/step.ts';
import { forwardHandler } from './forward/handler.ts';
import { pollHandler } from './poll/handler.ts';
import { pollStep } from './poll/step.ts';
import { retryHandler } from './retry.ts';

/** For the commands that show what the functions would do. */
export const STEPS: Steps = { create: createStep, poll: pollStep, delete: deleteStep };

export const DEFAULT_CONCURRENCY = 32;

/** Runs the five functions in this process until `signal` aborts. `concurrency` is for each queue. */
export async function runAll(runtime: Runtime, signal: AbortSignal, concurrency = DEFAULT_CONCURRENCY): Promise<void> {
  signal.addEventListener('abort', () => runtime.limiter.close(), { once: true });
  await Promise.all([
    forwardHandler(runtime)({}, { signal }),
    consume(runtime, 'create', createHandler(runtime), concurrency, signal),
    consume(runtime, 'poll', pollHandler(runtime), concurrency, signal),
    consume(runtime, 'delete', deleteHandler(runtime), concurrency, signal),
    consume(runtime, 'retry', retryHandler(runtime), concurrency, signal),
  ]);
}
