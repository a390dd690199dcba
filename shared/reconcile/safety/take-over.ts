import { type Reason, reason } from '../../errors/reason.ts';
import { holderOf, type Lease } from '../../kubernetes/lease.ts';
import type { Controls } from '../../lifecycle/controls.ts';
import type { MachineApi } from '../../machines/machine-api.ts';
import { MINUTE, SECOND, timestamp } from '../../platform/clock.ts';
import { quoted } from '../../text/plain.ts';
import type { Runtime } from '../runtime.ts';
import { readControls } from './controls.ts';

/** Shared by every copy of machineq: they do not exclude one another. */
export const OUR_HOLDER = 'machineq';
export const ACT_AFTER_ANNOTATION = 'machineq.io/act-after';
export const MARGIN_MS = 30 * SECOND;
/** We stop this long before an unrenewed hold runs out, so that steps under way have ended by then. */
const STOP_EARLY_MS = 10 * MINUTE;

export const REMEMBER_MS = 5 * SECOND;

export type TakeOverState =
  /** `epoch` changes whenever the stock controller may have acted. It is absent where there has never been one. */
  { acts: true; epoch?: number } | { acts: false; why: Reason; lapsed?: true };

/** Whether machineq may touch the Machines of this namespace now, with the controls as they were a moment ago. */
export function takeOverStateIn(
  runtime: Runtime,
  api: MachineApi,
  namespace: string,
): Promise<TakeOverState & { controls: Controls }> {
  const read = async (): Promise<TakeOverState & { controls: Controls }> => {
    const [controls, lease] = await Promise.all([
      readControls(runtime, namespace),
      api.stockLease ? runtime.leases.read({ namespace, name: api.stockLease }) : undefined,
    ]);
    return { ...judgeTakeOver(runtime, api, namespace, controls, lease), controls };
  };
  return runtime.lookups.share(['take-over', api.name, namespace], read, REMEMBER_MS);
}

export function judgeTakeOver(
  runtime: Runtime,
  api: MachineApi,
  namespace: string,
  controls: Controls,
  lease: Lease | undefined,
): TakeOverState {
  const now = runtime.clock.now();
  const standBy = (message: string): TakeOverState => ({ acts: false, why: reason('RivalController', message) });
  if (controls.released)
    return { acts: false, why: reason('Released', `Namespace ${namespace} was released to another controller.`) };
  if (!api.stockLease) return { acts: true };
  const holder = lease?.spec.holderIdentity;
  if (controls.lease && holder !== OUR_HOLDER) return { acts: false, why: leaseLost(namespace, api.stockLease, lease) };

  if (holder === OUR_HOLDER) {
    const epoch = Date.parse(lease?.metadata.annotations?.[ACT_AFTER_ANNOTATION] ?? '') || 0;
    if (now < epoch)
      return standBy(`The stock controller was displaced, and must have stopped by ${timestamp(epoch)}.`);
    return holderOf(lease, now + STOP_EARLY_MS)
      ? { acts: true, epoch }
      : {
          acts: false,
          why: reason(
            'LeaseLost',
            `Our hold on Lease ${namespace}/${api.stockLease} is running out, so machineq has stopped there. Is --take-over still set, and may it patch Leases?`,
          ),
          lapsed: true,
        };
  }
  if (holderOf(lease, now - MARGIN_MS)) return standBy(`${quoted(holder)} holds Lease ${namespace}/${api.stockLease}.`);
  // Where there is no Lease, nobody else is at work. A namespace that is being deleted will never have one again.
  if (runtime.policy.takeOver && lease) return standBy(`Lease ${namespace}/${api.stockLease} has not been taken yet.`);
  return { acts: true, epoch: Date.parse(lease?.spec.renewTime ?? '') || undefined };
}

export function leaseLost(namespace: string, name: string, lease: Lease | undefined): Reason {
  const holder = lease?.spec.holderIdentity;
  return reason(
    'LeaseLost',
    `Lease ${namespace}/${name} ${holder ? `was taken by ${quoted(holder)}` : 'was cleared'}, so machineq has stopped there.`,
  );
}
