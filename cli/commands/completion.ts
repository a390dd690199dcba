import { Argument, type Command } from 'commander';
import { bashScript } from '../completion/bash.ts';
import { fishScript } from '../completion/fish.ts';
import { outlinesOf } from '../completion/outline.ts';
import { zshScript } from '../completion/zsh.ts';
import { withNotes } from '../help.ts';

const SCRIPTS = { bash: bashScript, zsh: zshScript, fish: fishScript };

export function addCompletion(program: Command): void {
  const command = program
    .command('completion')
    .description("print a shell's script that completes commands, flags and their choices")
    .addArgument(new Argument('<shell>', 'the shell').choices(Object.keys(SCRIPTS)));
  withNotes(command, {
    about: 'The script calls nothing. Print it again after an upgrade.',
    examples: [
      'eval "$(machineq completion bash)"',
      'machineq completion zsh > "${fpath[1]}/_machineq"',
      'machineq completion fish > ~/.config/fish/completions/machineq.fish',
    ],
  }).action((shell: keyof typeof SCRIPTS) => void process.stdout.write(SCRIPTS[shell](outlinesOf(program))));
}
