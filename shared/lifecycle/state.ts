import type { Reason } from '../errors/reason.ts';
import { bootForbidden, currentRecord, hasJoined, type Machine, serverIdOf } from './machine.ts';
import type { Attempt, MachineRecord } from './record.ts';

/** Where a Machine stands. It is derived from the object and its record, and never stored. */
export type State =
  /** It has no record of its own yet. */
  | { is: 'new' }
  /** The record may be behind the cloud, which must be searched before anything is done. */
  | { is: 'adopting' }
  /** Its ports and volumes are being made. No boot is on its way. */
  | { is: 'preparing' }
  /** A boot was sent, and nothing says yet whether Nova took it. */
  | { is: 'bootUnconfirmed'; attempt: Attempt }
  /** That boot's port is being deleted, so that a late server can never join. */
  | { is: 'fencing'; attempt: Attempt }
  /** Its server has never worked, so another could still take its place. */
  | { is: 'building'; serverId: string }
  /** Its server has worked, and is the only one that it will ever have. */
  | { is: 'provisioned'; serverId: string; joined: boolean }
  /** It shows signs of a server, but none is known. None may be booted. */
  | { is: 'serverUnknown' }
  /** An attempt was given up, and what it made is being deleted. */
  | { is: 'cleaningUp' }
  | { is: 'failed'; reason: Reason }
  | { is: 'deleting'; at: DeletionPhase };

/** In the order in which a deletion passes through them. Hooks come both before and after the drain. */
export type DeletionPhase = 'hooks' | 'adopting' | 'drain' | 'teardown' | 'finalize';

export function stateOf(machine: Machine, record = currentRecord(machine)): State {
  if (machine.deleting) return { is: 'deleting', at: record ? deletionPhaseOf(machine, record) : 'adopting' };
  if (!record) return { is: 'new' };
  if (record.failure) return { is: 'failed', reason: record.failure.cause };
  if (record.search) return { is: 'adopting' };

  const { attempt } = record;
  const hasWorked = bootForbidden(machine, record);
  if (isAbandoned(record)) return { is: 'cleaningUp' };
  if (!mayHaveBooted(record) && !hasWorked) return { is: 'preparing' };
  const serverId = serverIdOf(machine, record);
  if (serverId !== undefined)
    return hasWorked
      ? { is: 'provisioned', serverId, joined: hasJoined(machine, record) }
      : { is: 'building', serverId };
  if (attempt?.stage === 'booting') return { is: 'bootUnconfirmed', attempt };
  return attempt?.stage === 'fencing' ? { is: 'fencing', attempt } : { is: 'serverUnknown' };
}

function deletionPhaseOf(machine: Machine, record: MachineRecord): DeletionPhase {
  if (machine.hooks[hooksDue(machine, record)].length > 0) return 'hooks';
  if (record.search) return 'adopting';
  if (needsDrain(machine, record)) return 'drain';
  return mayOwnResources(machine, record) ? 'teardown' : 'finalize';
}

export function hooksDue(machine: Machine, record: MachineRecord): keyof Machine['hooks'] {
  return needsDrain(machine, record) ? 'preDrain' : 'preTerminate';
}

/** A restore drops the `nodeRef` with the rest of the status, and the pods run on. */
function needsDrain(machine: Machine, record: MachineRecord): boolean {
  return hasJoined(machine, record) && !machine.skipDrain && !record.drain?.ended;
}

/** False when it is certain that no create was ever attempted, so that deletion needs no credentials. */
export function mayOwnResources(machine: Machine, record: MachineRecord): boolean {
  if (record.cleared) return false;
  return record.createdNames !== undefined || record.search === true || machine.providerServerId !== undefined;
}

// What became of the attempt. It still matters while the Machine is being adopted or deleted, or has Failed.

export function mayHaveBooted({ attempt }: MachineRecord): boolean {
  return attempt !== undefined && attempt.stage !== 'preparing';
}

export function isBootUnconfirmed({ attempt }: MachineRecord): boolean {
  return attempt?.stage === 'booting';
}

/** Unconfirmed, or being fenced. */
export function isBootUnsettled(record: MachineRecord): boolean {
  return isBootUnconfirmed(record) || record.attempt?.stage === 'fencing';
}

export function isBooted({ attempt }: MachineRecord): boolean {
  return attempt?.stage === 'booted';
}

export function isAbandoned({ attempt }: MachineRecord): boolean {
  return attempt?.stage === 'clearing';
}
