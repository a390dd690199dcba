import { type Reason, reason } from '../errors/reason.ts';
import { cloudLabelOf, type Controls, openProblems } from './controls.ts';
import { awaitsNode, notJoinedReason } from './diagnosis.ts';
import { currentRecord, type Machine } from './machine.ts';
import { type Finding, hasKey, type Problem, problemId, UNREMARKABLE } from './problem.ts';
import { repairReason } from './repair.ts';
import { isOursToTouch } from './route.ts';

/** What is wrong with one Machine, or may turn out to be if it lasts. */
export interface Symptom {
  kind: Finding['kind'];
  cause: Reason;
  /** Absent where the Machine does not say. */
  since?: number;
  /** The Machine sends no dead letter about it. */
  silent?: boolean;
  /** More is about to be known of it. */
  provisional?: boolean;
}

/** What the Machine's record says is wrong with it. */
export function symptomOf(machine: Machine): Symptom | undefined {
  const record = currentRecord(machine);
  if (!record || !isOursToTouch(machine)) return undefined;
  const { failure, waitingOn, lastAttemptError, server, provisionedAt, diagnosis, repair } = record;
  if (failure && !machine.deleting) return { kind: 'failed', cause: failure.cause, since: failure.since };
  const lasting = lastAttemptError ?? waitingOn;
  if (lasting && !UNREMARKABLE.includes(waitingOn?.cause.code ?? ''))
    return { kind: 'stuck', cause: lasting.cause, since: lasting.since };
  if (machine.deleting) return undefined;
  const inVain = repair?.state === 'failed' && repairReason(record);
  if (inVain) return { kind: 'stuck', cause: inVain, since: repair.at, silent: true };
  if (server?.unhealthy) return { kind: 'stuck', cause: server.unhealthy, since: server.unhealthySince, silent: true };
  if (!awaitsNode(machine, record)) return undefined;
  const provisional = diagnosis?.fault === undefined;
  return { kind: 'stuck', cause: notJoinedReason(record), since: provisionedAt, silent: true, provisional };
}

export const STEP_OVERDUE = reason('StepOverdue', 'A step is due, but the Machine does not move on.');

/** A stored problem names only its first few Machines, so the others are known by what they show. */
export function touches(problem: Problem, machine: Machine): boolean {
  const { name } = machine.ref;
  if (problem.cloud !== undefined && problem.cloud === cloudLabelOf(machine)) return true;
  const symptom = symptomOf(machine);
  if (symptom && hasKey(problem, problemId(symptom.kind, symptom.cause, name))) return true;
  if (problem.kind === 'stuck') return problem.machines.includes(name);
  return problem.set === machine.set && currentRecord(machine)?.waitingOn?.cause.code === 'SetFailing';
}

/** The open problems, without those that these Machines show to have ended since the last review. */
export function currentProblems(controls: Controls, machines: readonly Machine[]): [string, Problem][] {
  const isOver = (problem: Problem): boolean =>
    problem.machines.length >= problem.count &&
    problem.cause.code !== 'ManyProblems' &&
    !Object.values(controls.failingSets ?? {}).some(({ key }) => hasKey(problem, key)) &&
    // They may belong to an API that the caller does not read.
    machines.some(({ ref }) => problem.machines.includes(ref.name)) &&
    !machines.some((machine) => touches(problem, machine));
  return openProblems(controls).filter(([, problem]) => !isOver(problem));
}
