import { scopeText } from '../../shared/operations/fleet.ts';
import { entryText, type HistoryReport, serverNameIn } from '../../shared/operations/history.ts';
import { quoted } from '../../shared/text/plain.ts';
import { table } from '../terminal/table.ts';
import { paragraph } from '../terminal/text.ts';
import { type Page, shortName, suggest, warnings } from './words.ts';

const COLUMNS = [{ title: 'TIME' }, { title: 'MACHINE', overflow: 'cut' }, { title: 'KIND' }] as const;
/** With less room beside the other columns, what happened gets lines of its own. */
const LEAST_ROOM = 60;

type Entry = HistoryReport['entries'][number];

export function historyLines(page: Page, { entries, more }: HistoryReport, typed: string | undefined): string[] {
  const latest = entries.at(-1);
  if (!latest) {
    const about = typed === undefined ? '' : ` about ${quoted(typed)}`;
    return paragraph(page, `The history has no matching entry${about} in ${scopeText(page)}.`);
  }
  const isServer = typed !== undefined && serverNameIn(typed) !== undefined;
  return [
    ...entryTable(page, entries),
    ...warnings(page, more ? [`These are only the latest ${entries.length}. Raise --limit for earlier ones.`] : []),
    ...(isServer && latest.machine ? suggest(page, 'More', 'history', subjectOf(page, latest)) : []),
  ];
}

function entryTable(page: Page, entries: readonly Entry[]): string[] {
  const rows = entries.map((entry) => [entry.at, subjectOf(page, entry), entry.kind]);
  const texts = entries.map((entry) => `${entryText(entry)}${entry.requestId ? ` (${entry.requestId})` : ''}`);
  const used = rows.reduce((most, row) => Math.max(most, row.join('  ').length), 0);
  if (page.width - used >= LEAST_ROOM) {
    const whole = rows.map((row, at) => [...row, texts[at]!]);
    return table(page, [...COLUMNS.map(({ title }) => ({ title })), { title: 'WHAT', overflow: 'wrap' }], whole);
  }
  const [header = '', ...lines] = table(page, COLUMNS, rows);
  return [header, ...lines.flatMap((line, at) => [line, ...paragraph(page, texts[at]!, { indent: 2 })])];
}

function subjectOf(page: Page, { namespace, machine }: Entry): string {
  return shortName(page, namespace ? `${namespace}/${machine?.name ?? '-'}` : '-');
}
