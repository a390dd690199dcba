import type { Reason } from '../../errors/reason.ts';
import { digest, unique } from '../../text/json.ts';
import { byName } from '../fleet.ts';
import type { ListedLetter } from './read.ts';

/** The letters that have one cause. */
export interface Problem {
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

const PARTICULARS = [
  /[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}/gi,
  /\d{4}-\d\d-\d\d[T ][\d:.]+Z?/g,
  /\b\d{1,3}(?:\.\d{1,3}){3}\b/g,
  /\b(?:[0-9a-f]{1,4}:{1,2}){2,7}[0-9a-f]{1,4}\b/gi,
  // Not the digits of a name: two versions of an image are two problems.
  /(?<=\s)\d+(?=[\s,)]|\.?$|\.\s)/g,
];

export function problemId(kind: string, { code, message }: Reason, machineName?: string): string {
  const name = machineName ? [new RegExp(`(?<![\\w.-])${machineName.replace(/\W/g, '\\$&')}(?!\\w)`, 'g')] : [];
  const general = [...name, ...PARTICULARS].reduce((text, particular) => text.replace(particular, '*'), message);
  return digest([kind, code, general], 8);
}

/** Those that still apply first, then the largest. */
export function summarise(letters: readonly ListedLetter[]): Problem[] {
  const groups = new Map<string, [ListedLetter, ...ListedLetter[]]>();
  for (const letter of letters) {
    const group = groups.get(letter.problem);
    if (group) group.push(letter);
    else groups.set(letter.problem, [letter]);
  }
  const problems = [...groups].map(([id, group]): Problem => {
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
