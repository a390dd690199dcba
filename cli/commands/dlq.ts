import { type Command, Option } from 'commander';
import { proposeDiscard, proposePrune, proposeRedrive } from '../../shared/operations/dead-letters/actions.ts';
import { blindSpots, type Mailbox, openMailbox } from '../../shared/operations/dead-letters/list.ts';
import { type ListedLetter, LETTER_KINDS } from '../../shared/operations/dead-letters/read.ts';
import { goesAhead, planRedrive } from '../../shared/operations/dead-letters/redrive.ts';
import { isFiltering, type LetterFilter, selectLetters } from '../../shared/operations/dead-letters/select.ts';
import { summarise } from '../../shared/operations/dead-letters/summary.ts';
import { scopedTo } from '../../shared/operations/fleet.ts';
import { UserError } from '../../shared/platform/user-error.ts';
import type { Runtime } from '../../shared/reconcile/runtime.ts';
import { counted } from '../../shared/text/counted.ts';
import { type Notes, withNotes } from '../help.ts';
import { type Dialogue, operate, type OperatorOptions, withChangeOptions, withOperatorOptions } from '../operator.ts';
import { duration, wholeNumber } from '../options.ts';
import { paragraph } from '../terminal/text.ts';
import { letterDetails, letterList, letterTable, redriveResults, type ShownLetter } from '../views/letters.ts';
import { pageFor, present } from '../views/present.ts';
import { suggest, warnings } from '../views/words.ts';

const ROWS = 20;
const STILL_APPLIES = { 1: 'a letter still applies, or may' };
const OUT_OF_REACH = { 1: 'another reader holds a letter' };
const NAMES = 'a Machine (NAME or NAMESPACE/NAME), the id of a letter, or the id of a problem';

type Options = OperatorOptions & LetterFilter & { all?: boolean; force?: boolean; limit?: number; search?: string };

interface Visit {
  runtime: Runtime;
  dialogue: Dialogue;
  options: Options;
  mailbox: Mailbox;
  typed: string[];
}

export function addDlq(program: Command): void {
  const dlq = withNotes(program.command('dlq').description('look at dead letters, and act on them'), {
    about: 'After an alarm, list the problems, look at one, mend its cause, and redrive it.',
    examples: ['machineq dlq list', 'machineq dlq show PROBLEM', 'machineq dlq redrive PROBLEM'],
  }).helpCommand('help [command]', "print a command's help");
  const add = (name: string, description: string, notes: Notes): Command =>
    withNotes(dlq.command(name).description(description), notes);

  const listing = add('list', 'list the letters, summed up by cause', { exits: STILL_APPLIES })
    .argument('[name...]', NAMES)
    .option('--limit <rows>', 'how many to print; --json has all', wholeNumber(1, 1_000_000), ROWS);
  withOperatorOptions(withFilters(listing)).action(visit('reads', list));

  const showing = add('show', "show a letter: the cloud's own words, and what to do next", { exits: STILL_APPLIES });
  withOperatorOptions(showing.argument('<name...>', NAMES)).action(visit('reads', show));

  const redriving = add('redrive', 'try Failed Machines again with their present spec, and retry stuck ones now', {
    exits: { 1: 'a Machine was refused, and its letter stays' },
  }).option('--force', 'also reopen a Machine whose spec would fail again');
  const discarding = add('discard', 'remove letters, and leave their Machines as they are', {
    about: 'A Machine that is still Failed stays in "machineq dlq list".',
    exits: OUT_OF_REACH,
  });
  for (const [command, work] of [
    [redriving, redrive],
    [discarding, discard],
  ] as const) {
    command.argument('[name...]', NAMES).option('--all', 'every letter');
    withOperatorOptions(withChangeOptions(withFilters(command))).action((typed: string[], options: Options) => {
      if (typed.length === 0 && !options.all && !isFiltering({ ...options, q: options.search })) {
        throw new UserError('Say which: name Machines, letters or problems, or pass a filter or --all.');
      }
      return visit('changes', work)(typed, options);
    });
  }

  const pruning = add('prune', 'remove the letters that no longer apply', { exits: OUT_OF_REACH });
  withOperatorOptions(withChangeOptions(withFilters(pruning.argument('[name...]', NAMES)))).action(
    visit('changes', prune),
  );
}

function withFilters(command: Command): Command {
  return command
    .addOption(new Option('--kind <kind>', 'only letters of this kind').choices(LETTER_KINDS))
    .option('--code <code>', 'only letters with this cause, such as QuotaExceeded')
    .option('--step <step>', 'only letters from this step, such as create')
    .option('--match <text>', 'only letters whose message holds this text')
    .option('--search <words>', 'only letters with all these words in their Machines, cause or ids')
    .addOption(
      new Option('--applies <answer>', 'only letters that still apply, or that do not').choices([
        'yes',
        'no',
        'unknown',
      ]),
    )
    .option('--older-than <duration>', 'only letters at least this old', duration(0))
    .option('--newer-than <duration>', 'only letters at most this old', duration(0));
}

