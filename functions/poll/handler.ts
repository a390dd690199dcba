import { type QueueHandler, queueHandler } from '../../shared/reconcile/queue-handler.ts';
import { reconcile } from '../../shared/reconcile/reconcile.ts';
import type { Runtime } from '../../shared/reconcile/runtime.ts';
import { reportCapacity } from './capacity.ts';
import { CloudScanner } from './cloud-scan.ts';
import { takeHeartbeat } from './heartbeat.ts';
import { pollStep } from './step.ts';

/** Reads one Machine's server and reaches a verdict, or scans a whole cloud for the ones worth reading. */
export function pollHandler(runtime: Runtime, scanner = new CloudScanner(runtime.clock)): QueueHandler {
  return queueHandler(runtime, 'poll', {
    wake: (invocation, wake) => reconcile(invocation, wake, pollStep),
    scan: (invocation, request) => scanner.handle(invocation, request),
    capacity: reportCapacity,
    heartbeat: takeHeartbeat,
  });
}
