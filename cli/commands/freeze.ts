import type { Command } from 'commander';
import { proposeFreeze, proposeUnfreeze } from '../../shared/operations/freeze.ts';
import { SECOND } from '../../shared/platform/clock.ts';
import { withNotes } from '../help.ts';
import { operate, type OperatorOptions, withChangeOptions, withOperatorOptions } from '../operator.ts';
import { duration, shortText } from '../options.ts';
import { freezeLines, unfreezeLines } from '../views/controls.ts';
import { present } from '../views/present.ts';

const CLOUD_FLAG = '--cloud <[secret/]name>';

type Options = OperatorOptions & { cloud?: string; for?: number };

export function addFreeze(program: Command): void {
  const freeze = program
    .command('freeze')
    .description('stop creating, deleting and failing, while watching goes on')
    .option(CLOUD_FLAG, 'only Machines with this cloudName (default: the whole namespace)', shortText(300))
    .option('--for <duration>', 'end by itself after this long, such as 2h (default: never)', duration(SECOND));
  withNotes(freeze, {
    about: 'The freeze is kept in the cluster, and needs no queue.',
    exits: { 1: 'it covers no Machine' },
  });
  withOperatorOptions(withChangeOptions(freeze, 'why, for the history and each Machine that is held back')).action(
    (options: Options) =>
      operate(options, 'changes', async ({ runtime }, dialogue) =>
        present({ runtime, dialogue, options }, await proposeFreeze(runtime, options), {
          question: 'Freeze?',
          view: freezeLines,
          hasProblems: ({ freezes }) => freezes.every(({ machines }) => machines === 0),
        }),
      ),
  );

  const unfreeze = program
    .command('unfreeze')
    .description('lift freezes, and release the brake on failing Machines')
    .option(CLOUD_FLAG, "only this cloud's freeze and brake (default: all in the namespace)", shortText(300));
  withNotes(unfreeze, { about: 'Releasing a brake lets the Machines that it holds fail. --dry-run names them.' });
  withOperatorOptions(withChangeOptions(unfreeze)).action((options: Options) =>
    operate(options, 'changes', async ({ runtime }, dialogue) =>
      present({ runtime, dialogue, options }, await proposeUnfreeze(runtime, options), {
        question: 'Unfreeze?',
        view: unfreezeLines,
      }),
    ),
  );
}
