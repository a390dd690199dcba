import { type QueueHandler, queueHandler } from '../../shared/reconcile/queue-handler.ts';
import type { Runtime } from '../../shared/reconcile/runtime.ts';

/** Admits a Machine, makes its ports and volumes, or boots its server: one of these for each delivery. */
export function createHandler(runtime: Runtime): QueueHandler {
  return queueHandler(runtime, 'create');
}
