import { candidateText } from '../../shared/lifecycle/candidates.ts';
import { withAdvice } from '../../shared/lifecycle/conditions.ts';
import { type ShownProblem, touchedText } from '../../shared/lifecycle/notice.ts';
import { problemId } from '../../shared/lifecycle/problem.ts';
import { absenceOf, type ControllerStatus } from '../../shared/operations/controllers.ts';
import type { FleetStatus, NamespaceStatus, ShownFreeze, Unsettled } from '../../shared/operations/fleet-status.ts';
import { counted } from '../../shared/text/counted.ts';
import { durationText } from '../../shared/text/duration.ts';
import { table } from '../terminal/table.ts';
import { paragraph, type Text } from '../terminal/text.ts';
import { ageOf, field, leftOut, type Page, shortName, suggest, unbroken, warnings } from './words.ts';

export function statusLines(page: Page, status: FleetStatus, limit: number): string[] {
  const { machines, namespace, phases, unsettled } = status;
  const counts = Object.entries(phases).flatMap(([phase, count]) => (count > 0 ? [`${count} ${phase}`] : []));
  const title = `${counted(machines, 'Machine')} in ${namespace ?? 'all namespaces'}${machines > 0 ? `: ${counts.join(', ')}` : ''}`;
  const overdue = unsettled.filter((one) => one.overdue).length;
  const worst = unsettled.find(({ worrying }) => worrying);
  const letters = status.queues?.['dead-letter'];
  const next = [
    ...(worst ? suggest(page, 'Next', 'explain', shortName(page, worst.machine)) : []),
    ...(letters && letters.ready + letters.inFlight > 0 ? suggest(page, 'Letters', 'dlq', 'list') : []),
  ];
  return [
    ...paragraph(page, { text: title, tone: 'strong' }),
    ...status.controllers.flatMap((one) => controllerLines(page, one)),
    ...warnings(
      page,
      status.unattendedSets.slice(0, limit).map((one) => withAdvice(one).message),
    ),
    ...leftOut(page, status.unattendedSets.length - limit, 'more such set'),
    ...status.namespaces.flatMap((one) => controlLines(page, one)),
    ...warnings(
      page,
      overdue > 0 ? [`The next step of ${counted(overdue, 'Machine')} is overdue. Is the controller running?`] : [],
    ),
    ...status.problems.slice(0, limit).flatMap((problem) => problemLines(page, problem)),
    ...leftOut(page, status.problems.length - limit, 'more problem'),
    ...(unsettled.length > 0 ? ['', ...unsettledTable(page, unsettled, limit)] : []),
    '',
    ...queueLines(page, status),
    ...(next.length > 0 ? ['', ...next] : []),
  ];
}

export function freezeText({ cloud, reason, since, until }: ShownFreeze, namespace: string): string {
  return `${cloud === undefined ? '' : `cloud ${cloud} in `}namespace ${namespace}, since ${since}${until ? `, until ${until}` : ''}${reason ? ` (${reason})` : ''}`;
}

function timeLeft({ now }: Page, { until }: ShownFreeze): string {
  return until === undefined ? '' : `. It ends in ${durationText(Date.parse(until) - now)}.`;
}

export function nextLook(page: Page, { until, overdue }: Unsettled): Text {
  if (until === undefined) return '-';
  const ms = Date.parse(until) - page.now;
  if (overdue) return { text: `${durationText(-ms)} late`, tone: 'bad' };
  return ms >= 1000 ? `in ${durationText(ms)}` : 'now';
}

function controllerLines(page: Page, controller: ControllerStatus): string[] {
  const absence = absenceOf(controller);
  if (controller.state === 'unknown') return warnings(page, [controller.message]);
  if (!absence) return paragraph(page, { text: controller.message, tone: 'faint' });
  return paragraph(page, withAdvice(absence).message, { label: { text: 'No controller:', tone: 'bad' } });
}

