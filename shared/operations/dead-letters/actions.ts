// Each proposal starts from a mailbox that was read already, so it hides no letter from other readers.
// Carrying it out touches only the Machines and the very messages that its report names.
import type { Runtime } from '../../reconcile/runtime.ts';
import { counted } from '../../text/counted.ts';
import { audited } from '../audit.ts';
import type { Progress, Proposal } from '../fleet.ts';
import { blindSpots, type Entry, type Mailbox, removeLetters } from './list.ts';
import type { ListedLetter } from './read.ts';
import {
  carryOutRedrive,
  freezesOver,
  goesAhead,
  planRedrive,
  type RedriveChoices,
  type RedriveResult,
} from './redrive.ts';
import { discardable, prunable, selectLetters } from './select.ts';

export interface LetterChoices extends RedriveChoices {
  progress?: Progress;
}

export interface RedriveReport {
  results: RedriveResult[];
  warnings: string[];
}

export interface RemovalReport {
  removed: ListedLetter[];
  /** The ids of the letters that another reader held, or had removed. */
  missed: string[];
  warnings: string[];
}

export async function proposeRedrive(
  runtime: Runtime,
  mailbox: Mailbox,
  typed: readonly string[],
  choices: LetterChoices = {},
): Promise<Proposal<RedriveReport>> {
  const items = await planRedrive(runtime, mailbox, typed, choices);
  const warnings = [...(await freezesOver(runtime, items)), ...(typed.length > 0 ? [] : blindSpots(mailbox))];
  const report = { results: items.map(({ expected }) => expected), warnings };
  const carryOut = audited(runtime, 'redrive', async (did) => ({
    results: await carryOutRedrive(runtime, items, choices.progress, did),
    warnings,
  }));
  return report.results.some(goesAhead) ? { report, carryOut } : { report };
}

export function proposeDiscard(
  runtime: Runtime,
  mailbox: Mailbox,
  typed: readonly string[],
  choices: LetterChoices = {},
): Proposal<RemovalReport> {
  const selected = selectLetters(runtime, mailbox, typed, choices);
  const wanted = new Set(discardable(selected, typed));
  const { entries, refusals } = permitted([...wanted], choices);
  const open = entries.filter(({ letter }) => letter.applies === 'yes');
  const newer = selected.filter((entry) => entry.letter.kind === 'newer' && !wanted.has(entry));
  return removal(runtime, 'discard', entries, choices, [
    ...noteOn(
      open,
      (letters) => `Still applying: ${letters}. Discarding mends nothing, and the same problem sends no second letter.`,
    ),
    ...noteOn(newer, (letters) => `Kept: ${letters} of a newer machineq. Only its own id discards such a letter.`),
    ...refusals,
    ...blindSpots(mailbox),
  ]);
}

export function proposePrune(
  runtime: Runtime,
  mailbox: Mailbox,
  typed: readonly string[],
  choices: LetterChoices = {},
): Proposal<RemovalReport> {
  const { entries, refusals } = permitted(prunable(selectLetters(runtime, mailbox, typed, choices)), choices);
  return removal(runtime, 'prune', entries, choices, [...refusals, ...blindSpots(mailbox)]);
}

function noteOn(entries: readonly Entry[], text: (letters: string) => string): string[] {
  return entries.length > 0 ? [text(counted(entries.length, 'letter'))] : [];
}

function permitted(
  wanted: readonly Entry[],
  { mayChange = () => true }: LetterChoices,
): { entries: Entry[]; refusals: string[] } {
  const refused = wanted.filter(({ letter }) => !mayChange(letter.namespace));
  return {
    entries: wanted.filter(({ letter }) => mayChange(letter.namespace)),
    refusals: noteOn(refused, (letters) => `Kept: ${letters} of namespaces that you may not change.`),
  };
}

function removal(
  runtime: Runtime,
  verb: 'discard' | 'prune',
  entries: readonly Entry[],
  { progress }: LetterChoices,
  warnings: string[],
): Proposal<RemovalReport> {
  const lettersOf = (some: Iterable<Entry>): ListedLetter[] => Array.from(some, ({ letter }) => letter);
  const carryOut = audited(runtime, verb, async (did) => {
    const left = new Set(await removeLetters(runtime, entries, progress));
    const removed = entries.filter((entry) => !left.has(entry));
    for (const { letter, subject } of removed) {
      const { kind, cause, problem, namespace = runtime.namespace ?? '' } = letter;
      did({ namespace, machine: subject, problem, message: `A ${kind} letter about ${cause.code} was removed.` });
    }
    return { removed: lettersOf(removed), missed: lettersOf(left).map(({ id }) => id), warnings };
  });
  const report = { removed: lettersOf(entries), missed: [], warnings };
  return entries.length > 0 ? { report, carryOut } : { report };
}
