import { again, type Decision } from './decision.ts';
import type { Machine } from './machine.ts';
import { type MachineRecord, RECORD_VERSION } from './record.ts';

/** The first step for a Machine with no record of its own. It saves the finalizer before the cloud is touched. */
export function admit(machine: Machine, now: number, epoch: number | undefined): Decision {
  const { stored, ref, uid, cluster } = machine;
  if (stored.kind === 'read' && stored.record.owner.namespace === ref.namespace) {
    if (stored.record.owner.name === ref.name) {
      // A drain belongs to the deletion of the earlier object, and knew the pods of that time.
      const moved: MachineRecord = { ...stored.record, uid, drain: undefined, search: true };
      return again(moved, 'The Machine was restored or moved: search the cloud for what it owns.');
    }
  }
  const record: MachineRecord = {
    v: RECORD_VERSION,
    owner: { namespace: ref.namespace, name: ref.name, uid, cluster },
    uid,
    chain: 0,
    epoch,
  };
  if (!hasPast(machine)) return again(record, 'The Machine is new: add the finalizer.');
  const failure = machine.shownFailure && { cause: machine.shownFailure, since: now, tries: 0 };
  return again(
    { ...record, search: true, inherited: true, failure },
    'The Machine has a past but no record: search the cloud for what it owns.',
  );
}

function hasPast({ stored, hasFinalizer, shownPhase, providerId, hasAddresses, nodeName }: Machine): boolean {
  return stored.kind === 'damaged' || hasFinalizer || hasAddresses || Boolean(shownPhase ?? providerId ?? nodeName);
}

/** Another controller may have booted the Machine's server since this record was written. */
export function readmit(
  machine: Machine,
  record: MachineRecord,
  now: number,
  epoch: number | undefined,
): Decision | undefined {
  const stockRan = epoch !== undefined && epoch !== record.epoch;
  if (stockRan && machine.shownFailure && !record.failure && record.provisionedAt === undefined) {
    const failure = { cause: machine.shownFailure, since: now, tries: 0 };
    return again(
      { ...record, epoch, failure, search: true, inherited: true },
      'Another controller has failed the Machine.',
    );
  }
  if (record.provisionedAt !== undefined || record.search) return undefined;
  const unexplained = machine.providerServerId !== undefined && machine.providerServerId !== record.attempt?.serverId;
  if (!stockRan && !(unexplained && !record.inherited)) return undefined;
  const summary = 'Another controller may have worked on the Machine: search the cloud for what it owns.';
  return again({ ...record, epoch, search: true, inherited: true }, summary);
}
