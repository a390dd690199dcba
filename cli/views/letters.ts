import type { ListedLetter } from '../../shared/operations/dead-letters/read.ts';
import { goesAhead, type RedriveResult } from '../../shared/operations/dead-letters/redrive.ts';
import type { ProblemSummary } from '../../shared/operations/dead-letters/summary.ts';
import { counted } from '../../shared/text/counted.ts';
import { groupedBy } from '../../shared/text/grouped.ts';
import { table } from '../terminal/table.ts';
import { paragraph, type Text, type Tone } from '../terminal/text.ts';
import { ageOf, field, heading, leftOut, type Page, runbook, shortName, someOf, suggest } from './words.ts';

const APPLIES: Record<ListedLetter['applies'], Tone> = { yes: 'bad', unknown: 'warning', no: 'faint' };
const OUTCOMES: Record<RedriveResult['outcome'], Tone> = {
  reopened: 'good',
  hurried: 'good',
  refused: 'bad',
  unneeded: 'faint',
};

export interface ShownLetter extends ListedLetter {
  /** Absent when it is about no Machine that exists, or no longer applies. */
  redrive?: Pick<RedriveResult, 'outcome' | 'why' | 'forcible'>;
}

export function letterList(
  page: Page,
  problems: readonly ProblemSummary[],
  letters: readonly ListedLetter[],
  limit: number,
): string[] {
  const [worst] = problems;
  if (!worst) return paragraph(page, { text: 'No dead letters.', tone: 'good' });
  const open = problems.reduce((sum, problem) => sum + problem.open, 0);
  const stale = letters.length - open;
  const title = `${counted(letters.length, 'letter')}, ${counted(problems.length, 'problem')}.`;
  const lost = letters.filter(({ copies }) => copies === 0).length;
  return [
    ...paragraph(page, {
      text: stale > 0 ? `${title} ${noLongerApply(stale)}` : title,
      tone: 'strong',
    }),
    ...problems.slice(0, limit).flatMap((problem) => problemLines(page, problem)),
    ...leftOut(page, problems.length - limit, 'more problem'),
    '',
    ...letterTable(page, letters, limit),
    ...(lost > 0 ? paragraph(page, { text: '* It still holds, but has no letter on the queue.', tone: 'faint' }) : []),
    '',
    ...(open > 0 ? suggest(page, 'Next', 'dlq', 'show', worst.id) : []),
    ...(stale > 0 ? suggest(page, 'Tidy up', 'dlq', 'prune') : []),
  ];
}

function noLongerApply(letters: number): string {
  return `${counted(letters, 'letter')} no longer ${letters === 1 ? 'applies' : 'apply'}.`;
}

function problemLines(
  page: Page,
  { id, kind, code, message, advice, letters, open, machines, since }: ProblemSummary,
): string[] {
  const began = `${code} (problem ${id}) began ${ageOf(page, since)} ago`;
  const count = counted(letters, `"${kind}" letter`);
  const stale = open < letters ? ` ${noLongerApply(letters - open)}` : '';
  const title = open === 0 ? `${began} and has ended. It left ${count}.` : `${began}, and has ${count}.${stale}`;
  return [
    '',
    ...paragraph(page, { text: title, tone: open > 0 ? 'bad' : 'faint' }),
    ...field(page, 'Cause', message),
    ...field(page, 'Machines', someOf(machines.map((machine) => shortName(page, machine)))),
    ...field(page, 'To do', open > 0 ? advice : undefined),
  ];
}

/** Those that still apply come first, so that the limit never hides them behind old ones. */
export function letterTable(page: Page, letters: readonly ListedLetter[], limit: number): string[] {
  const ordered = letters.toSorted((a, b) => Number(a.applies === 'no') - Number(b.applies === 'no'));
  const rows = ordered
    .slice(0, limit)
    .map((letter): Text[] => [
      letter.id,
      letter.kind + (letter.copies === 0 ? '*' : ''),
      shortName(page, letter.machine),
      letter.step === 'unknown' ? '-' : letter.step,
      letter.cause.code,
      ageOf(page, letter.at),
      { text: letter.applies, tone: APPLIES[letter.applies] },
    ]);
  const columns = [
    { title: 'ID' },
    { title: 'KIND' },
    { title: 'MACHINE', overflow: 'wrap' },
    { title: 'STEP' },
    { title: 'CAUSE' },
    { title: 'AGE', align: 'right' },
    { title: 'APPLIES' },
  ] as const;
  const more = letters.length - rows.length;
  return [
    ...table(page, columns, rows),
    ...(more > 0 ? paragraph(page, { text: `… and ${more} more`, tone: 'faint' }) : []),
  ];
}

