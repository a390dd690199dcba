import { TransientError } from '../../shared/errors/errors.ts';
import type { Heartbeat } from '../../shared/reconcile/messages.ts';
import { showPresence } from '../../shared/reconcile/presence.ts';
import type { Runtime } from '../../shared/reconcile/runtime.ts';
import { reviewProblems } from './problems.ts';

/** It has come through the queue, so it shows that the whole way from the watch to a function works. */
export async function takeHeartbeat(runtime: Runtime, { fleet, review }: Heartbeat): Promise<void> {
  const { meter, log } = runtime;
  try {
    if (review) return await reviewProblems(runtime, review);
    meter.heartbeat();
    if (fleet) meter.fleet?.(fleet);
    await showPresence(runtime);
  } catch (error) {
    // The next one is on its way, so a retry would only pile up.
    if (!(error instanceof TransientError)) throw error;
    log.warn(
      { namespace: review?.namespace, code: error.code },
      `Cannot keep the controller's Leases: ${error.message}`,
    );
  }
}
