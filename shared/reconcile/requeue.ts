import { reason } from '../errors/reason.ts';
import { deadLetterAbout } from '../lifecycle/dead-letter-about.ts';
import type { DeadLetterKind } from '../lifecycle/dead-letter.ts';
import type { Outcome } from '../lifecycle/decision.ts';
import { failedBuildsAfter, latestRetryAt } from '../lifecycle/failed-builds.ts';
import { currentRecord, hasJoined, inputsOf } from '../lifecycle/machine.ts';
import { UNREMARKABLE } from '../lifecycle/problem.ts';
import type { MachineRecord, TimedReason } from '../lifecycle/record.ts';
import type { StepName } from '../lifecycle/route.ts';
import type { Situation } from '../lifecycle/situation.ts';
import { stateOf } from '../lifecycle/state.ts';
import { backoffMs } from '../platform/backoff.ts';
import { same } from '../text/json.ts';

/** How often a step may crash before a `poison` letter says so. */
export const MAX_CRASHES = 5;
const MAX_HOPS = 20;
const BRIEF_TRIES = 2;

/** The record that ends a step: when the next is due, what holds it up, and which dead letters are to be sent. */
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
    failedBuilds: failedBuildsAfter(situation, outcome),
    seen: inputsOf(machine),
    joined: hasJoined(machine, before) || undefined,
  };
  if (machine.deleting || record.provisionedAt !== undefined) record.lastAttemptError = undefined;

  const notify = (kind: DeadLetterKind, about: TimedReason): void => {
    const letter = deadLetterAbout({ ...situation, record }, kind, step, about);
    if (record.notified?.includes(letter.id)) return;
    const outbox = [...(record.outbox ?? []).filter(({ id }) => id !== letter.id), letter];
    record = { ...record, outbox, notified: kind === 'failed' ? undefined : [...(record.notified ?? []), letter.id] };
  };
  if (outcome.kind === 'fail' && record.failure) notify('failed', record.failure);
  if (record.waitingOn?.cause.code === 'InternalError' && record.waitingOn.tries >= MAX_CRASHES)
    notify('poison', record.waitingOn);

  const lasting = record.lastAttemptError ?? record.waitingOn;
  if (!lasting) return { ...record, notified: undefined };
  if (UNREMARKABLE.includes(record.waitingOn?.cause.code ?? '')) return record;
  const noticeAt = lasting.since + policy.stuckAfterMs;
  if (now >= noticeAt) notify('stuck', lasting);
  // The notice must beat the health check, so back-off may not sleep through it. The cloud's own request still holds.
  else if (outcome.kind !== 'retry' || !outcome.retryAfterMs)
    record.notBefore = Math.min(record.notBefore ?? 0, noticeAt);
  return record;
}

/** Waits and brief retries that take turns are one spell, while the Machine gets nowhere. An outage is one of its own. */
function spellBegan({ machine, record, now }: Situation): number {
  const { waitingOn } = record;
  const stored = currentRecord(machine);
  if (!waitingOn || UNREMARKABLE.includes(waitingOn.cause.code) || stored?.seen !== inputsOf(machine)) return now;
  if (waitingOn.tries > BRIEF_TRIES || record.lastAttemptError) return now;
  const [was, is] = [stateOf(machine, stored), stateOf(machine, record)];
  return same(was, is) ? waitingOn.since : now;
}

function scheduled(situation: Situation, outcome: Outcome, jitter: number): Partial<MachineRecord> {
  const { record, now } = situation;
  const { waitingOn, lastAttemptError } = record;
  switch (outcome.kind) {
    case 'done':
      return { notBefore: outcome.recheckAt, waitingOn: undefined, lastAttemptError: undefined };
    case 'again':
      return { notBefore: now, waitingOn: undefined };
    case 'wait': {
      const earlier = waitingOn?.cause.code === outcome.cause.code ? waitingOn : { since: spellBegan(situation) };
      return { notBefore: now + Math.ceil(outcome.ms), waitingOn: { ...earlier, cause: outcome.cause, tries: 0 } };
    }
    case 'retry': {
      // An outage that alternates between timeouts and 503s is still one outage.
      const earlier = outcome.endsAttempt ? lastAttemptError : waitingOn?.tries ? waitingOn : undefined;
      const next = { since: spellBegan(situation), ...earlier, cause: outcome.cause, tries: (earlier?.tries ?? 0) + 1 };
      const backedOff = now + backoffMs(next.tries, jitter, outcome.retryAfterMs);
      const notBefore = Math.min(backedOff, latestRetryAt(situation, outcome.cause));
      return { notBefore, waitingOn: next, lastAttemptError: outcome.endsAttempt ? next : lastAttemptError };
    }
    case 'fail': {
      const failure = {
        cause: outcome.cause,
        since: now,
        tries: record.failedBuilds?.tries ?? (lastAttemptError?.tries ?? waitingOn?.tries ?? 0) + 1,
      };
      return { notBefore: undefined, waitingOn: undefined, lastAttemptError: undefined, failure };
    }
  }
}
