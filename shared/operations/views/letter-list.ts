import { timestamp } from '../../platform/clock.ts';
import type { Runtime } from '../../reconcile/runtime.ts';
import { groupedBy } from '../../text/grouped.ts';
import { unique } from '../../text/json.ts';
import { blindSpots, type Mailbox } from '../dead-letters/list.ts';
import type { ListedLetter } from '../dead-letters/read.ts';
import { type LetterFilter, selectLetters } from '../dead-letters/select.ts';
import { type ProblemSummary, summarise } from '../dead-letters/summary.ts';
import { pageOf } from './paging.ts';

const MAX_PROBLEMS = 100;
const LETTERS_OF_EACH = 5;

/** `q` matches Machines, codes, messages and ids. */
export interface LetterQuery extends Pick<LetterFilter, 'kind' | 'code' | 'applies' | 'q'> {
  namespace?: string;
  /** With it, there is at most one problem, and `page` turns its letters. */
  problem?: string;
  page?: number;
}

export interface LetterList {
  /** Each with a page of its matching letters. Without `problem` in the query: the first 5, of the first 100 problems. */
  problems: (ProblemSummary & { shown: ListedLetter[] })[];
  totalProblems: number;
  totalLetters: number;
  /** For the filter. */
  codes: string[];
  readAt: string;
  warnings: string[];
}

/** Unlike a word on the command line, a problem that is over is no error: an old link leads there. */
export function narrowed(mailbox: Mailbox, { namespace, problem }: LetterQuery): Mailbox {
  const entries = mailbox.entries.filter(
    ({ letter }) =>
      (namespace ?? letter.namespace) === letter.namespace && (problem ?? letter.problem) === letter.problem,
  );
  return { ...mailbox, entries };
}

export function letterList(runtime: Runtime, mailbox: Mailbox & { readAt: number }, query: LetterQuery): LetterList {
  const letters = selectLetters(runtime, narrowed(mailbox, query), [], query).map(({ letter }) => letter);
  const byProblem = groupedBy(letters, ({ problem }) => problem);
  const shown = (own: ListedLetter[] = []): ListedLetter[] =>
    query.problem === undefined ? own.slice(0, LETTERS_OF_EACH) : pageOf(own, query.page);
  return {
    problems: summarise(letters)
      .slice(0, MAX_PROBLEMS)
      .map((problem) => ({ ...problem, shown: shown(byProblem.get(problem.id)) })),
    totalProblems: byProblem.size,
    totalLetters: letters.length,
    codes: unique(mailbox.entries.map(({ letter }) => letter.cause.code)).sort(),
    readAt: timestamp(mailbox.readAt),
    warnings: blindSpots(mailbox),
  };
}
