import { adviceFor } from '../../errors/advice.ts';
import type { HistoryEntry } from '../../history/history.ts';
import { phaseOf } from '../../lifecycle/conditions.ts';
import { cloudKey, type Controls, isEngaged } from '../../lifecycle/controls.ts';
import { deadLetterAbout } from '../../lifecycle/dead-letter-about.ts';
import { DEAD_LETTER_VERSION, deadLetterId, type MachineRef, refText } from '../../lifecycle/dead-letter.ts';
import { currentRecord, type Machine } from '../../lifecycle/machine.ts';
import { CLOUD_WIDE } from '../../lifecycle/problem.ts';
import { route } from '../../lifecycle/route.ts';
import { isWorrying } from '../../lifecycle/waits.ts';
import { timestamp } from '../../platform/clock.ts';
import type { Runtime } from '../../reconcile/runtime.ts';
import { readControls } from '../../reconcile/safety/controls.ts';
import { counted } from '../../text/counted.ts';
import { unique } from '../../text/json.ts';
import {
  byName,
  byNamespace,
  forEachOf,
  isVisible,
  type Member,
  namespacesOf,
  type Progress,
  readFleet,
} from '../fleet.ts';
import { withListedLeases } from '../listed-leases.ts';
import { type OpenProblem, OpenProblems } from './open-problems.ts';
import { type QueueContents, readDeadLetters, removeDeadLetters } from './queue.ts';
import { distinctLetters, type ListedLetter, namespaceOf, problemOfLetter, type Received } from './read.ts';

export interface Entry {
  letter: ListedLetter;
  messageIds: string[];
  /** The Machines that it is about, as far as they still exist. */
  members: Member[];
  /** The Machine that sent it, even if that is gone. */
  subject?: HistoryEntry['machine'];
}

export interface Mailbox {
  /** Newest first. */
  entries: Entry[];
  fleet: Member[];
  /** Letters about other namespaces. */
  elsewhere: number;
  unseen: number;
  /** Messages were not seen, and the reader may not learn how many: they may be of any namespace. */
  incomplete?: boolean;
}

type Standing = Pick<ListedLetter, 'applies' | 'now'>;

/** Every dead letter of the runtime's namespace, checked against the cluster as it is now. */
export async function openMailbox(runtime: Runtime, progress?: Progress): Promise<Mailbox> {
  // The queue comes first, so that no letter is newer than the Machine that it is checked against.
  const contents = await readDeadLetters(runtime, progress);
  progress?.('Reading the Machines');
  return mailboxOf(runtime, contents, await readFleet(runtime));
}

