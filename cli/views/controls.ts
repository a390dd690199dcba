import { BRAKE_WINDOW_MS } from '../../shared/lifecycle/controls.ts';
import type { FreezeReport, UnfreezeReport } from '../../shared/operations/freeze.ts';
import type { ReleaseReport } from '../../shared/operations/release.ts';
import { counted } from '../../shared/text/counted.ts';
import { durationText } from '../../shared/text/duration.ts';
import { paragraph, type Tone } from '../terminal/text.ts';
import { freezeText } from './status.ts';
import { type Page, shortName, someOf, warnings } from './words.ts';

function line(page: Page, label: string, body: string, tone: Tone = 'strong'): string[] {
  return paragraph(page, body, { label: { text: `${label}:`, tone } });
}

function namesOf(page: Page, machines: readonly string[]): string {
  return someOf(
    machines.map((machine) => shortName(page, machine)),
    10,
  );
}

export function freezeLines(page: Page, report: FreezeReport, done: boolean): string[] {
  const end = report.freezes[0]?.until ? 'that time, or an earlier ' : '';
  const effect = `Nothing there is created, deleted or failed until ${end}"machineq unfreeze". Health is still reported.`;
  return [
    ...report.freezes.flatMap((freeze) =>
      line(
        page,
        freeze.already ? 'Already frozen' : done ? 'Frozen' : 'To freeze',
        `${freezeText(freeze, freeze.namespace)}, with ${counted(freeze.machines, 'Machine')}.`,
      ),
    ),
    ...(report.freezes.length > 0 ? paragraph(page, effect) : []),
    ...warnings(page, report.warnings),
  ];
}

export function unfreezeLines(page: Page, report: UnfreezeReport, done: boolean): string[] {
  const { lifted, brakes, resumed } = report;
  return [
    ...(lifted.length + brakes.length === 0 ? paragraph(page, 'There is no such freeze or brake to lift.') : []),
    ...lifted.flatMap((freeze) =>
      line(page, done ? 'Unfrozen' : 'To unfreeze', `${freezeText(freeze, freeze.namespace)}.`),
    ),
    ...brakes.flatMap(({ cloud, namespace, machines }) => [
      ...line(
        page,
        done ? 'Brake released' : 'Brake to release',
        `cloud ${cloud} in namespace ${namespace}. It stays off for ${durationText(BRAKE_WINDOW_MS)}.`,
      ),
      ...(machines.length > 0
        ? line(
            page,
            `Failed next, if their servers are still gone (${machines.length})`,
            namesOf(page, machines),
            'bad',
          )
        : []),
    ]),
    ...(resumed.length > 0 ? line(page, `No longer held back (${resumed.length})`, namesOf(page, resumed)) : []),
    ...warnings(page, report.warnings),
  ];
}

export function releaseLines(page: Page, report: ReleaseReport, done: boolean, uninstall: boolean): string[] {
  const { namespace, machines, refused } = report;
  if (refused.length > 0) {
    return [
      ...refused.flatMap(({ machine, why }) => line(page, 'Refused', `${shortName(page, machine)}. ${why}`, 'bad')),
      ...paragraph(
        page,
        'Nothing was released. A boot settles by itself within minutes, while the controller runs and nothing is frozen.',
      ),
      ...warnings(page, report.warnings),
    ];
  }
  const finalizer = uninstall
    ? 'Without the finalizer, deleting a Machine no longer deletes its server.'
    : 'The finalizer stays, for the next controller.';
  return [
    ...line(page, done ? 'Released' : 'To release', subjects(page, report)),
    ...paragraph(
      page,
      `Every server is kept. ${finalizer}${namespace ? ' machineq stands by in the namespace, also for new Machines.' : ''}`,
    ),
    ...machines.flatMap(({ machine, leaks }) =>
      leaks
        ? line(
            page,
            'Leak',
            `${shortName(page, machine)} is being deleted, and goes at once. It leaves its Node and whatever exists of: ${leaks.join(', ') || 'nothing on record'}.`,
            'bad',
          )
        : [],
    ),
    ...warnings(page, report.warnings),
  ];
}

export function takeBackLines(page: Page, report: ReleaseReport, done: boolean, anything: boolean): string[] {
  return [
    ...(anything
      ? line(page, done ? 'Taken back' : 'To take back', subjects(page, report))
      : paragraph(page, 'There is nothing to take back.')),
    ...(anything ? paragraph(page, 'machineq looks at the cloud before it acts on any of them.') : []),
    ...warnings(page, report.warnings),
  ];
}

function subjects(page: Page, { namespace, machines }: ReleaseReport): string {
  const list =
    machines.length > 0
      ? ` (${namesOf(
          page,
          machines.map(({ machine }) => machine),
        )})`
      : '';
  return `${namespace ? `namespace ${namespace}, with ` : ''}${counted(machines.length, 'Machine')}${list}.`;
}
