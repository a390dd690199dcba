import { DEAD_LETTER_VERSION, type DeadLetter, deadLetterId, type DeadLetterKind } from './dead-letter.ts';
import { serverIdOf } from './machine.ts';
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
