import { holderOf, type Lease } from '../kubernetes/lease.ts';
import { type Cause, cause } from '../lifecycle/causes.ts';
import { LETTER_VERSION, letterId } from '../lifecycle/letters.ts';
import type { MachineApi } from '../machines/machine-api.ts';
import { MINUTE, SECOND, timestamp } from '../platform/clock.ts';
import { quoted } from '../text/plain.ts';
import { readControls, updateControls } from './control-store.ts';
import { sendLetters } from './letters.ts';
import type { Runtime } from './runtime.ts';

/** Shared by every copy of machineq: they do not exclude one another. */
export const OUR_HOLDER = 'machineq';
export const ACT_AFTER_ANNOTATION = 'machineq.io/act-after';
/** Long, so that the stock controller stays idle while machineq restarts or is upgraded. */
const HOLD_SECONDS = 3600;
const RENEW_MS = MINUTE;
/** A displaced leader goes on working until its renewal gives up, which takes up to 130 s. */
const LEAST_DISPLACEMENT_MS = 120 * SECOND;
const MARGIN_MS = 30 * SECOND;
/** We stop this long before an unrenewed hold runs out, so that steps under way have ended by then. */
const STOP_EARLY_MS = 10 * MINUTE;
export const REMEMBER_MS = 5 * SECOND;

export type Authority =
  /** `epoch` changes whenever a rival may have acted. It is absent where there has never been one. */
  { acts: true; epoch?: number } | { acts: false; why: Cause; lapsed?: true };

/** Whether machineq may touch the Machines of this namespace now. */
export function authorityIn(runtime: Runtime, api: MachineApi, namespace: string): Promise<Authority> {
  return runtime.lookups.share(
    ['authority', api.name, namespace],
    () => readAuthority(runtime, api, namespace),
    REMEMBER_MS,
  );
}

async function readAuthority(runtime: Runtime, api: MachineApi, namespace: string): Promise<Authority> {
  const [controls, lease] = await Promise.all([
    readControls(runtime, namespace),
    api.rivalLease ? runtime.leases.read({ namespace, name: api.rivalLease }) : undefined,
  ]);
  const now = runtime.clock.now();
  const standBy = (message: string): Authority => ({ acts: false, why: cause('RivalController', message) });
  if (controls.released)
    return { acts: false, why: cause('Released', `Namespace ${namespace} was released to another controller.`) };
  if (!api.rivalLease) return { acts: true };
  const holder = lease?.spec.holderIdentity;
  if (controls.lease && holder !== OUR_HOLDER) return { acts: false, why: leaseLost(namespace, api.rivalLease, lease) };

  if (holder === OUR_HOLDER) {
    const epoch = Date.parse(lease?.metadata.annotations?.[ACT_AFTER_ANNOTATION] ?? '') || 0;
    if (now < epoch)
      return standBy(`The stock controller was displaced, and must have stopped by ${timestamp(epoch)}.`);
    return holderOf(lease, now + STOP_EARLY_MS)
      ? { acts: true, epoch }
      : {
          acts: false,
          why: cause(
            'LeaseLost',
            `Our hold on Lease ${namespace}/${api.rivalLease} is running out, so machineq has stopped there. Is --take-over still set, and may it patch Leases?`,
          ),
          lapsed: true,
        };
  }
  if (holderOf(lease, now - MARGIN_MS)) return standBy(`${quoted(holder)} holds Lease ${namespace}/${api.rivalLease}.`);
  if (runtime.policy.takeOver) return standBy(`Lease ${namespace}/${api.rivalLease} has not been taken yet.`);
  return { acts: true, epoch: Date.parse(lease?.spec.renewTime ?? '') || undefined };
}

function leaseLost(namespace: string, name: string, lease: Lease | undefined): Cause {
  const holder = lease?.spec.holderIdentity;
  return cause(
    'LeaseLost',
    `Lease ${namespace}/${name} ${holder ? `was taken by ${quoted(holder)}` : 'was cleared'}, so machineq has stopped there.`,
  );
}

/** Takes the stock controller's Lease, or renews our hold on it. Once lost or released, it is never taken again unasked. */
export async function holdRivalLease(runtime: Runtime, api: MachineApi, namespace: string): Promise<void> {
  const { leases, clock, log } = runtime;
  if (!api.rivalLease) return;
  const ref = { namespace, name: api.rivalLease };
  // In this order: `release` and a take-over each write the Lease on the far side of the controls.
  const lease = await leases.read(ref);
  const controls = await readControls(runtime, namespace);
  const now = clock.now();
  const noteLease = (state: 'held' | 'lost'): Promise<unknown> =>
    updateControls(runtime, namespace, (latest) => (latest.released ? latest : { ...latest, lease: state }));
  if (controls.released || controls.lease === 'lost') return;

  if (lease?.spec.holderIdentity === OUR_HOLDER) {
    if (!(now - Date.parse(lease.spec.renewTime ?? '') < RENEW_MS))
      await leases.write(ref, lease, OUR_HOLDER, HOLD_SECONDS);
    if (!controls.lease) await noteLease('held');
  } else if (controls.lease === 'held') {
    // Another copy may have taken it between our two reads.
    const latest = await leases.read(ref);
    if (latest?.spec.holderIdentity === OUR_HOLDER) return;
    await raiseAlarm(runtime, namespace, leaseLost(namespace, ref.name, latest));
    await noteLease('lost');
  } else {
    const leadMs = Math.max((lease?.spec.leaseDurationSeconds ?? 0) * SECOND, LEAST_DISPLACEMENT_MS) + MARGIN_MS;
    const actAfter = timestamp(holderOf(lease, now - leadMs) ? now + leadMs : now);
    if (!(await leases.write(ref, lease, OUR_HOLDER, HOLD_SECONDS, { [ACT_AFTER_ANNOTATION]: actAfter }))) return;
    log.info({ namespace, actAfter }, "took the stock controller's Lease");
    await noteLease('held');
  }
}

export function raiseAlarm(runtime: Runtime, namespace: string, why: Cause): Promise<void> {
  const [id, now] = [letterId(namespace, 'stuck', why.code), runtime.clock.now()];
  return sendLetters(runtime, [
    { v: LETTER_VERSION, id, kind: 'stuck', step: 'forward', namespace, cause: why, since: now, at: now, tries: 0 },
  ]);
}
