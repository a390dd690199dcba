import { type QueueHandler, queueHandler } from '../shared/reconcile/queue-handler.ts';
import { reconcile } from '../shared/reconcile/reconcile.ts';
import type { Runtime } from '../shared/reconcile/runtime.ts';

/** Routes a wake-up afresh once its back-off is over: by then the Machine may need another step. */
export function retryHandler(runtime: Runtime): QueueHandler {
  return queueHandler(runtime, 'retry', { wake: reconcile });
}
