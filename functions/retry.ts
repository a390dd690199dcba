import { type QueueHandler, queueHandler } from '../shared/steps/queue-handler.ts';
import type { Runtime } from '../shared/steps/runtime.ts';

/** Routes a wake-up afresh once its back-off is over: by then the Machine may need another step. */
export function retryHandler(runtime: Runtime): QueueHandler {
  return queueHandler(runtime, 'retry');
}
