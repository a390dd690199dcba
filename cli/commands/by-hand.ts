import type { Command } from 'commander';
import { proposePower } from '../../shared/operations/by-hand/power.ts';
import { proposeReplace } from '../../shared/operations/by-hand/replace.ts';
import type { HandChoices, HandReport } from '../../shared/operations/by-hand/targets.ts';
import { type Proposal, scopedTo } from '../../shared/operations/fleet.ts';
import { SECOND } from '../../shared/platform/clock.ts';
import type { Runtime } from '../../shared/reconcile/runtime.ts';
import { type Notes, withNotes } from '../help.ts';
import { operate, type OperatorOptions, withChangeOptions, withOperatorOptions } from '../operator.ts';
import { duration, shortText, wholeNumber } from '../options.ts';
import { handLines } from '../views/by-hand.ts';
import { present } from '../views/present.ts';

const exits = { 1: 'a Machine was refused' };
const POWER_NOTES: Notes = {
  about: "It reaches the cloud with each Machine's own credentials, and does not wait for the server.",
  exits,
};
const REPLACE_NOTES: Notes = {
  about:
    'It runs until the last Machine is deleted. Ctrl-C, a freeze or a new Machine that fails leaves the rest as they are.',
  exits,
};

type Options = OperatorOptions & HandChoices & { hard?: boolean; atOnce?: number; timeout?: number };
type Propose = (runtime: Runtime, typed: string[], options: Options) => Promise<Proposal<HandReport>>;

export function addByHand(program: Command): void {
  const start = program.command('start').description("start Machines' servers that are shut off");
  withTargets(withNotes(start, POWER_NOTES), 'Start?', (runtime, typed, options) =>
    proposePower(runtime, 'start', typed, options),
  );

  const reboot = program
    .command('reboot')
    .description("reboot Machines' servers, without draining their Nodes")
    .option('--hard', 'do not ask the guest to shut down first (default: only for a server in ERROR)');
  withTargets(withNotes(reboot, POWER_NOTES), 'Reboot?', (runtime, typed, options) =>
    proposePower(runtime, 'reboot', typed, options),
  );

  const replace = program
    .command('replace')
    .description('delete Machines a few at a time, for their owner to make again')
    .option(
      '--at-once <number>',
      'how many of one set of workers (default: 3, or half of a smaller set)',
      wholeNumber(1, 1000),
    )
    .option(
      '--timeout <duration>',
      "give up when the next Machine's turn takes this long (default: 30m)",
      duration(SECOND),
    );
  withTargets(withNotes(replace, REPLACE_NOTES), 'Replace?', (runtime, typed, options) =>
    proposeReplace(runtime, typed, { ...options, timeoutMs: options.timeout }),
  );
}

function withTargets(command: Command, question: string, propose: Propose): void {
  command
    .argument('[machine...]', 'NAME or NAMESPACE/NAME')
    .option('--set <name>', 'the Machines of this MachineSet, MachineDeployment or control plane', shortText(300))
    .option('--problem <id>', 'the Machines that have this problem', shortText(100));
  withOperatorOptions(withChangeOptions(command)).action((typed: string[], options: Options) =>
    operate(options, 'changes', async ({ runtime }, dialogue) => {
      const proposal = await propose(scopedTo(runtime, typed), typed, { ...options, progress: dialogue.progress });
      await present({ runtime, dialogue, options }, proposal, {
        question,
        view: handLines,
        hasProblems: ({ results }) => results.some(({ outcome }) => outcome === 'refused' || outcome === 'unknown'),
      });
    }),
  );
}
