import { scopeText } from '../../shared/operations/fleet.ts';
import { entryText, type HistoryReport } from '../../shared/operations/history.ts';
import { table } from '../terminal/table.ts';
import { paragraph } from '../terminal/text.ts';
import { type Page, shortName, warnings } from './words.ts';

const COLUMNS = [
  { title: 'TIME' },
  { title: 'MACHINE' },
  { title: 'KIND' },
  { title: 'WHAT', overflow: 'wrap' },
] as const;

export function historyLines(page: Page, { entries, more }: HistoryReport): string[] {
  if (entries.length === 0) return paragraph(page, `The history has no such entry in ${scopeText(page)}.`);
  const rows = entries.map((entry) => {
    const { at, namespace, machine, kind } = entry;
    return [at, shortName(page, namespace ? `${namespace}/${machine?.name ?? '-'}` : '-'), kind, entryText(entry)];
  });
  return [
    ...table(page, COLUMNS, rows),
    ...warnings(page, more ? [`These are only the latest ${entries.length}. Raise --limit for earlier ones.`] : []),
  ];
}
