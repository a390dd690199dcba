import { adviceFor, runbookEntry } from '../../shared/errors/advice.ts';
import { counted } from '../../shared/text/counted.ts';
import { durationText } from '../../shared/text/duration.ts';
import type { ClusterOptions } from '../options.ts';
import { type Canvas, paint, paragraph, printable, type Text } from '../terminal/text.ts';

const LABEL_WIDTH = 10;

/** What a view needs besides its result. */
export interface Page extends Canvas {
  /** The flags that this command was given, which a suggested command needs too. */
  options: ClusterOptions;
  /** Names in this namespace are shown without it. */
  namespace: string | undefined;
  now: number;
}

export function someOf(names: readonly string[], most = 3): string {
  return names.length > most ? `${names.slice(0, most).join(', ')} and ${names.length - most} more` : names.join(', ');
}

export function ageOf({ now }: Page, time: string | undefined): string {
  return time === undefined ? '' : durationText(now - Date.parse(time));
}

export function shortName({ namespace }: Page, machine = '-'): string {
  return machine.startsWith(`${namespace}/`) ? machine.slice(machine.indexOf('/') + 1) : machine;
}

export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

export function heading(page: Page, text: string): string[] {
  return ['', ...paragraph(page, { text, tone: 'strong' })];
}

/** One of a list of labelled values. No value, no line. */
export function field(page: Page, label: string, value: Text | undefined): string[] {
  if (!value) return [];
  const [first = '', ...rest] = paragraph(page, value, { indent: 2 + LABEL_WIDTH });
  return [`  ${paint(page, label.padEnd(LABEL_WIDTH), 'faint')}${first.trimStart()}`, ...rest];
}

/** Never wrapped, so that it can be copied. */
export function unbroken(page: Canvas, label: string, text: string): string[] {
  return [`  ${paint(page, label.padEnd(LABEL_WIDTH), 'faint')}${printable(text).text}`];
}

export function suggest(page: Page, label: string, ...words: string[]): string[] {
  const { kubeconfig, context, api, namespace, allNamespaces, stateDir, stack, queueUrl = {} } = page.options;
  const flags = Object.entries({ kubeconfig, context, api, namespace, 'state-dir': stateDir, stack }).flatMap(
    ([flag, value]) => (value === undefined ? [] : [`--${flag}`, value]),
  );
  const urls = Object.entries(queueUrl).flatMap(([queue, url]) => ['--queue-url', `${queue}=${url}`]);
  return unbroken(
    page,
    label,
    ['machineq', ...words, ...flags, ...(allNamespaces ? ['-A'] : []), ...urls].map(shellWord).join(' '),
  );
}

export function runbook(page: Page, code: string): string[] {
  return adviceFor(code) ? unbroken(page, 'Runbook', runbookEntry(code)) : [];
}

export function warnings(page: Canvas, texts: readonly string[]): string[] {
  return texts.flatMap((text) => paragraph(page, text, { label: { text: 'Note:', tone: 'warning' } }));
}

export function dryRunNote(page: Page, dryRun: boolean): string[] {
  return dryRun ? paragraph(page, { text: 'This was a dry run. Nothing was changed.', tone: 'faint' }) : [];
}

/** Says what `--limit` has cut, if anything. */
export function leftOut(page: Page, count: number, noun: string): string[] {
  return count > 0 ? paragraph(page, { text: `… and ${counted(count, noun)}. Raise --limit.`, tone: 'faint' }) : [];
}
