import { type Command, Option } from 'commander';
import { scopedTo } from '../../shared/operations/fleet.ts';
import { proposeRelease, proposeTakeBack } from '../../shared/operations/release.ts';
import { type Notes, withNotes } from '../help.ts';
import { operate, type OperatorOptions, withChangeOptions, withOperatorOptions } from '../operator.ts';
import { releaseLines, takeBackLines } from '../views/controls.ts';
import { present } from '../views/present.ts';

const NOTES: Notes = {
  about: 'It needs no queue, and never touches the cloud. If it is interrupted, run it again.',
  exits: { 1: 'a boot is unsettled, so nothing was released' },
};

type Options = OperatorOptions & { uninstall?: boolean; undo?: boolean };

export function addRelease(program: Command): void {
  const command = program
    .command('release')
    .description('hand Machines to another controller, or uninstall, keeping every server')
    .argument('[machine...]', 'NAME or NAMESPACE/NAME (default: the whole namespace)')
    .option('--uninstall', 'also remove the finalizer, because no controller follows')
    .addOption(new Option('--undo', 'take them back').conflicts('uninstall'));
  withNotes(command, NOTES);
  withOperatorOptions(withChangeOptions(command)).action((typed: string[], options: Options) =>
    operate(options, 'changes', async (opened, dialogue) => {
      const [runtime, { progress }, { uninstall = false }] = [scopedTo(opened.runtime, typed), dialogue, options];
      const visit = { runtime: opened.runtime, dialogue, options };
      if (options.undo) {
        const proposal = await proposeTakeBack(runtime, typed, progress);
        return present(visit, proposal, {
          question: 'Take back?',
          view: (page, report, done) => takeBackLines(page, report, done, proposal.carryOut !== undefined),
        });
      }
      return present(visit, await proposeRelease(runtime, typed, { uninstall, progress }), {
        question: 'Release?',
        view: (page, report, done) => releaseLines(page, report, done, uninstall),
        hasProblems: ({ refused }) => refused.length > 0,
      });
    }),
  );
}
