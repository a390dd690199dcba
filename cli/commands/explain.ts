import type { Command } from 'commander';
import { STEPS } from '../../functions/all.ts';
import { explain } from '../../shared/operations/explain/explain.ts';
import { scopedToSubject } from '../../shared/operations/history.ts';
import { EXIT } from '../exit-codes.ts';
import { type Notes, withNotes } from '../help.ts';
import { operate, type OperatorOptions, withOperatorOptions } from '../operator.ts';
import { withPolicyOptions } from '../options.ts';
import { explanationLines } from '../views/explain.ts';
import { pageFor } from '../views/present.ts';

const NOTES: Notes = {
  about:
    "It changes nothing, and reaches the cloud with the Machine's own credentials. A deleted Machine is found in the history. Pass the deadlines that the controller runs with, if they are not the defaults.",
  exits: { 1: 'the Machine is in trouble' },
};

export function addExplain(program: Command): void {
  const command = program
    .command('explain')
    .description('show a Machine beside its server, its timeline, and what the controller would do next')
    .argument('<machine>', "NAME or NAMESPACE/NAME, or its server's id, provider id or address");
  withNotes(command, NOTES);
  withPolicyOptions(withOperatorOptions(command)).action((machine: string, options: OperatorOptions) =>
    operate(options, 'reads', async (opened, dialogue) => {
      dialogue.progress('Reading the cluster and the cloud');
      const explanation = await explain(scopedToSubject(opened.runtime, machine), STEPS, machine);
      const problems = explanation.waiting?.worrying === true || explanation.stuckDeletion !== undefined;
      dialogue.report(explanation, (out) => explanationLines(pageFor(out, opened.runtime, options), explanation), {
        problems,
      });
      if (explanation.cloudError) process.exitCode = EXIT.unreachable;
    }),
  );
}
