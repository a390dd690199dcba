import { type Reason, reason } from '../errors/reason.ts';
import { MINUTE } from '../platform/clock.ts';
import { hasJoined, type Machine } from './machine.ts';
import type { Policy } from './policy.ts';
import type { MachineRecord, Repair } from './record.ts';

/** For the server to come up and its Node to report. */
export const REPAIR_PATIENCE_MS = 5 * MINUTE;

const REMEDIES = new Map<string | undefined, Repair['action']>([
  ['SHUTOFF', 'start'],
  ['ERROR', 'reboot'],
]);

/** What could mend the server as it was last seen, if machineq may try. */
export function remedyFor(machine: Machine, record: MachineRecord, policy: Policy): Repair['action'] | undefined {
  const eligible = policy.repair && hasJoined(machine, record) && !record.failure && !machine.deleting;
  return eligible && machine.noRepair === undefined ? REMEDIES.get(record.server?.status) : undefined;
}

/** What the Machine says of a repair that is not over. */
export function repairReason({ repair, failure }: MachineRecord): Reason | undefined {
  if (!repair || repair.state === 'over' || failure) return undefined;
  const { action, state, refusal } = repair;
  const what =
    action === 'start'
      ? 'a start of the server, which Nova had stopped'
      : 'a hard reboot of the server, which was in ERROR';
  if (state === 'underWay') return reason('Repairing', `machineq has asked for ${what}.`);
  const result = refusal ? refusal.message : 'It did not bring the Node back.';
  return reason(
    'RepairFailed',
    `machineq asked for ${what}, and now leaves the Machine to its health check. ${result}`,
    refusal?.requestId,
  );
}
