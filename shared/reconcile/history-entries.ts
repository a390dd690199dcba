import { GONE, HISTORY_VERSION, type HistoryEntry, type HistoryKind } from '../history/history.ts';
import { fallbackText } from '../lifecycle/conditions.ts';
import type { DeadLetter } from '../lifecycle/dead-letter.ts';
import { careEvents } from '../lifecycle/events.ts';
import { currentRecord, type Machine, serverIdOf } from '../lifecycle/machine.ts';
import { type Notice, touchedText } from '../lifecycle/notice.ts';
import { type Problem, problemId } from '../lifecycle/problem.ts';
import type { MachineRecord } from '../lifecycle/record.ts';
import { isWorrying } from '../lifecycle/waits.ts';
import type { Reason } from '../errors/reason.ts';
import { HOUR } from '../platform/clock.ts';
import { digest } from '../text/json.ts';
import { plain } from '../text/plain.ts';

const MAX_ADDRESSES = 16;
const FIRST_ATTEMPTS = 8;

/** What a transition says of its Machine. It is small, since the forwarder keeps one for each. */
export type Subject = Pick<HistoryEntry, 'namespace' | 'machine' | 'set' | 'serverId' | 'addresses' | 'from'>;
type Facts = Omit<HistoryEntry, 'v' | 'id' | 'kind'>;

/** `occasion` tells it from the others of its kind, and is the same in every process and at every repeat. */
function entry(kind: HistoryKind, occasion: unknown[], facts: Facts): HistoryEntry {
  return { v: HISTORY_VERSION, id: digest([kind, ...occasion], 24), kind, ...facts };
}

function said({ code, message, requestId }: Reason): Pick<Facts, 'code' | 'message' | 'requestId'> {
  return { code, message, requestId };
}

export function subjectOf(machine: Machine): Subject {
  const { ref, uid, set, shownPhase } = machine;
  const record = currentRecord(machine);
  const addresses = record?.server?.addresses.slice(0, MAX_ADDRESSES).map(({ ip }) => ip);
  return {
    ...{ namespace: ref.namespace, machine: { api: ref.api, name: ref.name, uid }, set },
    serverId: record && serverIdOf(machine, record),
    addresses: addresses?.length ? addresses : undefined,
    from: shownPhase && plain(shownPhase, 40),
  };
}

export function goneEntry(subject: Subject, at: number): HistoryEntry {
  return entry('transition', [subject.machine, GONE], { ...subject, at, code: GONE, message: 'The Machine is gone.' });
}

/** What one write did to a Machine. Writes are conditional, so only one process sees each. */
export function entriesBetween(before: Machine, after: Machine, now: number): HistoryEntry[] {
  const record = currentRecord(after);
  if (!record) return [];
  const entries = [
    ...attemptEntries(before, after, record, now),
    ...troubleEntries(before, after, record, now),
    ...careEntries(before, after, record, now),
  ];
  const phase = after.shownPhase;
  if (phase === undefined || phase === before.shownPhase) return entries;
  const { message = `The Machine is ${phase}.`, requestId } = (phase === 'Failed' && record.failure?.cause) || {};
  const facts = { ...subjectOf(after), from: subjectOf(before).from, at: now, code: phase, message, requestId };
  return [...entries, entry('transition', [after.uid, after.resourceVersion], facts)];
}

/** Retries never run out, so after the first few only every 16th, 32nd and so on is kept. */
function isKept(attempt: number): boolean {
  return attempt <= FIRST_ATTEMPTS || Number.isInteger(Math.log2(attempt));
}

