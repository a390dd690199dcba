import { isConclusive } from '../../shared/lifecycle/boot-faults.ts';
import { deadLetterAbout } from '../../shared/lifecycle/dead-letter-about.ts';
import { awaitsNode, notJoinedReason } from '../../shared/lifecycle/diagnosis.ts';
import type { Machine } from '../../shared/lifecycle/machine.ts';
import type { MachineRecord } from '../../shared/lifecycle/record.ts';
import type { Server } from '../../shared/openstack/resources.ts';
import { diagnose } from '../../shared/reconcile/diagnose.ts';
import type { Acting } from '../../shared/reconcile/step.ts';

/** The console log goes with the server. */
export function deservesLastLook(machine: Machine, record: MachineRecord, server: Server): boolean {
  const { diagnosis } = record;
  const mayLearnMore = !diagnosis || (diagnosis.nextAt !== undefined && !isConclusive(diagnosis.fault));
  return machine.deleting && awaitsNode(machine, record) && !server.going && mayLearnMore;
}

/** Returns the change to the record. The Machine is about to go, so a finding gets a letter of its own. */
export async function takeLastLook(
  acting: Acting,
  serverId: string,
): Promise<(record: MachineRecord) => MachineRecord> {
  const diagnosis = await diagnose(acting, serverId);
  const { machine, runtime } = acting;
  return (before) => {
    const now = runtime.clock.now();
    const record = { ...before, diagnosis };
    if (!isConclusive(diagnosis.fault)) {
      // One that is scaled away soon after its boot has done nothing wrong.
      const isOverdue = now - (before.provisionedAt ?? now) >= runtime.policy.stuckAfterMs;
      return isOverdue && !before.diagnosis
        ? record
        : { ...before, diagnosis: { ...before.diagnosis, nextAt: undefined } };
    }
    const trouble = { cause: notJoinedReason(record), since: record.provisionedAt ?? now, tries: 0 };
    const letter = deadLetterAbout({ machine, record, now }, 'stuck', 'delete', trouble);
    return { ...record, outbox: [...(record.outbox ?? []), letter] };
  };
}
