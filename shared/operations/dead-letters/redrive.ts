import { freezeOn, freezeReason } from '../../lifecycle/controls.ts';
import { refText } from '../../lifecycle/dead-letter.ts';
import { currentRecord, editedFields, type Machine } from '../../lifecycle/machine.ts';
import { type Redrive, redrive } from '../../lifecycle/redrive.ts';
import { route, untouchable } from '../../lifecycle/route.ts';
import type { MachineApi } from '../../machines/machine-api.ts';
import { enqueueNext } from '../../reconcile/reconcile.ts';
import type { Runtime } from '../../reconcile/runtime.ts';
import { readControls } from '../../reconcile/safety/controls.ts';
import { takeOverStateIn } from '../../reconcile/safety/take-over.ts';
import { groupedBy } from '../../text/grouped.ts';
import { unique } from '../../text/json.ts';
import { about, type Did } from '../audit.ts';
import { byName, changeMachine, forEachOf, type Member, names, type Permitted, type Progress } from '../fleet.ts';
import { withListedLeases } from '../listed-leases.ts';
import { type Entry, type Mailbox, removeLetters } from './list.ts';
import { type LetterFilter, selectLetters } from './select.ts';
import { specChecker } from './spec-check.ts';

export interface RedriveResult {
  /** Absent for a letter that is about no Machine. */
  machine?: string;
  outcome: Redrive['kind'];
  why: string;
  /** It is refused only because its spec is still wrong, which `force` overrides. */
  forcible?: true;
  /** The ids of its letters. They are removed if it was reopened or hurried. */
  letters: string[];
}

export interface RedriveItem {
  member?: Member;
  entries: Entry[];
  expected: RedriveResult;
  /** What the check of its spec adds to the reason. */
  caveat?: string;
}

export interface RedriveChoices extends LetterFilter {
  force?: boolean;
  /** Absent: everywhere. */
  mayChange?: Permitted;
}

export function goesAhead({ outcome }: Pick<RedriveResult, 'outcome'>): boolean {
  return outcome === 'reopened' || outcome === 'hurried';
}

/** What a redrive would do to this Machine now. */
export async function judgeRedrive(runtime: Runtime, api: MachineApi, machine: Machine): Promise<Redrive> {
  const takeOver = await takeOverStateIn(runtime, api, machine.ref.namespace);
  const aside = untouchable(machine) ?? (takeOver.acts ? undefined : takeOver.why.message);
  if (aside) return { kind: 'refused', why: aside };
  const record = currentRecord(machine);
  if (!record) return { kind: 'refused', why: 'machineq has not taken it on yet. Is the controller running?' };
  const now = runtime.clock.now();
  const verdict = redrive(machine, record, now);
  // Nothing holds it up, but its wake-up was lost or given up on.
  const overdue = verdict.kind === 'unneeded' && (route(machine, runtime.policy)?.at ?? Infinity) <= now;
  return overdue ? { kind: 'hurried', record } : verdict;
}

/** It only reads. A Machine that is named needs no letter, and a letter that no longer applies moves no Machine. */
export async function planRedrive(
  runtime: Runtime,
  mailbox: Mailbox,
  typed: readonly string[],
  { force = false, mayChange = () => true, ...filter }: RedriveChoices = {},
): Promise<RedriveItem[]> {
  const selected = selectLetters(runtime, mailbox, typed, filter);
  const isNamed = (machine = ''): boolean => typed.some((word) => names(word, machine));
  const lettered = new Set(mailbox.entries.flatMap(({ members }) => members));
  const bare = mailbox.fleet.filter((member) => isNamed(refText(member.machine.ref)) && !lettered.has(member));
  const byMember = new Map<Member, Entry[]>(bare.map((member) => [member, []]));
  const items: RedriveItem[] = [];
  for (const entry of selected) {
    const { id, problem, machine, applies, now, advice, cause } = entry.letter;
    const whole = typed.length === 0 || typed.includes(id) || typed.includes(problem);
    // Hurrying what a brake holds would only run into it again.
    const members = (cause.code === 'FailureBrake' ? [] : entry.members).filter(
      (member) => isNamed(refText(member.machine.ref)) || (whole && applies !== 'no'),
    );
    for (const member of members) {
      if (!byMember.has(member)) byMember.set(member, []);
      byMember.get(member)?.push(entry);
    }
    if (members.length > 0 || (applies === 'no' && !typed.includes(id) && !isNamed(machine))) continue;
    const verdict =
      applies === 'no'
        ? ({ outcome: 'unneeded', why: now } as const)
        : ({
            outcome: 'refused',
            why: machine ? now : `A redrive cannot mend ${cause.code}. ${advice}`.trim(),
          } as const);
    items.push({ entries: [entry], expected: { machine, ...verdict, letters: [id] } });
  }
  const [checkSpec, listed] = [specChecker(runtime), withListedLeases(runtime)];
  const judged = await forEachOf([...byMember], async ([member, entries]): Promise<RedriveItem> => {
    const { namespace } = member.machine.ref;
    const verdict: Redrive = mayChange(namespace)
      ? await judgeRedrive(listed, member.api, member.machine)
      : { kind: 'refused', why: `You may not change Machines in namespace ${namespace}.` };
    const expected = resultOf(member.machine, verdict, entries);
    const spec = verdict.kind === 'reopened' ? await checkSpec(member, verdict.record) : undefined;
    if (!spec || spec.kind === 'sound') return { member, entries, expected };
    const lead = spec.kind === 'wrong' ? 'It would fail again' : 'Its spec could not be checked';
    const caveat = `${lead}: ${spec.cause.message.replace(/(?<![.?])$/, '.')}`;
    if (spec.kind === 'unchecked' || force) return { member, entries, caveat, expected: withCaveat(expected, caveat) };
    const why = `${caveat} Correct the Machine's own spec or the cloud, or pass --force.`;
    return { member, entries, expected: { ...expected, outcome: 'refused', why, forcible: true } };
  });
  return [...items, ...judged].sort((a, b) => byName(a.expected.machine, b.expected.machine));
}

