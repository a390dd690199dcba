import { type Reason, reason } from '../errors/reason.ts';
import { bootFaultText } from './boot-faults.ts';
import { hasJoined, type Machine } from './machine.ts';
import type { Policy } from './policy.ts';
import type { MachineRecord } from './record.ts';

/** Its server came up, and no Node has joined from it. */
export function awaitsNode(machine: Machine, record: MachineRecord): boolean {
  return record.provisionedAt !== undefined && !hasJoined(machine, record);
}

/** When the poll step is to find out why no Node has joined. Undefined if it is not. */
export function diagnosisDueAt(machine: Machine, record: MachineRecord, policy: Policy): number | undefined {
  const { provisionedAt = 0, diagnosis, server, failure } = record;
  if (!awaitsNode(machine, record) || server?.status !== 'ACTIVE' || failure || machine.deleting) return undefined;
  if (diagnosis) return diagnosis.nextAt;
  return provisionedAt + Math.min(policy.stuckAfterMs, policy.joinDeadlineMs ?? Infinity);
}

/** The same for all Machines with one fault, so that they make one problem. */
export function notJoinedReason({ diagnosis }: MachineRecord): Reason {
  return reason(
    'NodeNotJoined',
    `The server came up, but no Node has joined from it. ${bootFaultText(diagnosis?.fault)}`,
  );
}

/** For the Machine itself, which also says whose console it was. Undefined until there is a finding. */
export function diagnosisReason(record: MachineRecord): Reason | undefined {
  const { fault, from } = record.diagnosis ?? {};
  if (fault === undefined || record.joined) return undefined;
  const source = from === undefined ? '' : `This was read from ${from}, of the same set.`;
  return reason('NodeNotJoined', `${notJoinedReason(record).message} ${source}`);
}
