import { createInterface } from 'node:readline/promises';
import type { Command } from 'commander';
import { type Actor, MAX_REASON_LENGTH, whoAmI } from '../shared/operations/audit.ts';
import { silentLog } from '../shared/platform/log.ts';
import { UserError } from '../shared/platform/user-error.ts';
import { patientRuntime, type Runtime } from '../shared/reconcile/runtime.ts';
import { EXIT } from './exit-codes.ts';
import { type Opened, openRuntime } from './open-runtime.ts';
import { type ClusterOptions, type PolicyOptions, shortText, withClusterOptions } from './options.ts';
import { Terminal } from './terminal/terminal.ts';
import { paint, printable, truncate } from './terminal/text.ts';

export interface OperatorOptions extends ClusterOptions, PolicyOptions {
  json?: boolean;
  dryRun?: boolean;
  yes?: boolean;
  reason?: string;
  /** The command line, without the program's name. */
  words?: readonly string[];
}

export function withJsonOption(command: Command): Command {
  return command.option('--json', 'print the result as JSON');
}

/** The flags of every command that looks at a cluster. */
export function withOperatorOptions(command: Command): Command {
  return withJsonOption(withClusterOptions(command)).hook('preAction', () => {
    let program = command;
    while (program.parent) program = program.parent;
    command.setOptionValue('words', program.args);
  });
}

/** The further flags of a command that changes something. */
export function withChangeOptions(command: Command, reason = 'why, for the history'): Command {
  return command
    .option('--reason <text>', reason, shortText(MAX_REASON_LENGTH))
    .option('--dry-run', 'say what would change, and change nothing')
    .option('-y, --yes', 'do not ask');
}

export async function actorOf(runtime: Runtime, { reason }: OperatorOptions): Promise<Actor> {
  return { user: await whoAmI(runtime), reason, via: 'command' };
}

// JSON.stringify leaves these as they are, and a terminal would act on them.
const UNESCAPED_CONTROLS = /[\u007f-\u009f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;

export function jsonText(value: unknown, indent = 2): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(value, undefined, indent).replace(UNESCAPED_CONTROLS, escape);
}

/** Talks to the person or script that ran a command. Results go to standard output, and all else to standard error. */
export class Dialogue {
  readonly out = new Terminal(process.stdout);
  readonly aside = new Terminal(process.stderr);
  private readonly options: Pick<OperatorOptions, 'json' | 'dryRun' | 'yes'>;

  constructor(options: Pick<OperatorOptions, 'json' | 'dryRun' | 'yes'>) {
    this.options = options;
  }

  /** One line that the next replaces, on a terminal only. No text removes it. */
  readonly progress = (text?: string): void => {
    const { aside } = this;
    aside.showPanel(text ? [paint(aside, truncate(printable(text).text, aside.width - 1), 'faint')] : []);
  };

  /** Prints the result in the form that was asked for. With `problems`, the command exits with 1. */
  report<T>(result: T, view: (out: Terminal, result: T) => readonly string[], { problems = false } = {}): void {
    this.progress();
    this.out.print(this.options.json ? [jsonText(result)] : view(this.out, result));
    if (problems) process.exitCode = EXIT.problems;
  }

  /** Whether to go ahead: never with --dry-run, at once with --yes. Throws if the answer is no, or nobody can answer. */
  async approves(question: string, preview: (aside: Terminal) => readonly string[] = () => []): Promise<boolean> {
    if (this.options.dryRun) return false;
    if (this.options.yes) return true;
    this.progress();
    if (!process.stdin.isTTY || !process.stderr.isTTY) {
      throw new UserError('There is no terminal to ask on. Pass --yes to go ahead, or --dry-run to only look.');
    }
    this.aside.print(preview(this.aside));
    if (/^y(es)?$/i.test((await ask(`${printable(question).text} [y/N] `)).trim())) return true;
    throw new UserError('Cancelled. Nothing was changed.');
  }
}

/** Ctrl-C and Ctrl-D give an empty answer. */
async function ask(prompt: string): Promise<string> {
  const lines = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<undefined>((resolve) => lines.once('close', () => resolve(undefined)));
  try {
    const answer = await Promise.race([lines.question(prompt).catch(() => undefined), closed]);
    if (answer === undefined) process.stderr.write('\n');
    return answer ?? '';
  } finally {
    lines.close();
  }
}

/**
 * Runs a command against the cluster. It logs nothing and never makes a queue. Unless it `changes` something, and
 * always with --dry-run, no request that could change the cluster or the cloud leaves the process.
 */
export async function operate(
  options: OperatorOptions,
  access: 'reads' | 'changes',
  work: (opened: Opened, dialogue: Dialogue) => Promise<void>,
): Promise<void> {
  const onlyReads = access === 'reads' || options.dryRun === true;
  const opened = await openRuntime(options, silentLog, { createQueue: false, onlyReads, words: options.words });
  const dialogue = new Dialogue(options);
  try {
    await work({ ...opened, runtime: patientRuntime(opened.runtime) }, dialogue);
  } finally {
    dialogue.progress();
    await opened.close();
  }
}
