import type { ComponentChildren, VNode } from 'preact';
import type { ShownFreeze } from '../../../../shared/operations/fleet-status.ts';
import { counted } from '../../../../shared/text/counted.ts';
import { groupedBy } from '../../../../shared/text/grouped.ts';
import type { ActionReports } from '../../api.ts';
import { MachineLinks, useFirst } from '../parts/names.tsx';
import { Badge, type Tone } from '../parts/status.tsx';
import { When } from '../parts/time.tsx';

export type Report = ActionReports[keyof ActionReports];

/** Those who fare alike. */
interface Outcome {
  tone: Tone;
  /** In the preview, and afterwards. */
  titles: readonly [string, string?];
  count?: number;
  machines?: string[];
  words: ComponentChildren;
}

const FATES = {
  reopened: { tone: 'good', titles: ['To reopen', 'Reopened'] },
  hurried: { tone: 'good', titles: ['To retry now', 'Retrying now'] },
  started: { tone: 'good', titles: ['To start', 'Started'] },
  rebooted: { tone: 'warning', titles: ['To reboot', 'Rebooted'] },
  replaced: { tone: 'warning', titles: ['To delete now', 'Deleted'] },
  later: { tone: 'warning', titles: ['To delete later, while this console runs'] },
  unknown: { tone: 'bad', titles: ['Unknown'] },
  refused: { tone: 'bad', titles: ['Refused'] },
  unneeded: { tone: 'faint', titles: ['To skip', 'Skipped'] },
} as const;

export function isForcible(report: Report): boolean {
  return 'results' in report && report.results.some((result) => 'forcible' in result);
}

export function Outcomes({ report, done }: { report: Report; done: boolean }): VNode {
  const [outcomes, more] = useFirst(outcomesOf(report), 20);
  return (
    <ul class="outcomes">
      {outcomes.map(({ tone, titles: [before, after = before], count, machines = [], words }) => (
        <li>
          <Badge tone={tone}>
            {done ? after : before}
            {count && `: ${count}`}
          </Badge>{' '}
          <MachineLinks machines={machines} most={8} />
          <p>{words}</p>
        </li>
      ))}
      {more && <li>{more}</li>}
    </ul>
  );
}

function outcomesOf(report: Report): Outcome[] {
  if ('results' in report) return ofMachines(report);
  if ('removed' in report) return ofRemoval(report);
  return 'freezes' in report ? ofFreeze(report) : ofUnfreeze(report);
}

function ofMachines({ results }: { results: ActionReports['redrive' | 'start']['results'][number][] }): Outcome[] {
  const groups = [...groupedBy(results, ({ outcome, why }) => outcome + why).values()];
  // Refusals come first, so that a long list cannot hide them.
  return groups
    .map((group): Outcome => {
      const [{ outcome, why }] = group;
      return { ...FATES[outcome], count: group.length, machines: machinesOf(group), words: why };
    })
    .sort((a, b) => Number(b.tone === 'bad') - Number(a.tone === 'bad'));
}

function ofRemoval({ removed, missed }: ActionReports['discard']): Outcome[] {
  const groups = groupedBy(removed, ({ cause, applies, now }) => cause.code + applies + now).values();
  const outcomes = [...groups].map((group): Outcome => {
    const [{ cause, applies, now }] = group;
    return {
      ...{ tone: applies === 'no' ? 'faint' : 'warning', titles: ['To remove', 'Removed'], count: group.length },
      machines: machinesOf(group),
      words: `${cause.code}. ${now}${applies === 'no' ? '' : ' Removing a letter does not mend that.'}`,
    };
  });
  const words = 'Another reader holds or has removed them.';
  return missed.length > 0
    ? [{ tone: 'bad', titles: ['Not removed'], count: missed.length, words }, ...outcomes]
    : outcomes;
}

function ofFreeze({ freezes }: ActionReports['freeze']): Outcome[] {
  return freezes.map((freeze) => ({
    tone: freeze.already ? 'faint' : 'warning',
    titles: freeze.already ? ['Already frozen'] : ['To freeze', 'Frozen'],
    words: (
      <>
        {placeOf(freeze)}, with {counted(freeze.machines, 'Machine')}. Nothing there is created, deleted or failed until{' '}
        {freeze.until ? <When at={freeze.until} /> : 'it is unfrozen'}. Health is still reported.
      </>
    ),
  }));
}

function ofUnfreeze({ lifted, brakes, resumed }: ActionReports['unfreeze']): Outcome[] {
  const about = (machines: string[], outcome: Outcome): Outcome[] =>
    machines.length > 0 ? [{ ...outcome, count: machines.length, machines }] : [];
  return [
    ...about(
      brakes.flatMap(({ machines }) => machines),
      {
        ...{ tone: 'bad', titles: ['Failed next'] },
        words: 'They are failed if their servers are still gone.',
      },
    ),
    ...brakes.map((brake): Outcome => ({
      tone: 'warning',
      titles: ['Brake to release', 'Brake released'],
      words: placeOf(brake),
    })),
    ...lifted.map((freeze): Outcome => ({ tone: 'good', titles: ['To unfreeze', 'Unfrozen'], words: placeOf(freeze) })),
    ...about(resumed, { tone: 'good', titles: ['To go on', 'Going on'], words: 'They were held back.' }),
  ];
}

function machinesOf(items: readonly { machine?: string }[]): string[] {
  return [...new Set(items.flatMap(({ machine }) => machine ?? []))];
}

export function placeOf({ namespace, cloud }: Pick<ShownFreeze, 'cloud'> & { namespace: string }): string {
  return cloud === undefined ? `Namespace ${namespace}` : `Cloud ${cloud} in ${namespace}`;
}
