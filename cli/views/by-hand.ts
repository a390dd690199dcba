import type { HandReport, HandResult } from '../../shared/operations/by-hand/targets.ts';
import { groupedBy } from '../../shared/text/grouped.ts';
import { paragraph, type Tone } from '../terminal/text.ts';
import { type Page, shortName, someOf, warnings } from './words.ts';

const MOST_NAMES = 50;
const OUTCOMES: Record<HandResult['outcome'], [tone: Tone, before: string, after?: string]> = {
  started: ['good', 'Would start', 'Started'],
  rebooted: ['warning', 'Would reboot', 'Rebooted'],
  replaced: ['warning', 'Would delete', 'Deleted'],
  later: ['warning', 'Would delete later'],
  unneeded: ['faint', 'Would skip', 'Skipped'],
  refused: ['bad', 'Would refuse', 'Refused'],
  unknown: ['bad', 'Unknown'],
};

export function handLines(page: Page, report: HandReport, done: boolean): string[] {
  const groups = groupedBy(report.results, ({ outcome, why }) => outcome + why).values();
  return [
    ...[...groups].flatMap((group) => {
      const [{ outcome, why }] = group;
      const [tone, before, after = before] = OUTCOMES[outcome];
      const names = someOf(
        group.map(({ machine }) => shortName(page, machine)),
        MOST_NAMES,
      );
      return [
        ...paragraph(page, names, { label: { text: `${done ? after : before}:`, tone } }),
        ...paragraph(page, why, { indent: 2 }),
      ];
    }),
    ...warnings(page, report.warnings),
  ];
}
