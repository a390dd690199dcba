import { adviceFor, runbookEntry } from '../errors/advice.ts';
import type { Reason } from '../errors/reason.ts';
import { plain, quoted } from '../text/plain.ts';
import { candidateText } from './candidates.ts';
import { diagnosisReason } from './diagnosis.ts';
import { currentRecord, editedFields, hasJoined, type Machine } from './machine.ts';
import { CLOUD_WIDE } from './problem.ts';
import { type MachineRecord, sameCredentials } from './record.ts';
import { repairReason } from './repair.ts';
import { isBooted } from './state.ts';
import { isWorrying } from './waits.ts';

export const PHASES = ['Provisioning', 'Provisioned', 'Running', 'Failed', 'Deleting'] as const;
export type Phase = (typeof PHASES)[number];

export interface Condition {
  type: string;
  status: 'True' | 'False' | 'Unknown';
  reason?: string;
  message?: string;
  severity?: 'Info' | 'Warning' | 'Error';
}
export const OWN_CONDITION_TYPES = [
  'Reconciled',
  'SpecRecognized',
  'SpecApplied',
  'UsedFallback',
  'InstanceHealthy',
  'Bootstrapped',
  'Repaired',
];

export function phaseOf(machine: Machine, record: MachineRecord): Phase {
  if (machine.deleting) return 'Deleting';
  if (record.failure) return 'Failed';
  if (record.provisionedAt === undefined && machine.providerId === undefined) return 'Provisioning';
  return hasJoined(machine, record) ? 'Running' : 'Provisioned';
}

export function condition(type: string, against: Reason | undefined, severity: Condition['severity']): Condition {
  return against
    ? { type, status: 'False', reason: against.code, message: against.message, severity }
    : { type, status: 'True' };
}

/** What the Machine is waiting for or has failed of. */
export function obstacleOf(
  machine: Machine,
  { failure, waitingOn, lastAttemptError }: MachineRecord,
): Reason | undefined {
  if (failure && !machine.deleting) return failure.cause;
  if (!waitingOn || !lastAttemptError || waitingOn.cause.code === lastAttemptError.cause.code)
    return waitingOn?.cause ?? lastAttemptError?.cause;
  return {
    ...waitingOn.cause,
    message: `${waitingOn.cause.message} The last try ended with: ${lastAttemptError.cause.message}`,
  };
}

/** The conditions that machineq adds under every Machine API. Status is only ever a view of the record. */
export function ownConditions(machine: Machine, record: MachineRecord): Condition[] {
  const failed = phaseOf(machine, record) === 'Failed';
  const severity = failed ? 'Error' : isWorrying(record.waitingOn) || record.lastAttemptError ? 'Warning' : 'Info';
  const obstacle = obstacleOf(machine, record);
  const conditions = [
    condition('Reconciled', obstacle && severity !== 'Info' ? withAdvice(obstacle) : obstacle, severity),
  ];
  const { server, waitingOn } = record;
  if (machine.warnings.length > 0) {
    const message = plain(machine.warnings.join(' '), 2000);
    conditions.push(condition('SpecRecognized', { code: 'IgnoredFields', message }, 'Warning'));
  }
  if (isBooted(record)) conditions.push(condition('SpecApplied', unappliedEdits(machine, record), 'Warning'));
  const fallback = fallbackText(record);
  if (fallback) conditions.push({ type: 'UsedFallback', status: 'True', reason: 'UsedFallback', message: fallback });
  if (server && server.status !== 'BUILD') {
    const gone = /DELETED$/.test(server.status) ? { code: 'ServerLost', message: 'The server is gone.' } : undefined;
    const known = condition('InstanceHealthy', gone ?? server.unhealthy, 'Warning');
    const blind = waitingOn && CLOUD_WIDE.includes(waitingOn.cause.code) && known.status === 'True' && waitingOn.cause;
    conditions.push(
      blind ? { type: known.type, status: 'Unknown', reason: blind.code, message: blind.message } : known,
    );
  }
  const [diagnosis, repair] = [diagnosisReason(record), repairReason(record)];
  if (diagnosis && !hasJoined(machine, record))
    conditions.push(condition('Bootstrapped', withAdvice(diagnosis), 'Warning'));
  if (repair) conditions.push(condition('Repaired', withAdvice(repair), 'Warning'));
  return conditions;
}

/** What the server was built with, if that is not what the spec asks for. */
export function fallbackText(record: MachineRecord): string | undefined {
  const { attempt, server } = record;
  if (!attempt?.candidate?.fallback || !isBooted(record)) return undefined;
  const used = { flavor: server?.flavor ?? attempt.candidate.flavor, zone: attempt.candidate.zone ?? server?.zone };
  return `The server uses a fallback: ${candidateText(used)}.`;
}

export function withAdvice({ code, message }: Reason): Reason {
  return { code, message: `${message.replace(/(?<![.?])$/, '.')} ${adviceFor(code)} See "${runbookEntry(code)}".` };
}

function unappliedEdits(machine: Machine, record: MachineRecord): Reason | undefined {
  const edits = editedFields(machine, record).map(
    (name) => `${plain(name, 60)} is now ${quoted(machine.fields[name])}`,
  );
  if (machine.providerId && machine.providerServerId !== record.attempt?.serverId) {
    edits.push(`providerID is now ${quoted(machine.providerId)}`);
  }
  const sentences =
    edits.length > 0 ? [`${edits.join('; ')}. A booted server is never changed: replace the Machine.`] : [];
  const used = record.cloud?.credentials;
  if (used && machine.credentials && !sameCredentials(used, machine.credentials)) {
    const { secret, cloudName } = machine.credentials;
    sentences.push(
      `${machine.credentialsField} is now ${quoted(secret)} and cloudName ${quoted(cloudName)}, which have not reached the server. ` +
        `Secret ${quoted(used.secret)} with cloud ${quoted(used.cloudName)} stays in use.`,
    );
  }
  return sentences.length > 0 ? { code: 'SpecEdited', message: plain(sentences.join(' '), 4000) } : undefined;
}

export function shownPhase(machine: Machine): string {
  const record = currentRecord(machine);
  if (machine.deleting) return 'Deleting';
  return machine.shownPhase ?? (record ? phaseOf(machine, record) : 'New');
}
