import type { QuotaLine } from '../../shared/operations/quota.ts';
import type { ProjectQuota } from '../../shared/operations/validate/cloud.ts';
import type { Problem } from '../../shared/operations/validate/problems.ts';
import type { ValidationReport } from '../../shared/operations/validate/report.ts';
import { counted } from '../../shared/text/counted.ts';
import { plain } from '../../shared/text/plain.ts';
import { table } from '../terminal/table.ts';
import { type Canvas, paint, paragraph, type Text } from '../terminal/text.ts';

export function validationView(canvas: Canvas, report: ValidationReport): string[] {
  return [
    ...report.problems.map((problem) => problemLine(canvas, problem)),
    ...(report.projects ?? []).flatMap((project) => quotaLines(canvas, project)),
    paint(canvas, plain(summaryOf(report), 2000), report.valid ? 'good' : 'bad'),
  ];
}

/** As a compiler prints it, and never wrapped, so that editors and grep can read it. */
export function problemLine(canvas: Canvas, { severity, file, line, column, object, field, message }: Problem): string {
  const place = plain([file, line, column].filter((part) => part !== undefined).join(':'));
  const words = plain([object, field, message].filter(Boolean).join(': '), 2000);
  return `${paint(canvas, place, 'strong')}: ${paint(canvas, severity, severity === 'error' ? 'bad' : 'warning')}: ${words}`;
}

function quotaLines(canvas: Canvas, { cloud, projectId, newServers, quotas }: ProjectQuota): string[] {
  const heading = paragraph(canvas, `${counted(newServers, 'new server')} in project ${projectId} (${cloud}).`);
  if (quotas.length === 0) return heading;
  const columns = [
    { title: 'QUOTA' },
    ...['NEED', 'USED', 'LIMIT'].map((title) => ({ title, align: 'right' as const })),
    { title: 'RESULT', overflow: 'wrap' as const },
  ];
  const rows = quotas.map((line) => [
    `${line.service} ${line.quota}${line.quota === 'ram' ? ' (MiB)' : ''}${line.serverGroup ? ` of ${line.serverGroup}` : ''}`,
    `${line.need}`,
    ...(line.verdict === 'unknown' ? ['?', '?'] : [`${line.used}`, `${line.limit ?? 'none'}`]),
    resultOf(line),
  ]);
  return [...heading, ...table(canvas, columns, rows, { indent: 2 })];
}

function resultOf({ verdict, need, used = 0, limit = 0, why }: QuotaLine): Text {
  if (verdict === 'fits') return { text: 'fits', tone: 'good' };
  if (verdict === 'unknown') return { text: `unknown: ${why}`, tone: 'warning' };
  return { text: `${used + need - limit} short`, tone: 'bad' };
}

function summaryOf({ checked, skipped, errors, warnings, interrupted }: ValidationReport): string {
  if (interrupted) return `The check was not finished. ${interrupted.message}`;
  const done = Object.entries(checked).map(([kind, count]) => counted(count, kind));
  const others = Object.entries(skipped).map(([kind, count]) => `${count} ${kind}`);
  const tally = `${counted(errors, 'error')}, ${counted(warnings, 'warning')}`;
  const outcome =
    done.length > 0 ? `Checked ${done.join(', ')}: ${tally}.` : 'Found no Machine or MachineSet to check.';
  return others.length > 0 ? `${outcome} Skipped: ${others.join(', ')}.` : outcome;
}
