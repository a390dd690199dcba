import { type QueueHandler, queueHandler } from '../../shared/reconcile/queue-handler.ts';
import { reconcile } from '../../shared/reconcile/reconcile.ts';
import type { Runtime } from '../../shared/reconcile/runtime.ts';
import { createStep } from './step.ts';

/** Admits a Machine, makes its ports and volumes, and boots its server. */
export function createHandler(runtime: Runtime): QueueHandler {
  return queueHandler(runtime, 'create', { wake: (invocation, wake) => reconcile(invocation, wake, createStep) });
}