/** Why redriven Machines would not get far. */
export async function freezesOver(runtime: Runtime, items: readonly RedriveItem[]): Promise<string[]> {
  const machines = items.flatMap(({ member, expected }) => (member && goesAhead(expected) ? [member.machine] : []));
  const messages: string[] = [];
  const listed = withListedLeases(runtime);
  for (const [namespace, here] of groupedBy(machines, ({ ref }) => ref.namespace)) {
    const controls = await readControls(listed, namespace);
    for (const machine of here) {
      const frozen = freezeOn(controls, [machine.credentials, currentRecord(machine)?.cloud?.credentials]);
      if (!frozen) continue;
      const end = frozen.until === undefined ? '"machineq unfreeze"' : 'then';
      messages.push(`${freezeReason(frozen).message} Nothing is created until ${end}.`);
    }
  }
  return unique(messages);
}

/** The letters go last, so a crash at any point leaves each Machine either redriven or with its letter. */
export async function carryOutRedrive(
  runtime: Runtime,
  items: readonly RedriveItem[],
  progress?: Progress,
  did?: Did,
): Promise<RedriveResult[]> {
  const results = await forEachOf(
    items,
    (item) => redriveOne(runtime, item, did),
    (count) => progress?.(`Redriving: ${count} of ${items.length}`),
  );
  const moved = new Set(results.filter(goesAhead).map(({ machine }) => machine));
  const isDone = ({ machine }: Member): boolean => moved.has(refText(machine.ref)) || !isHeldUp(machine);
  const answered = items.flatMap(({ member, entries }) =>
    member && moved.has(refText(member.machine.ref)) ? entries : [],
  );
  // A letter that stands for several Machines stays until all of them were redriven.
  await removeLetters(
    runtime,
    unique(answered).filter(({ members }) => members.every(isDone)),
    progress,
  );
  return results;
}

function isHeldUp(machine: Machine): boolean {
  return currentRecord(machine)?.waitingOn !== undefined;
}

async function redriveOne(
  runtime: Runtime,
  { member, entries, expected, caveat }: RedriveItem,
  did?: Did,
): Promise<RedriveResult> {
  if (!member || !goesAhead(expected)) return expected;
  const saved = await changeMachine(runtime, member, async (store) => {
    const { machine } = store;
    const verdict = await judgeRedrive(runtime, store.api, machine);
    if ('record' in verdict) await store.save(verdict.record);
    return { store, result: resultOf(machine, verdict, entries) };
  });
  if (!saved) return { ...expected, outcome: 'unneeded', why: 'The Machine is gone.' };
  const { store, result } = saved;
  if (!goesAhead(result)) return result;
  did?.({ ...about(member.machine), message: withCaveat(result, caveat).why, problem: entries[0]?.letter.problem });
  await store.announce({ type: 'Normal', reason: 'Redriven', message: result.why });
  await store.syncStatus();
  await enqueueNext(runtime, store.machine);
  return withCaveat(result, caveat);
}

function withCaveat(result: RedriveResult, caveat: string | undefined): RedriveResult {
  return caveat ? { ...result, why: `${result.why} ${caveat}` } : result;
}

function resultOf(machine: Machine, verdict: Redrive, entries: readonly Entry[]): RedriveResult {
  const letters = entries.filter(({ letter }) => letter.copies > 0).map(({ letter }) => letter.id);
  return { machine: refText(machine.ref), outcome: verdict.kind, why: reasonOf(machine, verdict), letters };
}

function reasonOf(machine: Machine, verdict: Redrive): string {
  if ('why' in verdict) return verdict.why;
  if (verdict.kind === 'hurried') return 'Its wait is cut short.';
  const edited = editedFields(machine, verdict.record);
  const cleared = verdict.record.attempt ? ', once its earlier attempt is cleared away' : '';
  return `It is tried again with its present spec${edited.length > 0 ? ` (new ${edited.join(', ')})` : ''}${cleared}.`;
}