function controlLines(page: Page, status: NamespaceStatus): string[] {
  const { namespace, freezes, brakes, standingBy, blindClouds, shortages } = status;
  const line = (text: string, body: string): string[] => paragraph(page, body, { label: { text, tone: 'warning' } });
  return [
    ...freezes.flatMap((freeze) => line('Frozen:', freezeText(freeze, namespace) + timeLeft(page, freeze))),
    ...brakes.flatMap(({ message, since }) => line('Braked:', `${message} (Namespace ${namespace}, since ${since}.)`)),
    ...blindClouds.flatMap(({ cloud, machines, since, message }) =>
      line(
        'Health unknown:',
        `${counted(machines, 'Machine')} on cloud ${cloud}, not scanned for ${ageOf(page, since)}. ${message}`,
      ),
    ),
    ...shortages.flatMap(({ cloud, flavor, zone, serverGroup, since, boots, probe }) =>
      line(
        'Shortage:',
        `no room for ${candidateText({ flavor, zone, group: serverGroup })} on cloud ${cloud}${page.namespace === undefined ? ` in ${namespace}` : ''}, ` +
          `for ${ageOf(page, since)} (${counted(boots, 'failed boot')}).${probe ? ` ${probe} is trying again.` : ''}`,
      ),
    ),
    ...standingBy.flatMap(({ message }) => line('Standing by:', message)),
  ];
}

function problemLines(page: Page, problem: ShownProblem): string[] {
  const { id, code, kind, namespace, message, advice, since } = problem;
  const where = page.namespace === undefined ? ` in ${namespace}` : '';
  return [
    '',
    ...paragraph(page, { text: `${code}${where}: ${kind} for ${ageOf(page, since)} (problem ${id})`, tone: 'bad' }),
    ...field(page, 'Cause', message),
    ...field(page, 'Affects', touchedText(problem)),
    ...field(page, 'To do', advice),
  ];
}

/** The reason gets a line of its own, because beside a long name it would have no room. A repeated one is left out. */
function unsettledTable(page: Page, unsettled: readonly Unsettled[], limit: number): string[] {
  const shown = fairShare(unsettled, limit);
  const rows = shown.map((one): Text[] => [
    shortName(page, one.machine),
    one.phase,
    { text: one.code, tone: one.worrying ? 'bad' : undefined },
    ageOf(page, one.since) || '-',
    nextLook(page, one),
  ]);
  const columns = [
    { title: 'MACHINE', overflow: 'cut' },
    { title: 'PHASE' },
    { title: 'CAUSE' },
    { title: 'FOR', align: 'right' },
    { title: 'NEXT LOOK' },
  ] as const;
  const [header = '', ...lines] = table(page, columns, rows);
  const more = unsettled.length - shown.length;
  return [
    header,
    ...shown.flatMap(({ message }, at) => [
      lines[at] ?? '',
      ...(message === shown[at + 1]?.message ? [] : paragraph(page, { text: message, tone: 'faint' }, { indent: 2 })),
    ]),
    ...(more > 0 ? paragraph(page, { text: `… and ${more} more`, tone: 'faint' }) : []),
  ];
}

/** Takes from each problem in turn, so that 200 Machines with one bad image hide no other problem. */
function fairShare(unsettled: readonly Unsettled[], limit: number): Unsettled[] {
  const counts = new Map<string, number>();
  const ranked = unsettled.map((one) => {
    const problem = problemId(one.phase, one, one.machine.split('/')[1]);
    const turn = counts.get(problem) ?? 0;
    counts.set(problem, turn + 1);
    return { one, turn };
  });
  const chosen = new Set(
    ranked
      .sort((a, b) => a.turn - b.turn)
      .slice(0, limit)
      .map(({ one }) => one),
  );
  return unsettled.filter((one) => chosen.has(one));
}

function queueLines(page: Page, { queues, queueError = '', queueCommand }: FleetStatus): string[] {
  if (queueCommand) return [...paragraph(page, queueError), ...unbroken(page, 'See them', queueCommand)];
  if (!queues) return warnings(page, [`The queues cannot be read. ${queueError}`]);
  const columns = [
    { title: 'QUEUE' },
    ...['READY', 'DELAYED', 'IN FLIGHT'].map((title) => ({ title, align: 'right' as const })),
  ];
  const rows = Object.entries(queues).map(([queue, { ready, delayed, inFlight }]) => [
    queue,
    ...[ready, delayed, inFlight].map(String),
  ]);
  return table(page, columns, rows);
}