/** Letters of one problem are told once, by the first of them. */
export function letterDetails(page: Page, letters: readonly ShownLetter[]): string[] {
  const open = letters.toSorted((a, b) => Number(a.applies === 'no') - Number(b.applies === 'no'));
  const problems = groupedBy(open, ({ problem }) => problem).values();
  return [...problems].flatMap(([first, ...alike]) => oneLetter(page, first, alike)).slice(1);
}

function oneLetter(page: Page, letter: ShownLetter, alike: readonly ShownLetter[]): string[] {
  const { id, kind, machine, namespace, step, cause, cloud, applies, copies, redrive } = letter;
  const when = (time: string): string => `${time} (${ageOf(page, time)} ago)`;
  const listOf = (machines: readonly (string | undefined)[]): string =>
    someOf(
      machines.map((name) => shortName(page, name)),
      5,
    );
  const subject = machine ?? (namespace && `namespace ${namespace}`) ?? 'no Machine';
  const mendable = [letter, ...alike].some((one) => one.redrive && (goesAhead(one.redrive) || one.redrive.forcible));
  const target = alike.length > 0 ? letter.problem : id;
  return [
    ...heading(page, `Letter ${id}: ${kind}, about ${subject}`),
    ...field(page, 'Cause', { text: `${cause.code}: ${cause.message}`, tone: applies === 'no' ? undefined : 'bad' }),
    ...field(page, 'Request', cause.requestId),
    ...field(page, 'Server', letter.serverId),
    ...field(
      page,
      'Cloud',
      cloud && [cloud.authUrl, cloud.region, `project ${cloud.projectId}`].filter(Boolean).join(', '),
    ),
    ...field(page, 'Step', step === 'unknown' ? undefined : step),
    ...field(page, 'Tries', letter.tries > 0 ? String(letter.tries) : undefined),
    ...field(page, 'Began', when(letter.since)),
    ...field(page, 'Written', copies === 0 ? 'Its letter expired, or was lost or discarded.' : when(letter.at)),
    ...field(page, 'Applies', `${applies}. ${letter.now}`),
    ...field(page, 'Also held', listOf(letter.alsoHeld)),
    ...field(
      page,
      'Alike',
      alike.length > 0
        ? `${counted(alike.length, 'more letter')}: ${listOf(alike.map((one) => one.machine))}`
        : undefined,
    ),
    ...(applies === 'no'
      ? suggest(page, 'Tidy up', 'dlq', 'prune')
      : [
          ...field(page, 'To do', letter.advice),
          ...field(page, 'Redrive', redrive?.outcome === 'refused' ? `Would be refused. ${redrive.why}` : undefined),
          ...runbook(page, cause.code),
          ...(mendable ? suggest(page, 'Then', 'dlq', 'redrive', target) : []),
          ...(!machine && applies === 'unknown' && kind !== 'newer'
            ? suggest(page, 'Then', 'dlq', 'discard', target)
            : []),
        ]),
  ];
}

/** One paragraph for all Machines that fared alike. */
export function redriveResults(page: Page, results: readonly RedriveResult[], done: boolean): string[] {
  if (results.length === 0) return paragraph(page, 'Nothing to redrive.');
  const groups = new Map<string, RedriveResult & { subjects: string[] }>();
  for (const result of results) {
    const key = `${result.outcome} ${result.why}`;
    const group = groups.get(key) ?? { ...result, subjects: [] };
    group.subjects.push(result.machine ? shortName(page, result.machine) : `letter ${result.letters.join(', ')}`);
    groups.set(key, group);
  }
  const titles = done
    ? { reopened: 'Reopened', hurried: 'Retrying now', refused: 'Refused', unneeded: 'Skipped' }
    : { reopened: 'To reopen', hurried: 'To retry now', refused: 'Refused', unneeded: 'To skip' };
  return [...groups.values()].flatMap(({ outcome, why, subjects }) => [
    ...paragraph(page, someOf(subjects, 10), {
      label: { text: `${titles[outcome]} (${subjects.length}):`, tone: OUTCOMES[outcome] },
    }),
    ...paragraph(page, why, { indent: 2 }),
  ]);
}
