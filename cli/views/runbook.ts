import type { RunbookEntry } from '../../shared/operations/runbook.ts';
import { type Canvas, paragraph } from '../terminal/text.ts';

export function indexLines(canvas: Canvas, { entries }: { entries: RunbookEntry[] }): string[] {
  const section = (text: string, kind: RunbookEntry['kind']): string[] => [
    ...paragraph(canvas, { text, tone: 'strong' }),
    ...entries.filter((entry) => entry.kind === kind).map(({ code }) => `  ${code}`),
  ];
  return [...section('Causes', 'cause'), '', ...section('Procedures', 'procedure')];
}

/** Left to the terminal to wrap, so that its commands can be copied. */
export function entryLines(canvas: Canvas, { code, text }: RunbookEntry): string[] {
  const lines = text.split('\n').filter((line) => !line.trimStart().startsWith('```'));
  return [
    ...paragraph(canvas, { text: code, tone: 'strong' }),
    '',
    ...lines.map((line) => line.replace(/\*\*(.+?)\*\*/g, '$1')),
  ];
}
