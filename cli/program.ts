import { Command, CommanderError } from 'commander';
import { TransientError } from '../shared/errors/errors.ts';
import { packageVersion } from '../shared/platform/package-root.ts';
import { UserError } from '../shared/platform/user-error.ts';
import { QueuesInPod } from '../shared/reconcile/queue-address.ts';
import { plain } from '../shared/text/plain.ts';
import { addByHand } from './commands/by-hand.ts';
import { addCompletion } from './commands/completion.ts';
import { addConvert } from './commands/convert.ts';
import { addDemo } from './commands/demo.ts';
import { addDlq } from './commands/dlq.ts';
import { addDoctor } from './commands/doctor.ts';
import { addExplain } from './commands/explain.ts';
import { addForward } from './commands/forward.ts';
import { addFreeze } from './commands/freeze.ts';
import { addHistory } from './commands/history.ts';
import { addInit } from './commands/init.ts';
import { addLogs } from './commands/logs.ts';
import { addManifests } from './commands/manifests.ts';
import { addOrphans } from './commands/orphans.ts';
import { addRelease } from './commands/release.ts';
import { addRun } from './commands/run.ts';
import { addRunbook } from './commands/runbook.ts';
import { addStatus } from './commands/status.ts';
import { addUi } from './commands/ui.ts';
import { addValidate } from './commands/validate.ts';
import { EXIT } from './exit-codes.ts';

const GROUPS = {
  'Getting started:': [addDemo, addInit, addManifests, addConvert, addCompletion],
  'Running the controller:': [addRun, addForward],
  'Looking at the fleet:': [addStatus, addExplain, addLogs, addHistory, addUi, addRunbook],
  'Acting on it:': [addDlq, addByHand, addFreeze, addRelease],
  'Checking:': [addValidate, addDoctor, addOrphans],
};

export function buildProgram(): Command {
  const program = new Command('machineq')
    .description('give each Kubernetes Machine exactly one OpenStack server')
    .version(packageVersion(), '-V, --version', 'print the version')
    .helpOption('-h, --help', 'print this help')
    .showHelpAfterError('(add --help for usage)')
    .exitOverride();
  for (const [heading, adders] of Object.entries(GROUPS)) {
    program.commandsGroup(heading);
    for (const add of adders) add(program);
  }
  return program.commandsGroup('Help:').helpCommand('help [command]', "print a command's help");
}

/** Returns the exit code. A command that finds problems says so by setting `process.exitCode`. */
export async function runProgram(argv: readonly string[]): Promise<number> {
  try {
    await buildProgram().parseAsync(argv);
    return Number(process.exitCode ?? EXIT.ok);
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.ok : EXIT.usage;
    if (!(error instanceof UserError || error instanceof TransientError)) throw error;
    process.stderr.write(`machineq: ${plain(error.message, 2000)}\n`);
    if (error instanceof QueuesInPod) process.stderr.write(`Run it there:\n  ${plain(error.command, 10_000)}\n`);
    return error instanceof TransientError ? EXIT.unreachable : EXIT.usage;
  }
}
