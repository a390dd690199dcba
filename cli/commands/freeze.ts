import { type Command, InvalidArgumentError } from 'commander';
import { proposeFreeze, proposeUnfreeze } from '../../shared/operations/freeze.ts';
import { operate, type OperatorOptions, withChangeOptions, withOperatorOptions } from '../operator.ts';
import { freezeLines, unfreezeLines } from '../views/controls.ts';
import { present } from '../views/present.ts';

const CLOUD_FLAG = '--cloud <[secret/]name>';

type Options = OperatorOptions & { cloud?: string; reason?: string };

export function addFreeze(program: Command): void {
  const freeze = program
    .command('freeze')
    .description('stop creating, deleting and failing, while watching goes on')
    .option(CLOUD_FLAG, 'only Machines with this cloudName (default: the whole namespace)', text(300))
    .option('--reason <text>', 'shown on each Machine that is held back', text(100))
    .addHelpText(
      'after',
      '\nThe freeze is kept in the cluster, and needs no queue. Exits with 1 if it covers no Machine.',
    );
  withOperatorOptions(withChangeOptions(freeze)).action((options: Options) =>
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
    .option(CLOUD_FLAG, "only this cloud's freeze and brake (default: all in the namespace)", text(300))
    .addHelpText('after', '\nReleasing a brake lets the Machines that it holds fail. --dry-run names them.');
  withOperatorOptions(withChangeOptions(unfreeze)).action((options: Options) =>
    operate(options, 'changes', async ({ runtime }, dialogue) =>
      present({ runtime, dialogue, options }, await proposeUnfreeze(runtime, options.cloud), {
        question: 'Unfreeze?',
        view: unfreezeLines,
      }),
    ),
  );
}

function text(most: number): (given: string) => string {
  return (given) => {
    if (given.trim() && given.length <= most) return given;
    throw new InvalidArgumentError(`Give from 1 to ${most} characters.`);
  };
}
