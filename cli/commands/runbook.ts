import type { Command } from 'commander';
import { findEntry, readRunbook } from '../../shared/operations/runbook.ts';
import { Dialogue, withJsonOption } from '../operator.ts';
import { entryLines, indexLines } from '../views/runbook.ts';

export function addRunbook(program: Command): void {
  const command = program
    .command('runbook')
    .description('say what a cause means, how to check it and what to do')
    .argument('[code]', 'a cause such as QuotaExceeded, or a procedure (default: list them)');
  withJsonOption(command).action((typed: string | undefined, options: { json?: boolean }) => {
    const dialogue = new Dialogue(options);
    const entries = readRunbook();
    if (typed === undefined) dialogue.report({ entries }, indexLines);
    else dialogue.report(findEntry(entries, typed), entryLines);
  });
}
