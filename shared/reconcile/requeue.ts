import { reason } from '../errors/reason.ts';
import { type DeadLetter, DEAD_LETTER_VERSION, deadLetterId } from '../lifecycle/dead-letter.ts';
import type { Outcome, Situation } from '../lifecycle/decision.ts';
import { currentRecord, hasJoined, inputsOf, type Machine, serverIdOf } from '../lifecycle/machine.ts';
import type { TimedReason, MachineRecord } from '../lifecycle/record.ts';
import { route, type StepName } from '../lifecycle/route.ts';
import { backoffMs } from '../platform/backoff.ts';
import { outgoing, wakeUp } from './messages.ts';
import type { Runtime } from './runtime.ts';

/** How often a step may crash before a `poison` letter says so. */
export const MAX_CRASHES = 5;
const MAX_HOPS = 20;
/** No `stuck` letter for these: an operator asked for it, it has a letter of its own, or another controller is at work. */
const UNREMARKABLE = ['Frozen', 'FailureBrake', 'WaitingForClusterInfrastructure', 'WaitingForBootstrapData'];

/** The record that ends a step: when the next is due, what holds it up, and which letters are now owed. */
export function requeue(situation: Situation, step: StepName, wanted: Outcome, jitter: number): MachineRecord {
  const { machine, now, policy } = situation;
  const before = situation.record;
  const hops = wanted.kind === 'again' ? (before.hops ?? 0) + 1 : undefined;
  const outcome: Outcome =
    hops !== undefined && hops > MAX_HOPS
      ? {
          kind: 'retry',
          cause: reason('NoProgress', `The ${step} step keeps succeeding, but the cloud does not change.`),
        }
      : wanted;
  let record: MachineRecord = {
    ...before,
    ...scheduled(situation, outcome, jitter),
    chain: before.chain + 1,
    hops,
    seen: inputsOf(machine),
    joined: hasJoined(machine, before) || undefined,
  };
  if (machine.deleting || record.provisionedAt !== undefined) record.setback = undefined;

  const owe = (kind: DeadLetter['kind'], trouble: TimedReason): void => {
    const letter = deadLetterAbout({ ...situation, record }, kind, step, trouble);
    if (record.noticed?.includes(letter.id)) return;
    const owed = [...(record.owed ?? []).filter(({ id }) => id !== letter.id), letter];
    record = { ...record, owed, noticed: kind === 'failed' ? undefined : [...(record.noticed ?? []), letter.id] };
  };
  if (outcome.kind === 'fail' && record.failure) owe('failed', record.failure);
  if (record.hold?.cause.code === 'InternalError' && record.hold.tries >= MAX_CRASHES) owe('poison', record.hold);

  const trouble = record.setback ?? record.hold;
  if (!trouble) return { ...record, noticed: undefined };
  if (UNREMARKABLE.includes(record.hold?.cause.code ?? '')) return record;
  const noticeAt = trouble.since + policy.stuckAfterMs;
  if (now >= noticeAt) owe('stuck', trouble);
  // The notice must beat the health check, so back-off may not sleep through it. The cloud's own request still holds.
  else if (outcome.kind !== 'retry' || !outcome.retryAfterMs)
    record.notBefore = Math.min(record.notBefore ?? 0, noticeAt);
  return record;
}

function scheduled({ record, now }: Situation, outcome: Outcome, jitter: number): Partial<MachineRecord> {
  const { hold, setback } = record;
  switch (outcome.kind) {
    case 'done':
      return { notBefore: outcome.recheckAt, hold: undefined, setback: undefined };
    case 'again':
      return { notBefore: now, hold: undefined };
    case 'wait': {
      const since = hold?.cause.code === outcome.cause.code ? hold.since : now;
      return { notBefore: now + Math.ceil(outcome.ms), hold: { cause: outcome.cause, since, tries: 0 } };
    }
    case 'retry': {
      // An outage that alternates between timeouts and 503s is still one trouble.
      const earlier = outcome.setback ? setback : hold?.tries ? hold : undefined;
      const next = { cause: outcome.cause, since: earlier?.since ?? now, tries: (earlier?.tries ?? 0) + 1 };
      const notBefore = now + backoffMs(next.tries, jitter, outcome.retryAfterMs);
      return { notBefore, hold: next, setback: outcome.setback ? next : setback };
    }
    case 'fail': {
      const failure = { cause: outcome.cause, since: now, tries: (setback?.tries ?? hold?.tries ?? 0) + 1 };
      return { notBefore: undefined, hold: undefined, setback: undefined, failure };
    }
  }
}

export function deadLetterAbout(
  { machine, record, now }: Pick<Situation, 'machine' | 'record' | 'now'>,
  kind: DeadLetter['kind'],
  step: string,
  { cause, since, tries }: TimedReason,
): DeadLetter {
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

/** Queues the step that the Machine needs next, if any. */
export async function enqueueNext(runtime: Runtime, machine: Machine): Promise<void> {
  const next = route(machine, runtime.policy);
  const record = currentRecord(machine);
  if (!next) return;
  const queue: StepName | 'retry' = record?.hold?.tries && next.why === 'schedule' ? 'retry' : next.step;
  await runtime.queues.send([
    outgoing(queue, wakeUp(machine.ref, 'continue', record?.chain), next.at - runtime.clock.now()),
  ]);
}