function visit(access: 'reads' | 'changes', work: (visit: Visit) => Promise<void> | void) {
  return (typed: string[], options: Options): Promise<void> =>
    operate(options, access, async (opened, dialogue) => {
      const runtime = scopedTo(opened.runtime, typed);
      // A suggested command may name a letter by its id alone.
      const namespace = runtime.namespace === opened.runtime.namespace ? options.namespace : runtime.namespace;
      await work({
        runtime,
        dialogue,
        options: { ...options, namespace, q: options.search },
        typed,
        mailbox: await openMailbox(runtime, dialogue.progress),
      });
    });
}

function anyOpen(letters: readonly ListedLetter[]): boolean {
  return letters.some(({ applies }) => applies !== 'no');
}

function list({ runtime, dialogue, options, mailbox, typed }: Visit): void {
  const letters = selectLetters(runtime, mailbox, typed, options).map(({ letter }) => letter);
  const { elsewhere, unseen, entries } = mailbox;
  dialogue.report(
    { problems: summarise(letters), letters, elsewhere, unseen },
    (out, { problems }) => {
      const page = pageFor(out, runtime, options);
      const none =
        entries.length > 0
          ? `None of ${counted(entries.length, 'letter')} matches.`
          : unseen > 0
            ? 'No letter could be read.'
            : undefined;
      const lines =
        none && letters.length === 0
          ? paragraph(page, none)
          : letterList(page, problems, letters, options.limit ?? ROWS);
      return [...lines, ...warnings(page, blindSpots(mailbox))];
    },
    { problems: anyOpen(letters) || unseen > 0 },
  );
}

async function show({ runtime, dialogue, options, mailbox, typed }: Visit): Promise<void> {
  const items = await planRedrive(runtime, mailbox, typed);
  const verdicts = new Map(
    items.flatMap(({ member, entries, expected }) =>
      member ? entries.map((entry) => [entry, expected] as const) : [],
    ),
  );
  const letters = selectLetters(runtime, mailbox, typed).map((entry): ShownLetter => {
    const verdict = entry.letter.applies === 'no' ? undefined : verdicts.get(entry);
    return {
      ...entry.letter,
      redrive: verdict && { outcome: verdict.outcome, why: verdict.why, forcible: verdict.forcible },
    };
  });
  dialogue.report(
    { letters },
    (out) => {
      const page = pageFor(out, runtime, options);
      if (letters.length > 0) return letterDetails(page, letters);
      return [
        ...paragraph(page, `There is no letter about ${typed.join(' or ')}.`),
        ...suggest(page, 'Try', 'explain', ...typed.slice(0, 1)),
      ];
    },
    { problems: anyOpen(letters) },
  );
}

async function redrive(visit: Visit): Promise<void> {
  const { runtime, dialogue, options, mailbox, typed } = visit;
  const proposal = await proposeRedrive(runtime, mailbox, typed, { ...options, progress: dialogue.progress });
  await present(visit, proposal, {
    question: `Redrive ${counted(proposal.report.results.filter(goesAhead).length, 'Machine')}?`,
    view: (page, report, done) => [
      ...redriveResults(page, report.results, done),
      ...warnings(page, report.warnings),
      ...(done && report.results.some(goesAhead) ? suggest(page, 'Follow', 'status', '--watch') : []),
    ],
    hasProblems: ({ results }) => results.some(({ outcome }) => outcome === 'refused'),
  });
}

async function remove(propose: typeof proposeDiscard, visit: Visit): Promise<void> {
  const { runtime, dialogue, options, mailbox, typed } = visit;
  const proposal = propose(runtime, mailbox, typed, { ...options, progress: dialogue.progress });
  await present(visit, proposal, {
    question: `Remove ${counted(proposal.report.removed.length, 'letter')} for good?`,
    view: (page, { removed, missed, warnings: notes }, done) => [
      ...(removed.length > 0 ? letterTable(page, removed, ROWS) : []),
      ...paragraph(
        page,
        proposal.carryOut
          ? `${done ? 'Removed' : 'To remove'}: ${counted(removed.length, 'letter')}.`
          : 'There is no such letter to remove.',
      ),
      ...warnings(
        page,
        missed.length > 0 ? [`Another reader holds or has removed ${counted(missed.length, 'letter')}.`] : [],
      ),
      ...warnings(page, notes),
    ],
    hasProblems: ({ missed }) => missed.length > 0,
  });
}

function discard(visit: Visit): Promise<void> {
  return remove(proposeDiscard, visit);
}

function prune(visit: Visit): Promise<void> {
  return remove(proposePrune, visit);
}