/** It does not touch the queue. `fleet` must be no older than the contents. */
export async function mailboxOf(
  runtime: Runtime,
  { messages, unseen }: QueueContents,
  fleet: Member[],
): Promise<Mailbox> {
  const all = distinctLetters(messages).filter(({ letter }) => isVisible(runtime, namespaceOf(letter)));
  const here = all.filter(({ letter }) =>
    [undefined, runtime.namespace ?? namespaceOf(letter)].includes(namespaceOf(letter)),
  );
  const byRef = new Map(fleet.map((member) => [keyOf(member.machine.ref), member]));
  const controls = new Map<string, Controls>();
  const mentioned = here.flatMap(({ letter }) => namespaceOf(letter) ?? []);
  const listed = withListedLeases(runtime);
  await forEachOf(unique([...namespacesOf(runtime, fleet), ...mentioned]), async (namespace) => {
    controls.set(namespace, await readControls(listed, namespace));
  });
  const membersIn = byNamespace(fleet);
  const problems = new OpenProblems(controls, membersIn);

  const known = withLostLetters(here, fleet);
  const received = [...known, ...problems.standIns(known)];
  const lettered = new Set(received.map(({ letter }) => letter.machine && keyOf(letter.machine) + letter.cause.code));
  const held = new Map<string, Member[]>();
  /** The Machines without a letter of their own that a letter stands for. Thousands of letters may share the answer. */
  const othersOf = (letter: Received['letter'], open: OpenProblem | undefined): Member[] => {
    const whole = !letter.machine || letter.kind === 'stuck' ? open : undefined;
    const { kind, cause, cloud } = letter;
    const key = JSON.stringify([namespaceOf(letter), cause.code, whole?.id ?? [kind, cloud]]);
    const others =
      held.get(key) ??
      (whole?.members ?? sharersOf(letter, membersIn(namespaceOf(letter)))).filter(
        ({ machine }) => !lettered.has(keyOf(machine.ref) + cause.code),
      );
    held.set(key, others);
    return others;
  };
  const entries = received.map((one): Entry => {
    const { letter } = one;
    const namesake = letter.machine && byRef.get(keyOf(letter.machine));
    const member = namesake && isAbout(letter, namesake.machine) ? namesake : undefined;
    const open = problems.of(letter);
    const others = othersOf(letter, open);
    const own = letter.machine
      ? standingOfMachine(runtime, one, member?.machine, namesake !== undefined)
      : standingOfNamespace(one, controls.get(letter.namespace ?? ''), runtime.clock.now());
    const lasts = open && (!letter.machine || (own.applies === 'no' && open.failingSet !== undefined));
    const standing: Standing = lasts
      ? {
          applies: 'yes',
          now: `${own.applies === 'no' && letter.machine ? `${own.now} ` : ''}${open.failingSet ? `The spec of ${open.failingSet} is still failing.` : 'The problem is still open.'}`,
        }
      : own.applies === 'no' && others.length > 0
        ? { applies: 'yes', now: 'Other Machines still meet this problem.' }
        : own;
    const told = { ...shown(one, standing, others), ...(open && { problem: open.id }) };
    const subject = letter.machine && {
      api: letter.machine.api,
      name: letter.machine.name,
      uid: member?.machine.uid ?? letter.machine.uid ?? '',
    };
    return { letter: told, messageIds: one.messageIds, members: [member ?? [], others].flat(), subject };
  });
  entries.sort(
    (a, b) => Date.parse(b.letter.at) - Date.parse(a.letter.at) || byName(a.letter.machine, b.letter.machine),
  );
  return isVisible(runtime, undefined)
    ? { entries, fleet, elsewhere: all.length - here.length, unseen }
    : { entries, fleet, elsewhere: 0, unseen: 0, incomplete: unseen > 0 };
}

/** What the operator is not being shown. */
export function blindSpots({ elsewhere, unseen, incomplete }: Mailbox): string[] {
  return [
    ...(elsewhere > 0
      ? [`The queue also holds ${counted(elsewhere, 'letter')} about other namespaces. Pass -A to include them.`]
      : []),
    ...(unseen > 0
      ? [`The queue counts ${counted(unseen, 'more message')}. Another reader may hold them: try again in a minute.`]
      : []),
    ...(incomplete ? ['Letters may be missing. Another reader may hold them: try again in a minute.'] : []),
  ];
}

/** Removes every copy of each letter. Returns the letters of which one may be left. */
export async function removeLetters(
  runtime: Runtime,
  entries: readonly Entry[],
  progress?: Progress,
): Promise<Entry[]> {
  const left = await removeDeadLetters(
    runtime,
    entries.flatMap(({ messageIds }) => messageIds),
    progress,
  );
  return entries.filter(({ messageIds }) => messageIds.some((id) => left.has(id)));
}

function keyOf(ref: MachineRef): string {
  return `${ref.api}/${refText(ref)}/`;
}

/** A Machine that was made anew under the same name is not the one in the letter. */
function isAbout(letter: Received['letter'], machine: Machine): boolean {
  const first = machine.stored.kind === 'read' ? machine.stored.record.owner.uid : machine.uid;
  return [undefined, machine.uid, first].includes(letter.machine?.uid);
}

/** The record knows every failure, so it stands in for a letter that is missing or tells of an earlier one. */
function withLostLetters(received: readonly Received[], fleet: readonly Member[]): Received[] {
  const byId = new Map(received.map((one) => [one.letter.id, one]));
  for (const { machine } of fleet) {
    const letter = failureLetter(machine);
    const known = letter && byId.get(letter.id);
    if (letter && !(known && known.letter.since >= letter.since)) {
      byId.set(letter.id, { letter, moved: false, messageIds: known?.messageIds ?? [] });
    }
  }
  return [...byId.values()];
}

function failureLetter(machine: Machine): Received['letter'] | undefined {
  if (machine.deleting || machine.released) return undefined;
  const record = currentRecord(machine);
  if (record) {
    const { failure } = record;
    return failure && deadLetterAbout({ machine, record, now: failure.since }, 'failed', 'unknown', failure);
  }
  const { shownFailure: cause, createdAt: at } = machine;
  if (!cause) return undefined;
  const subject = { ...machine.ref, uid: machine.uid };
  const id = deadLetterId(subject, 'failed', cause.code);
  return {
    v: DEAD_LETTER_VERSION,
    id,
    kind: 'failed',
    machine: subject,
    step: 'unknown',
    cause,
    since: at,
    at,
    tries: 0,
  };
}

