import { type Command, InvalidArgumentError } from 'commander';
import { HISTORY_KINDS, type HistoryKind } from '../../shared/history/history.ts';
import { readHistory, scopedToSubject } from '../../shared/operations/history.ts';
import { systemClock } from '../../shared/platform/clock.ts';
import { parseDuration } from '../../shared/text/duration.ts';
import { parseTime } from '../../shared/text/time.ts';
import { type Notes, withNotes } from '../help.ts';
import { operate, type OperatorOptions, withOperatorOptions } from '../operator.ts';
import { wholeNumber } from '../options.ts';
import { historyLines } from '../views/history.ts';
import { pageFor } from '../views/present.ts';

const NOTES: Notes = {
  about: 'It finds the history as other commands find the queues.',
  exits: { 3: 'no history is kept, or it cannot be read' },
  examples: ['machineq history worker-7', 'machineq history --kind action --since 2d -A'],
};

type Options = OperatorOptions & { since?: number; kind?: HistoryKind[]; limit: number };

export function addHistory(program: Command): void {
  const command = program
    .command('history')
    .description('show what happened to Machines, deleted ones too, and what operators did')
    .argument('[machine]', "NAME, NAMESPACE/NAME, or a server's id or address (default: everything)")
    .option('--since <when>', 'a duration, or a date such as 2026-03-01 or "2026-03-01 14:30", in UTC', since)
    .option('--kind <kind>', `only ${HISTORY_KINDS.join(', ')} (repeatable)`, addKinds)
    .option('--limit <entries>', 'how many of the latest', wholeNumber(1, 100_000), 100);
  withNotes(command, NOTES);
  withOperatorOptions(command).action((typed: string | undefined, options: Options) =>
    operate(options, 'reads', async (opened, dialogue) => {
      const runtime = scopedToSubject(opened.runtime, typed);
      const report = await readHistory(runtime, typed, {
        since: options.since,
        kinds: options.kind,
        limit: options.limit,
      });
      dialogue.report(report, (out) => historyLines(pageFor(out, runtime, options), report, typed));
    }),
  );
}

function since(text: string): number {
  const now = systemClock.now();
  const ago = parseDuration(text.replace(/ ago\s*$/i, ''));
  const at = ago === undefined ? parseTime(text) : now - ago;
  if (at === undefined)
    throw new InvalidArgumentError('Give a duration such as 2h, or a date such as 2026-03-01 or "2026-03-01 14:30".');
  if (at > now) throw new InvalidArgumentError('That is in the future. A time without a zone is in UTC.');
  return Math.max(0, at);
}

function addKinds(text: string, earlier: HistoryKind[] = []): HistoryKind[] {
  const kindOf = (word: string): HistoryKind => {
    const kind = HISTORY_KINDS.find((known) => known === word.trim().toLowerCase().replace(/s$/, ''));
    if (kind) return kind;
    throw new InvalidArgumentError(`Give one of ${HISTORY_KINDS.join(', ')}.`);
  };
  return [...new Set([...earlier, ...text.split(',').map(kindOf)])];
}
