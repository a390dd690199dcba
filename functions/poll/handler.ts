import { type QueueHandler, queueHandler } from '../../shared/reconcile/queue-handler.ts';
import type { Runtime } from '../../shared/reconcile/runtime.ts';
import { CloudScanner } from './cloud-scan.ts';

/** Reads one Machine's server and reaches a verdict, or surveys a whole cloud for the ones worth reading. */
export function pollHandler(runtime: Runtime): QueueHandler {
  const scanner = new CloudScanner(runtime);
  return queueHandler(runtime, 'poll', (request) => scanner.handle(request));
}
