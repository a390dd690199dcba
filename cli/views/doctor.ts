import { adviceFor, runbookEntry } from '../../shared/errors/advice.ts';
import type { Area, Check } from '../../shared/operations/doctor/check.ts';
import { counted } from '../../shared/text/counted.ts';
import { unique } from '../../shared/text/json.ts';
import { type Canvas, paragraph, printable, type Tone } from '../terminal/text.ts';
import { someOf } from './words.ts';

const TITLES: Record<Area, string> = {
  cluster: 'Cluster',
  crds: 'CRDs',
  rbac: 'Rights',
  control: 'Controllers and freezes',
  credentials: 'Credentials',
  specs: 'Specs',
  'user-data': 'User data',
  'hand-over': 'Hand-over from CAPO',
  queues: 'Queues',
};
const MARKS: Record<Check['status'], { text: string; tone: Tone }> = {
  ok: { text: '[ ok ]', tone: 'good' },
  warning: { text: '[warn]', tone: 'warning' },
  failed: { text: '[FAIL]', tone: 'bad' },
  skipped: { text: '[skip]', tone: 'faint' },
};
const UNDER_MESSAGE = 9;

export function doctorView(canvas: Canvas, { server, checks }: { server: string; checks: Check[] }): string[] {
  const titleOf = ({ area, subject = area === 'cluster' ? server : undefined }: Check): string =>
    subject ? `${TITLES[area]}: ${subject}` : TITLES[area];
  const sections = unique(checks.map(titleOf)).flatMap((title) => {
    const own = checks.filter((check) => titleOf(check) === title);
    // Advice is given once, after the last check that it is for.
    const isLastOfItsCode = (check: Check): boolean => own.findLast(({ code }) => code === check.code) === check;
    return [
      ...paragraph(canvas, { text: title, tone: 'strong' }),
      ...own.flatMap((check) => checkLines(canvas, check, isLastOfItsCode(check))),
    ];
  });
  const count = (status: Check['status']): number => checks.filter((check) => check.status === status).length;
  const summary = `${count('ok')} passed, ${count('failed')} failed, ${counted(count('warning'), 'warning')}, ${count('skipped')} skipped.`;
  return [...sections, '', ...paragraph(canvas, { text: summary, tone: count('failed') > 0 ? 'bad' : 'good' })];
}

function checkLines(
  canvas: Canvas,
  { status, message, code, objects = [], command }: Check,
  advise: boolean,
): string[] {
  const notes = [
    objects.length > 0 && `In ${someOf(objects)}.`,
    advise && code && `${adviceFor(code)} See "${runbookEntry(code)}".`,
  ];
  return [
    ...paragraph(canvas, message, { indent: 2, label: MARKS[status] }),
    ...notes.flatMap((text) => (text ? paragraph(canvas, { text, tone: 'faint' }, { indent: UNDER_MESSAGE }) : [])),
    ...(command ? [' '.repeat(UNDER_MESSAGE) + printable(command).text] : []),
  ];
}
