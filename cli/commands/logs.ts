import type { Command } from 'commander';
import { DEFAULT_LOG_LINES, readConsoleLog } from '../../shared/operations/by-hand/logs.ts';
import { scopedToSubject } from '../../shared/operations/history.ts';
import { type Notes, withNotes } from '../help.ts';
import { operate, type OperatorOptions, withOperatorOptions } from '../operator.ts';
import { wholeNumber } from '../options.ts';
import { warnings } from '../views/words.ts';

const NOTES: Notes = {
  about:
    "It reaches the cloud with the Machine's own credentials. The guest writes this log, and it may hold secrets. What machineq recognises in it goes to standard error.",
};

export function addLogs(program: Command): void {
  const command = program
    .command('logs')
    .description("print the console log of a Machine's server")
    .argument('<machine>', "NAME or NAMESPACE/NAME, or its server's id, provider id or address")
    .option(
      '--tail <lines>',
      `only so many of the last lines (default: ${DEFAULT_LOG_LINES})`,
      wholeNumber(1, 100_000),
    );
  withNotes(command, NOTES);
  withOperatorOptions(command).action((machine: string, options: OperatorOptions & { tail?: number }) =>
    operate(options, 'reads', async ({ runtime }, dialogue) => {
      const log = await readConsoleLog(scopedToSubject(runtime, machine), machine, options.tail);
      dialogue.report(log, () => log.lines);
      if (log.finding && !options.json) dialogue.aside.print(warnings(dialogue.aside, [log.finding.message]));
    }),
  );
}
