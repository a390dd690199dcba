import type { LeaseRef } from '../kubernetes/lease.ts';
import type { Turns } from '../openstack/silence.ts';
import type { WorkQueue } from '../queue/queues.ts';
import { messageOf } from '../text/plain.ts';
import { COMMON_NAMESPACE } from './presence.ts';
import type { Runtime } from './runtime.ts';

/** Outlasts any one call to a cloud. */
const TURN_SECONDS = 50;

/** Invocations share no memory, so the turn to wait for a silent cloud is a Lease: one for each cloud and queue. */
export function waitingTurns({ leases, log, random, namespace = COMMON_NAMESPACE }: Runtime, queue: WorkQueue): Turns {
  let holder: string | undefined;
  const leaseOf = (cloud: string): LeaseRef => ({ namespace, name: `machineq-waiting-${queue}-${cloud}` });
  const complain = (error: unknown): void =>
    log.warn({ step: queue, error: messageOf(error) }, 'cannot take turns at waiting for a cloud');
  return {
    async take(cloud) {
      holder ??= random.hex(16);
      try {
        return (await leases.acquire(leaseOf(cloud), holder, TURN_SECONDS)) === holder;
      } catch (error) {
        complain(error);
        // Otherwise nobody would wait, and a slow cloud would never be heard.
        return true;
      }
    },
    giveBack: (cloud) => leases.release(leaseOf(cloud), holder ?? '').catch(complain),
  };
}