function sharersOf(letter: Received['letter'], neighbours: readonly Member[]): Member[] {
  const { code } = letter.cause;
  if (letter.kind !== 'stuck' || !(CLOUD_WIDE.includes(code) || code === 'FailureBrake')) return [];
  const key = letter.cloud && cloudKey(letter.cloud);
  return neighbours.filter(({ machine }) => {
    const record = currentRecord(machine);
    if (record?.waitingOn?.cause.code !== code) return false;
    // A Machine that never got through to its cloud has none on record.
    return !record.cloud || !key || cloudKey(record.cloud) === key;
  });
}

function standingOfMachine(
  { apis, policy, clock }: Runtime,
  { letter, moved }: Received,
  machine: Machine | undefined,
  hasNamesake: boolean,
): Standing {
  if (!machine) {
    if (hasNamesake) return { applies: 'no', now: 'The Machine was replaced by another of the same name.' };
    const served = apis.some(({ name }) => name === letter.machine?.api);
    return served && !policy.selector
      ? { applies: 'no', now: 'The Machine is gone.' }
      : { applies: 'unknown', now: 'The Machine is not among those that this command looks at.' };
  }
  if (machine.released) return { applies: 'no', now: 'The Machine was released to another controller.' };
  const record = currentRecord(machine);
  if (letter.kind === 'failed' && failureLetter(machine)?.cause.code === letter.cause.code) {
    return { applies: 'yes', now: 'The Machine is Failed.' };
  }
  if (!record) return { applies: 'unknown', now: 'The Machine has no record that this release can use.' };
  if (moved && (route(machine, policy)?.at ?? Infinity) <= clock.now()) {
    return { applies: 'yes', now: 'A step of the Machine is still due.' };
  }
  const { waitingOn, lastAttemptError, notified } = record;
  const same = [lastAttemptError, waitingOn].find((one) => one?.cause.code === letter.cause.code);
  // An outage that changes its symptoms is still the problem that was noticed.
  const lasting = same ?? (notified?.includes(letter.id) && isWorrying(waitingOn) ? waitingOn : undefined);
  if (letter.kind !== 'failed' && lasting) {
    const tries = lasting.tries > 0 ? ` after ${lasting.tries} tries` : '';
    return { applies: 'yes', now: `The Machine is still held up by ${lasting.cause.code}${tries}.` };
  }
  const other = record.failure && !machine.deleting ? ` because of ${record.failure.cause.code}` : '';
  return { applies: 'no', now: `The Machine is now ${phaseOf(machine, record)}${other}.` };
}

function standingOfNamespace({ letter, moved }: Received, controls: Controls | undefined, now: number): Standing {
  const { code } = letter.cause;
  if (code === 'FailureBrake' && controls && letter.cloud) {
    return isEngaged(controls.brakes[cloudKey(letter.cloud)], now)
      ? { applies: 'yes', now: 'The brake is engaged.' }
      : { applies: 'no', now: 'The brake has let go.' };
  }
  if (code === 'LeaseLost' && controls) {
    return controls.lease === 'lost'
      ? { applies: 'yes', now: 'machineq still stands by there.' }
      : { applies: 'no', now: 'The Lease no longer counts as lost.' };
  }
  if (letter.problem !== undefined) return { applies: 'no', now: 'The problem is no longer open.' };
  if (moved && code === 'InternalError')
    return { applies: 'no', now: 'The forwarder repeats such requests by itself.' };
  return { applies: 'unknown', now: 'Nothing in the cluster tells whether this is over.' };
}

function shown({ letter, messageIds }: Received, standing: Standing, others: readonly Member[]): ListedLetter {
  const { id, kind, machine, step, cause, since, at, tries, serverId, cloud } = letter;
  return {
    id,
    problem: problemOfLetter(letter),
    kind,
    machine: machine && refText(machine),
    namespace: namespaceOf(letter),
    step,
    cause,
    advice: adviceFor(cause.code),
    since: timestamp(since),
    at: timestamp(at),
    tries,
    serverId,
    cloud,
    ...standing,
    alsoHeld: others.map((other) => refText(other.machine.ref)),
    copies: messageIds.length,
  };
}
