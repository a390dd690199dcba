import { type QueueHandler, queueHandler } from '../../shared/reconcile/queue-handler.ts';
import { reconcile } from '../../shared/reconcile/reconcile.ts';
import type { Runtime } from '../../shared/reconcile/runtime.ts';
import { deleteStep } from './step.ts';

/** Removes the next resources of a deleted Machine or an abandoned attempt, and at last the finalizer. */
export function deleteHandler(runtime: Runtime): QueueHandler {
  return queueHandler(runtime, 'delete', { wake: (invocation, wake) => reconcile(invocation, wake, deleteStep) });
}
