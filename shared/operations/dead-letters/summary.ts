import { groupedBy } from '../../text/grouped.ts';
import { unique } from '../../text/json.ts';
import { byName } from '../fleet.ts';
import type { ListedLetter } from './read.ts';

/** The letters that have one cause. */
export interface ProblemSummary {
  id: string;
  kind: ListedLetter['kind'];
  code: string;
  /** Of the first letter. The others differ only in names, ids and numbers. */
  message: string;
  advice: string;
  letters: number;
  /** Letters that still apply, or may. */
  open: number;
  machines: string[];
  since: string;
}

/** Those that still apply first, then the largest. */
export function summarise(letters: readonly ListedLetter[]): ProblemSummary[] {
  const groups = groupedBy(letters, ({ problem }) => problem);
  const problems = [...groups].map(([id, group]): ProblemSummary => {
    const [{ kind, cause, advice, since }] = group;
    const open = group.filter(({ applies }) => applies !== 'no');
    const named = (open.length > 0 ? open : group).flatMap(({ machine, alsoHeld }) => [machine ?? [], alsoHeld].flat());
    return {
      ...{ id, kind, code: cause.code, message: cause.message, advice, letters: group.length, open: open.length },
      machines: unique(named).sort(byName),
      since: group.reduce((first, letter) => (letter.since < first ? letter.since : first), since),
    };
  });
  return problems.sort((a, b) => b.open - a.open || b.letters - a.letters);
}
