import type { Reason } from '../../shared/errors/reason.ts';
import { holderOf } from '../../shared/kubernetes/lease.ts';
import { DEAD_LETTER_VERSION, deadLetterId } from '../../shared/lifecycle/dead-letter.ts';
import type { MachineApi } from '../../shared/machines/machine-api.ts';
import { SECOND, timestamp } from '../../shared/platform/clock.ts';
import { sendDeadLetters } from '../../shared/reconcile/dead-letters.ts';
import type { Runtime } from '../../shared/reconcile/runtime.ts';
import { readControls, updateControls } from '../../shared/reconcile/safety/controls.ts';
import { ACT_AFTER_ANNOTATION, leaseLost, MARGIN_MS, OUR_HOLDER } from '../../shared/reconcile/safety/take-over.ts';

/** Long, so that the stock controller stays idle while machineq restarts or is upgraded. */
const HOLD_SECONDS = 3600;
/**
 * Up to OpenShift 4.13 the stock controller ignores the hold's length, and takes a Lease that has not changed for
 * 2 minutes. Whatever of that time has not passed since the last renewal is all that a restart has.
 */
const RENEW_MS = 15 * SECOND;
/** A displaced leader goes on working until its renewal gives up, which takes up to 130 s. */
const LEAST_DISPLACEMENT_MS = 120 * SECOND;

/** Takes the stock controller's Lease, or renews our hold on it. Once lost or released, it is never taken again unasked. */
export async function holdStockLease(runtime: Runtime, api: MachineApi, namespace: string): Promise<void> {
  const { leases, clock, log } = runtime;
  if (!api.stockLease) return;
  const ref = { namespace, name: api.stockLease };
  // In this order: `release` and a take-over each write the Lease on the far side of the controls.
  const lease = await leases.read(ref);
  const controls = await readControls(runtime, namespace);
  const now = clock.now();
  const noteLease = (state: 'held' | 'lost'): Promise<unknown> =>
    updateControls(runtime, namespace, (latest) => (latest.released ? latest : { ...latest, lease: state }));
  if (controls.released || controls.lease === 'lost') return;

  if (lease?.spec.holderIdentity === OUR_HOLDER) {
    if (!(Math.abs(now - Date.parse(lease.spec.renewTime ?? '')) < RENEW_MS))
      await leases.write(ref, lease, OUR_HOLDER, HOLD_SECONDS);
    if (!controls.lease) await noteLease('held');
  } else if (controls.lease === 'held') {
    // Another copy may have taken it between our two reads.
    const latest = await leases.read(ref);
    if (latest?.spec.holderIdentity === OUR_HOLDER) return;
    await reportNamespaceStuck(runtime, namespace, leaseLost(namespace, ref.name, latest));
    await noteLease('lost');
  } else {
    const leadMs = Math.max((lease?.spec.leaseDurationSeconds ?? 0) * SECOND, LEAST_DISPLACEMENT_MS) + MARGIN_MS;
    const actAfter = timestamp(holderOf(lease, now - leadMs) ? now + leadMs : now);
    if (!(await leases.write(ref, lease, OUR_HOLDER, HOLD_SECONDS, { [ACT_AFTER_ANNOTATION]: actAfter }))) return;
    log.info({ namespace, actAfter }, "took the stock controller's Lease");
    await noteLease('held');
  }
}

export function reportNamespaceStuck(runtime: Runtime, namespace: string, why: Reason): Promise<void> {
  const [id, now] = [deadLetterId(namespace, 'stuck', why.code), runtime.clock.now()];
  return sendDeadLetters(runtime, [
    {
      v: DEAD_LETTER_VERSION,
      id,
      kind: 'stuck',
      step: 'forward',
      namespace,
      cause: why,
      since: now,
      at: now,
      tries: 0,
    },
  ]);
}
