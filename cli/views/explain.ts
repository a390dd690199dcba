import { candidateText } from '../../shared/lifecycle/candidates.ts';
import type { CloudResource, Explanation } from '../../shared/operations/explain/explanation.ts';
import { SECOND } from '../../shared/platform/clock.ts';
import { counted } from '../../shared/text/counted.ts';
import { durationText } from '../../shared/text/duration.ts';
import { unique } from '../../shared/text/json.ts';
import { table } from '../terminal/table.ts';
import { paragraph, printable, type Text } from '../terminal/text.ts';
import { nextLook } from './status.ts';
import { ageOf, field, heading, type Page, runbook, shortName, suggest, warnings } from './words.ts';

const MOST_MOMENTS = 20;
const POINTERS = {
  gone: 'gone',
  foreign: "exists, but is not this Machine's",
  unproven: 'not found, and not proven gone',
  found: '',
};

export function explanationLines(page: Page, explanation: Explanation): string[] {
  const { machine, phase, node, credentials, builtWith, halted, repair, gone } = explanation;
  if (gone) return goneLines(page, explanation, gone);
  return [
    ...paragraph(page, { text: `Machine ${machine} is ${phase}`, tone: 'strong' }),
    ...field(page, 'Node', node),
    ...field(page, 'Cloud', credentials),
    ...field(page, 'Uses', builtWith && `${candidateText(builtWith)}${builtWith.fallback ? ', a fallback' : ''}`),
    ...field(page, 'Server', halted?.message),
    ...field(page, 'Repair', repair && `The last was a ${repair.action}, ${ageOf(page, repair.at)} ago.`),
    ...explanation.problems.flatMap(({ id, code, since }) =>
      field(page, 'Problem', `${id}: ${code}, for ${ageOf(page, since)}`),
    ),
    ...warnings(page, explanation.warnings),
    '',
    ...sideBySide(page, explanation),
    ...timelineLines(page, explanation),
    ...waitingLines(page, explanation),
    ...heading(page, 'What the controller would do next'),
    ...explanation.steps.flatMap(({ step, summary }) => field(page, step, summary)),
    ...field(page, explanation.steps.length > 0 ? 'Held back' : 'Nothing', explanation.heldBack),
    ...stuckLines(page, explanation),
  ];
}

function goneLines(page: Page, explanation: Explanation, gone: NonNullable<Explanation['gone']>): string[] {
  const { machine, recorded } = explanation;
  const { at, lastPhase, set, lastTrouble } = gone;
  return [
    ...paragraph(page, {
      text: `Machine ${machine} ${at ? 'is gone' : 'was not found'}. This is from the history.`,
      tone: 'strong',
    }),
    ...field(page, 'Removed', at && `${at} (${ageOf(page, at)} ago)`),
    ...field(page, 'Phase', lastPhase),
    ...field(page, 'Set', set),
    ...field(page, 'Server', recorded.serverId),
    ...field(page, 'Addresses', recorded.addresses.join(', ')),
    ...field(
      page,
      'Trouble',
      lastTrouble && `${ageOf(page, lastTrouble.at)} ago, ${lastTrouble.code}: ${lastTrouble.message}`,
    ),
    ...field(page, 'Request', lastTrouble?.requestId),
    ...warnings(page, explanation.warnings),
    ...timelineLines(page, explanation),
  ];
}

function timelineLines(page: Page, explanation: Explanation): string[] {
  const { at: now, eventsError, historyError } = explanation;
  const timeline = explanation.timeline.filter(({ repeats }) => !repeats);
  const shown = timeline.slice(-MOST_MOMENTS);
  const isToday = shown.every(({ at }) => at.startsWith(now.slice(0, 10)));
  const moments = shown.map(({ at, what }) => [ageOf(page, at), isToday ? at.slice(11) : at, what]);
  const columns = [{ title: 'AGE', align: 'right' }, { title: 'TIME' }, { title: 'WHAT', overflow: 'wrap' }] as const;
  return [
    ...heading(
      page,
      timeline.length > MOST_MOMENTS ? `Timeline (the last ${MOST_MOMENTS} of ${timeline.length})` : 'Timeline',
    ),
    ...table(page, columns, moments, { indent: 2 }),
    ...warnings(page, eventsError ? [`Events are left out. ${eventsError}`] : []),
    ...warnings(page, historyError ? [`The history is left out. ${historyError}`] : []),
  ];
}

