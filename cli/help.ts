import type { Command } from 'commander';
import { wrap } from './terminal/text.ts';

const WIDTH = 80;

export interface Notes {
  /** Whole sentences. */
  about?: string;
  /** Where an exit code means more than usual. `undefined` leaves out one that the command never gives. */
  exits?: Partial<Record<0 | 1 | 2 | 3, string>>;
  examples?: string[];
}

const USUAL_EXITS = {
  0: 'done, or nothing is wrong',
  2: 'bad flags, files or set-up',
  3: 'the cluster, a cloud or a queue is unreachable',
};

/** What follows the flags in a command's help. Every command says it in this one form. */
export function withNotes(command: Command, notes: Notes): Command {
  return command.addHelpText('after', () => notesText(notes));
}

function notesText({ about, exits, examples }: Notes): string {
  const exitLines = Object.entries({ ...USUAL_EXITS, ...exits })
    .filter(([, meaning]) => meaning)
    .flatMap(([code, meaning]) => wrap(meaning, WIDTH - 5).map((line, at) => `  ${at === 0 ? code : ' '}  ${line}`));
  return [
    ...(about ? ['', ...wrap(about, WIDTH)] : []),
    ...(exits ? ['', 'Exit codes:', ...exitLines] : []),
    ...(examples ? ['', 'Examples:', ...examples.map((line) => `  ${line}`)] : []),
  ].join('\n');
}