function attemptEntries(before: Machine, after: Machine, record: MachineRecord, at: number): HistoryEntry[] {
  const earlier = currentRecord(before);
  const { attempt, lastAttemptError: ended } = record;
  const serverId = attempt?.serverId;
  const number = (earlier?.lastAttemptError?.tries ?? 0) + 1;
  const happened: (Reason | false)[] = [
    serverId !== undefined &&
      serverId !== earlier?.attempt?.serverId &&
      isKept(number) &&
      (earlier?.search
        ? { code: 'Adopted', message: `Adopted server ${serverId}.` }
        : { code: 'Created', message: `Attempt ${number} made server ${serverId}.` }),
    ended?.tries === number &&
      isKept(number) && { ...ended.cause, message: `Attempt ${number} failed: ${ended.cause.message}` },
    record.provisionedAt !== undefined &&
      earlier?.provisionedAt === undefined && {
        code: 'Built',
        message: `Server ${serverId} is ${record.server?.status}. ${fallbackText(record) ?? ''}`.trim(),
      },
  ];
  return happened.flatMap((what) =>
    what
      ? entry('attempt', [after.uid, after.resourceVersion, what.code], {
          ...about(after),
          at,
          serverId,
          ...said(what),
        })
      : [],
  );
}

/** What holds one Machine up. A cause that comes and goes is kept once an hour, and one that lasts is kept once. */
function troubleEntries(before: Machine, after: Machine, record: MachineRecord, now: number): HistoryEntry[] {
  const known = troublesOf(currentRecord(before), now).map(({ cause }) => cause.code);
  return troublesOf(record, now)
    .filter(({ cause }) => !known.includes(cause.code))
    .map(({ cause, since }) => {
      const facts = { ...about(after), at: since, ...said(cause), problem: problemId('stuck', cause, after.ref.name) };
      return entry('problem', [after.uid, cause.code, Math.floor(since / HOUR)], facts);
    });
}

function careEntries(before: Machine, after: Machine, record: MachineRecord, at: number): HistoryEntry[] {
  const earlier = currentRecord(before);
  // A Machine that was moved brings what was told of it already.
  return (earlier ? careEvents(earlier, record) : []).map(({ reason: code, message }) => {
    const facts = { ...about(after), at, code, message, serverId: serverIdOf(after, record) };
    const kind = code === 'Repairing' || code === 'Repaired' ? 'attempt' : 'problem';
    return entry(kind, [after.uid, after.resourceVersion, code], facts);
  });
}

function troublesOf(record: MachineRecord | undefined, now: number): { cause: Reason; since: number }[] {
  const { waitingOn, lastAttemptError, server, provisionedAt } = record ?? {};
  // The end of an attempt has an entry of its own, and a build in ERROR is about to be one.
  const unhealthy = provisionedAt !== undefined && server?.unhealthy;
  const waits = isWorrying(waitingOn) && waitingOn.cause.code !== lastAttemptError?.cause.code;
  return [
    ...(waits ? [waitingOn] : []),
    ...(unhealthy ? [{ cause: unhealthy, since: server.unhealthySince ?? now }] : []),
  ];
}

function about(machine: Machine): Subject {
  const subject = subjectOf(machine);
  return { namespace: subject.namespace, machine: subject.machine, set: subject.set };
}

/** A problem of a namespace has opened, or ended. */
export function problemEntry(notice: Notice, { openedAt = 0, endedAt = openedAt }: Problem): HistoryEntry {
  const { id, namespace, state, set, message } = notice;
  const touches = touchedText(notice);
  return entry('problem', [namespace, id, openedAt, state], {
    ...{ at: state === 'open' ? openedAt : endedAt, namespace, set, problem: id, state, ...said(notice) },
    message: `${state === 'open' ? 'Opened' : 'Resolved'}${touches && ` for ${touches}`}: ${message}`,
  });
}

/** `watched` is the controller's namespace, for a letter that names none. */
export function letterEntry(letter: DeadLetter, watched = ''): HistoryEntry {
  const { id, at, kind, machine, cause, serverId } = letter;
  return entry('letter', [id, at], {
    ...{ at, state: kind, serverId, ...said(cause) },
    namespace: machine?.namespace ?? letter.namespace ?? watched,
    machine: machine && { api: machine.api, name: machine.name, uid: machine.uid ?? '' },
    problem: letter.problem ?? problemId(kind, cause, machine?.name),
  });
}
