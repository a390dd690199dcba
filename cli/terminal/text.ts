import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';
import { plain } from '../../shared/text/plain.ts';

/** What a piece of text means. Only this file knows the colours. */
export type Tone = 'good' | 'warning' | 'bad' | 'strong' | 'faint';

export type Text = string | { text: string; tone?: Tone };

export interface Canvas {
  /** In character cells. Infinity when nothing limits it, as in a pipe. */
  width: number;
  colour: boolean;
}

const SGR: Record<Tone, number> = { good: 32, warning: 33, bad: 31, strong: 1, faint: 2 };
const MAX_TEXT_LENGTH = 10_000;
const MAX_PROSE_WIDTH = 100;

const graphemes = new Intl.Segmenter();

export function printable(given: Text): { text: string; tone?: Tone } {
  const { text, tone } = typeof given === 'string' ? { text: given, tone: undefined } : given;
  return { text: plain(text, MAX_TEXT_LENGTH), tone };
}

export function paint({ colour }: Canvas, text: string, tone?: Tone): string {
  return colour && tone && text ? `\x1b[${SGR[tone]}m${text}\x1b[0m` : text;
}

export function wrap(text: string, width: number): string[] {
  return stringWidth(text) <= width ? [text] : wrapAnsi(text, Math.max(1, width), { hard: true }).split('\n');
}

export function truncate(text: string, width: number): string {
  if (stringWidth(text) <= width) return text;
  let kept = '';
  let used = 0;
  for (const { segment } of graphemes.segment(text)) {
    used += stringWidth(segment);
    if (used >= width) break;
    kept += segment;
  }
  return `${kept}…`;
}

/** Wrapped prose. A label goes before the first line, and the other lines hang beside it. */
export function paragraph(
  canvas: Canvas,
  body: Text,
  { indent = 0, label = '' }: { indent?: number; label?: Text } = {},
): string[] {
  const [head, { text, tone }] = [printable(label), printable(body)];
  const lead = ' '.repeat(indent) + (head.text && `${paint(canvas, head.text, head.tone)} `);
  const margin = stringWidth(lead);
  return wrap(text, Math.min(canvas.width, MAX_PROSE_WIDTH) - margin).map(
    (line, index) => (index === 0 ? lead : ' '.repeat(margin)) + paint(canvas, line, tone),
  );
}
