import stringWidth from 'string-width';
import { type Canvas, paint, printable, type Text, truncate, wrap } from './text.ts';

export interface Column {
  title: string;
  align?: 'right';
  /** A column that sets this gives up its width first. The others are cut only if that is not enough. */
  overflow?: 'cut' | 'wrap';
}

const GAP = 2;
const LEAST_WIDTH = 8;

/** The lines of an aligned table that fits the canvas. Cells may hold anybody's text. */
export function table(
  canvas: Canvas,
  columns: readonly Column[],
  rows: readonly (readonly Text[])[],
  { indent = 0 } = {},
): string[] {
  const header = columns.map(({ title }): Text => ({ text: title, tone: 'strong' }));
  const cells = [header, ...rows].map((row) => columns.map((_, at) => printable(row[at] ?? '')));
  const wanted = columns.map((_, at) => cells.reduce((most, row) => Math.max(most, stringWidth(row[at]!.text)), 0));
  const widths = fitted(columns, wanted, canvas.width - indent - GAP * (columns.length - 1));

  return cells.flatMap((row) => {
    const pieces = row.map(({ text }, at) =>
      columns[at]!.overflow === 'wrap' ? wrap(text, widths[at]!) : [truncate(text, widths[at]!)],
    );
    return Array.from({ length: Math.max(...pieces.map(({ length }) => length)) }, (_, line) => {
      const padded = columns.map(({ align }, at) => {
        const text = pieces[at]![line] ?? '';
        const padding = ' '.repeat(Math.max(0, widths[at]! - stringWidth(text)));
        const painted = paint(canvas, text, row[at]!.tone);
        return align === 'right' ? padding + painted : painted + padding;
      });
      return (' '.repeat(indent) + padded.join(' '.repeat(GAP))).trimEnd();
    });
  });
}

/** Narrows the widest column that may give way, one cell at a time, until the table fits. */
function fitted(columns: readonly Column[], wanted: readonly number[], room: number): number[] {
  const widths = [...wanted];
  let excess = widths.reduce((sum, width) => sum + width, 0) - room;
  const narrow = (least: number, mayGive: (column: Column) => boolean): void => {
    for (; excess > 0; excess--) {
      const offers = widths.map((width, at) => (mayGive(columns[at]!) ? width : 0));
      const widest = Math.max(...offers);
      if (widest <= least) return;
      widths[offers.indexOf(widest)] = widest - 1;
    }
  };
  narrow(LEAST_WIDTH, ({ overflow }) => overflow !== undefined);
  narrow(1, () => true);
  return widths;
}
