import type { OrphanLine, OrphanReport } from '../../shared/operations/orphans/report.ts';
import { SECOND } from '../../shared/platform/clock.ts';
import { counted } from '../../shared/text/counted.ts';
import { durationText } from '../../shared/text/duration.ts';
import { type Column, table } from '../terminal/table.ts';
import { type Canvas, paragraph, type Text } from '../terminal/text.ts';
import { warnings } from './words.ts';

const COLUMNS: Column[] = [
  { title: 'KIND' },
  { title: 'NAME', overflow: 'wrap' },
  { title: 'ID' },
  { title: 'AGE', align: 'right' },
  { title: 'STATE', overflow: 'wrap' },
];

export function orphansView(canvas: Canvas, report: OrphanReport): string[] {
  const { clusters, clouds, orphans, cautions, troubles } = report;
  const failures = troubles.flatMap(({ cloud, message }) =>
    paragraph(canvas, `${cloud} was not searched. ${message}`, { label: { text: 'Error:', tone: 'bad' } }),
  );
  const searched = clouds.filter((cloud) => !troubles.some((trouble) => trouble.cloud === cloud));
  if (searched.length === 0 && orphans.length === 0) return failures;
  const where = `of ${clusters.join(', ')} in ${searched.join(', ')}`;
  if (orphans.length === 0) return [...paragraph(canvas, `No orphans ${where}.`), ...failures];

  const rows = orphans.map((orphan) => {
    const { kind, name, id, ageSeconds } = orphan;
    return [kind, name, id, ageSeconds === undefined ? '?' : durationText(ageSeconds * SECOND), stateOf(orphan)];
  });
  const tally = (['deleted', 'deletable', 'kept'] as const).flatMap((state) => {
    const { length } = orphans.filter((orphan) => orphan.state === state);
    return length > 0 ? `${length} ${state === 'deletable' ? 'that --delete deletes' : state}` : [];
  });
  return [
    ...table(canvas, COLUMNS, rows),
    '',
    ...paragraph(canvas, `${counted(orphans.length, 'orphan')} ${where}: ${tally.join(', ')}.`),
    ...cautions.flatMap((caution) => paragraph(canvas, caution, { label: { text: 'Caution:', tone: 'warning' } })),
    ...failures,
    ...warnings(canvas, report.warnings),
  ];
}

function stateOf({ state, status, why }: OrphanLine): Text {
  if (state === 'deleted') return { text: 'deleted', tone: 'good' };
  if (state === 'kept') return { text: `kept: ${why}`, tone: 'warning' };
  return status ? `deletable (${status})` : 'deletable';
}
