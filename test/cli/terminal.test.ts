import { PassThrough } from 'node:stream';
import { stripVTControlCharacters } from 'node:util';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { type Column, table } from '../../cli/terminal/table.ts';
import { Terminal } from '../../cli/terminal/terminal.ts';
import { paragraph } from '../../cli/terminal/text.ts';

const columns = (overflow: Column['overflow']): Column[] => [
  { title: 'NAME' },
  { title: 'TRIES', align: 'right' },
  { title: 'WHY', overflow },
];
const ROWS = [
  ['worker-1', '12', { text: 'the quota for cores is full', tone: 'bad' as const }],
  ['机器', '3', ''],
];
const canvas = (width: number, colour = false) => ({ width, colour });

function open(size: object, env = {}) {
  const output = Object.assign(new PassThrough({ encoding: 'utf8' }), size);
  return { terminal: new Terminal(output, env), written: (): string => output.read() ?? '' };
}

test('columns line up by the cells they take, with or without colour', () => {
  const lines = ['NAME      TRIES  WHY', 'worker-1     12  the quota for cores is full', '机器          3'];
  expect(table(canvas(Infinity), columns('cut'), ROWS)).toEqual(lines);
  const coloured = table(canvas(Infinity, true), columns('cut'), ROWS);
  expect(coloured[1]).toContain('\x1b[31m');
  expect(coloured.map(stripVTControlCharacters)).toEqual(lines);
});

test('the column that may overflow is cut or wrapped before any other', () => {
  expect(table(canvas(30), columns('cut'), ROWS)[1]).toBe('worker-1     12  the quota fo…');
  expect(table(canvas(30), columns('wrap'), ROWS).slice(1, 3)).toEqual([
    'worker-1     12  the quota for',
    '                 cores is full',
  ]);
});

test.each(['cut', 'wrap'] as const)('no line is wider than the terminal (%s)', (overflow) => {
  for (let width = 9; width < 50; width++) {
    const lines = table(canvas(width, true), columns(overflow), ROWS, { indent: 2 });
    expect(Math.max(...lines.map((line) => stringWidth(line)))).toBeLessThanOrEqual(width);
  }
});

test("other people's text cannot drive the terminal or add lines", () => {
  const text = 'a\x1b[2J\nb\u202e';
  expect(table(canvas(80), [{ title: 'WHY' }], [[text]])).toEqual(['WHY', 'a [2J b']);
  expect(paragraph(canvas(80), text, { label: text })).toEqual(['a [2J b a [2J b']);
});

test('a paragraph hangs beside its label', () => {
  const lines = paragraph(canvas(18), 'one two three four', { indent: 2, label: 'kept:' });
  expect(lines).toEqual(['  kept: one two', '        three four']);
});

test.each([
  [{ isTTY: true }, {}, { live: true, colour: true, width: 80 }],
  [{ isTTY: true, columns: 120 }, { NO_COLOR: '1' }, { live: true, colour: false, width: 120 }],
  [{ isTTY: true }, { TERM: 'dumb' }, { live: false, colour: false, width: 80 }],
  [{}, {}, { live: false, colour: false, width: Infinity }],
])('output %j with %j', (size, env, expected) => {
  const { live, colour, width } = open(size, env).terminal;
  expect({ live, colour, width }).toEqual(expected);
});

test('a pipe gets the lines, and no panel', () => {
  const { terminal, written } = open({});
  terminal.showPanel(['panel']);
  terminal.print(['line']);
  expect(written()).toBe('line\n');
});

test('the panel fits the screen, and stays below what is printed', () => {
  const { terminal, written } = open({ isTTY: true, columns: 80, rows: 4 });
  terminal.showPanel(['1', '2', '3', '4', '5']);
  expect(stripVTControlCharacters(written())).toBe('1\n2\n… 3 more lines\n');
  terminal.print(['line']);
  const redrawn = written();
  expect(redrawn.split('line\n')[0]).toContain('\x1b[2K');
  expect(stripVTControlCharacters(redrawn)).toBe('line\n1\n2\n… 3 more lines\n');
});
