import { isConclusive } from './boot-faults.ts';
import { fallbackText } from './conditions.ts';
import { diagnosisReason } from './diagnosis.ts';
import type { MachineRecord } from './record.ts';
import { repairReason } from './repair.ts';
import { isWorrying } from './waits.ts';

export interface MachineEvent {
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
}

/** Events mark changes only, so a Machine at rest, or one that keeps meeting the same problem, writes none. */
export function eventsBetween(before: MachineRecord | undefined, after: MachineRecord): MachineEvent[] {
  const events: MachineEvent[] = [];
  const normal = (reason: string, message: string): number => events.push({ type: 'Normal', reason, message });
  const warning = (reason: string, message: string): number => events.push({ type: 'Warning', reason, message });
  const serverId = after.attempt?.serverId;

  if (serverId && after.server && serverId !== before?.attempt?.serverId) {
    if (before?.search) normal('Adopted', `Adopted server ${serverId}`);
    else normal('Created', `Created server ${serverId}`);
  }
  if (after.provisionedAt !== undefined && before?.provisionedAt === undefined) {
    normal('Updated', `Server ${serverId} is ${after.server?.status}`);
    const fallback = fallbackText(after);
    if (fallback) warning('UsedFallback', fallback);
  }
  if (after.failure && !before?.failure) {
    const { code, message } = after.failure.cause;
    warning(code === 'InvalidConfiguration' ? 'FailedValidate' : code, message);
    return events;
  }
  const [wasUnhealthy, unhealthy] = [before?.server?.unhealthy, after.server?.unhealthy];
  if (unhealthy && unhealthy.message !== wasUnhealthy?.message) warning('InstanceUnhealthy', unhealthy.message);
  if (wasUnhealthy && !unhealthy && after.server?.status === 'ACTIVE')
    normal('InstanceHealthy', 'The server recovered');
  events.push(...careEvents(before, after));

  const { waitingOn } = after;
  if (after.drain && !before?.drain && !after.drain.ended) normal('DrainProceeds', 'Node drain proceeds');
  if (after.drain?.ended && !before?.drain?.ended) {
    if (after.drain.ended === 'finished') normal('DrainSucceeded', 'Node drain succeeded');
    else if (after.drain.ended === 'skipped') normal('DrainSkipped', 'Node drain skipped');
    else warning('DrainSkipped', 'The drain deadline passed with pods still on the Node');
  }
  if (isWorrying(waitingOn) && waitingOn.cause.code !== before?.waitingOn?.cause.code)
    warning(waitingOn.cause.code, waitingOn.cause.message);
  return events;
}

/** What was found of a boot, and how a repair goes. The history keeps these too. */
export function careEvents(before: MachineRecord | undefined, after: MachineRecord): MachineEvent[] {
  const events: MachineEvent[] = [];
  const fault = after.diagnosis?.fault;
  const finding = fault !== before?.diagnosis?.fault && diagnosisReason(after);
  if (finding)
    events.push({ type: isConclusive(fault) ? 'Warning' : 'Normal', reason: finding.code, message: finding.message });
  if (after.repair && after.repair.state !== before?.repair?.state) {
    const trouble = repairReason(after);
    if (trouble) events.push({ type: 'Warning', reason: trouble.code, message: trouble.message });
    else if (before?.repair?.state === 'underWay' && !after.failure)
      events.push({ type: 'Normal', reason: 'Repaired', message: 'The server is ACTIVE, and its Node is Ready.' });
  }
  return events;
}
