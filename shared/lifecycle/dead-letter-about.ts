import { DEAD_LETTER_VERSION, type DeadLetter, deadLetterId, type DeadLetterKind } from './dead-letter.ts';
import { serverIdOf } from './machine.ts';
import type { Problem } from './problem.ts';
import type { TimedReason } from './record.ts';
import type { Situation } from './situation.ts';

export function deadLetterAbout<Kind extends DeadLetterKind>(
  { machine, record, now }: Pick<Situation, 'machine' | 'record' | 'now'>,
  kind: Kind,
  step: string,
  { cause, since, tries }: TimedReason,
): DeadLetter & { kind: Kind } {
  const subject = { ...machine.ref, uid: record.owner.uid };
  const { cloud } = record;
  return {
    v: DEAD_LETTER_VERSION,
    id: deadLetterId(subject, kind, cause.code),
    kind,
    machine: subject,
    step,
    cause,
    since,
    at: now,
    tries,
    serverId: serverIdOf(machine, record),
    cloud: cloud && { authUrl: cloud.authUrl, region: cloud.region, projectId: cloud.projectId },
  };
}

/** For a problem about which no Machine sends a letter of its own. */
export function letterAboutProblem(
  namespace: string,
  problem: string,
  { kind, cause, since, machines }: Problem,
  at: number,
): DeadLetter & { kind: DeadLetterKind } {
  const id = deadLetterId([namespace, problem], kind, cause.code);
  return { v: DEAD_LETTER_VERSION, id, kind, step: 'poll', namespace, problem, machines, cause, since, at, tries: 0 };
}
