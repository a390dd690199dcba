import { refText } from '../../lifecycle/dead-letter.ts';
import { UserError } from '../../platform/user-error.ts';
import type { Runtime } from '../../reconcile/runtime.ts';
import { unique } from '../../text/json.ts';
import { didYouMean } from '../../text/near-miss.ts';
import { quoted } from '../../text/plain.ts';
import { names, refuseAmbiguous, scopeText } from '../fleet.ts';
import type { Entry, Mailbox } from './list.ts';
import type { ListedLetter } from './read.ts';

export interface LetterFilter {
  kind?: string;
  code?: string;
  step?: string;
  /** Text in the message. */
  match?: string;
  /** Words that must each be in one of its Machines' names, its cause or its ids. */
  q?: string;
  applies?: ListedLetter['applies'];
  /** In milliseconds. */
  olderThan?: number;
  newerThan?: number;
}

export function isFiltering({ kind, code, step, match, q, applies, olderThan, newerThan }: LetterFilter): boolean {
  return [kind, code, step, match, applies, olderThan, newerThan].some((value) => value !== undefined) || !!q?.trim();
}

/** Each of `typed` is a Machine, a letter's id or a problem's id. None means all. A word that names nothing is an error. */
export function selectLetters(
  runtime: Runtime,
  mailbox: Mailbox,
  typed: readonly string[],
  filter: LetterFilter = {},
): Entry[] {
  const named =
    typed.length > 0 ? unique(typed.flatMap((word) => lettersNamed(runtime, mailbox, word))) : mailbox.entries;
  return named.filter(({ letter }) => passes(letter, filter, runtime.clock.now()));
}

function lettersNamed(runtime: Runtime, { entries, fleet }: Mailbox, word: string): Entry[] {
  const byId = entries.filter(({ letter }) => letter.id === word || letter.problem === word);
  if (byId.length > 0) return byId;
  const known = unique([
    ...entries.flatMap(({ letter }) => letter.machine ?? []),
    ...fleet.map(({ machine }) => refText(machine.ref)),
  ]);
  const matches = known.filter((fullName) => names(word, fullName));
  refuseAmbiguous(word, matches);
  const [found] = matches;
  if (found) return entries.filter(({ letter }) => letter.machine === found || letter.alsoHeld.includes(found));
  const words = [
    ...known,
    ...known.map((name) => name.slice(name.indexOf('/') + 1)),
    ...entries.map(({ letter }) => letter.id),
  ];
  throw new UserError(
    `No Machine, letter or problem in ${scopeText(runtime)} is called ${quoted(word)}.${didYouMean(word, words)}`,
  );
}

function passes(letter: ListedLetter, filter: LetterFilter, now: number): boolean {
  const { kind, code, step, match = '', q, applies, olderThan = -Infinity, newerThan = Infinity } = filter;
  const is = (wanted: string | undefined, actual: string): boolean =>
    wanted === undefined || wanted.toLowerCase() === actual.toLowerCase();
  const age = now - Date.parse(letter.at);
  return (
    is(kind, letter.kind) &&
    is(code, letter.cause.code) &&
    is(step, letter.step) &&
    is(applies, letter.applies) &&
    letter.cause.message.toLowerCase().includes(match.toLowerCase()) &&
    (!q || hasWords(letter, q)) &&
    age >= olderThan &&
    age <= newerThan
  );
}

function hasWords({ id, problem, machine, namespace, alsoHeld, cause, serverId }: ListedLetter, q: string): boolean {
  const parts = [id, problem, machine, namespace, ...alsoHeld, cause.code, cause.message, cause.requestId, serverId];
  const text = parts.join(' ').toLowerCase();
  return q
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}

/** What `dlq discard` may remove. Nobody here can read a newer release's letter, so only its own id discards it. */
export function discardable(entries: readonly Entry[], typed: readonly string[]): Entry[] {
  return entries.filter(({ letter }) => letter.copies > 0 && (letter.kind !== 'newer' || typed.includes(letter.id)));
}

export function prunable(entries: readonly Entry[]): Entry[] {
  return entries.filter(({ letter }) => letter.applies === 'no');
}