function sideBySide(page: Page, { recorded, cloud, cloudError }: Explanation): string[] {
  const resources = cloud?.resources ?? [];
  const absent: Text = cloud ? { text: 'not found', tone: 'bad' } : '?';
  const stateOf = ({ name, kind, state }: CloudResource): string => (kind === 'server' ? state : `${state} (${name})`);
  const rowsOf = (kind: CloudResource['kind'], ids: readonly string[]): Text[][] => {
    const present = resources.filter((resource) => resource.kind === kind);
    return unique([...ids, ...present.map(({ id }) => id)]).map((id) => {
      const found = present.find((resource) => resource.id === id);
      const known = kind === 'server' ? (recorded.serverStatus ?? 'yes') : 'yes';
      const missing: Text = kind === 'server' && cloud?.server ? { text: POINTERS[cloud.server], tone: 'bad' } : absent;
      return [kind, id, ids.includes(id) ? known : '-', found ? stateOf(found) : missing];
    });
  };
  const inCloud = resources.flatMap(({ addresses = [] }) => addresses);
  const rows = [
    ...rowsOf('server', recorded.serverId ? [recorded.serverId] : []),
    ...rowsOf('port', recorded.portIds),
    ...rowsOf('volume', recorded.volumeIds),
    ...rowsOf('trunk', []),
    ...rowsOf('floating-ip', []),
    ...unique([...recorded.addresses, ...inCloud]).map((ip) => [
      'address',
      ip,
      recorded.addresses.includes(ip) ? 'yes' : '-',
      inCloud.includes(ip) ? 'yes' : absent,
    ]),
  ];
  const columns = [
    { title: 'KIND' },
    { title: 'ID' },
    { title: 'ON RECORD' },
    { title: 'IN THE CLOUD', overflow: 'wrap' },
  ] as const;
  return [
    ...(rows.length > 0
      ? table(page, columns, rows, { indent: 2 })
      : cloud
        ? paragraph(page, 'It has nothing in the cloud.', { indent: 2 })
        : []),
    ...warnings(page, cloudError ? [`The cloud cannot be read. ${cloudError.message}`] : []),
  ];
}

function waitingLines(page: Page, { machine, waiting, redrive, failedBuilds }: Explanation): string[] {
  if (!waiting || waiting.code === 'LeftAlone') return [];
  const { code, message, since, tries, until, worrying, overdue } = waiting;
  const look = printable(nextLook(page, waiting)).text;
  return [
    ...heading(page, redrive ? 'Why it failed' : 'What it waits for'),
    ...field(page, 'Cause', { text: `${code}: ${message}`, tone: worrying ? 'bad' : undefined }),
    ...field(page, 'Request', waiting.requestId),
    ...field(
      page,
      'Since',
      since && `${since} (${ageOf(page, since)} ago${tries ? `, ${counted(tries, 'attempt')}` : ''})`,
    ),
    ...field(page, 'Deadline', failedBuilds && deadlineText(failedBuilds)),
    ...field(page, 'Next look', until && (overdue ? `${look}. Is the controller running?` : look)),
    ...field(page, 'To do', waiting.advice),
    ...field(page, 'Redrive', redrive?.why && `Would be refused. ${redrive.why}`),
    ...(worrying ? runbook(page, waiting.reason ?? code) : []),
    ...(redrive?.possible ? suggest(page, 'Then', 'dlq', 'redrive', shortName(page, machine)) : []),
  ];
}

function deadlineText(builds: NonNullable<Explanation['failedBuilds']>): string {
  const [spent, deadline] = [builds.spentSeconds, builds.deadlineSeconds].map((seconds) =>
    durationText(seconds * SECOND),
  );
  const stopped = builds.clockRuns ? '' : ' The clock is stopped.';
  return `${spent} of ${deadline} used, in ${counted(builds.tries, 'failed boot')}.${stopped}`;
}

function stuckLines(page: Page, { machine, stuckDeletion }: Explanation): string[] {
  if (!stuckDeletion) return [];
  const { administrator, leaks } = stuckDeletion;
  const leaked = leaks?.map(({ kind, id }) => `${kind} ${id}`);
  return [
    ...heading(page, 'The cloud is not finishing this deletion'),
    ...field(page, 'To do', `${administrator} The deletion then ends by itself.`),
    ...field(
      page,
      'By hand',
      'Removing the finalizer lets the Machine go at once. Nothing more is deleted, not even its Node.',
    ),
    ...suggest(page, '', 'release', shortName(page, machine), '--uninstall'),
    ...(leaked?.length
      ? leaked.flatMap((text, at) => field(page, at === 0 ? 'It leaks' : '', text))
      : field(
          page,
          'It leaks',
          leaked
            ? 'Nothing that these credentials can see.'
            : 'Whatever is still in the cloud, which cannot be read now.',
        )),
  ];
}
