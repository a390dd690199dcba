import type { Argument, Command, Option } from 'commander';

/** What may be typed as a value: one of some words, a path, or anything. */
export type Value = readonly string[] | 'file' | 'dir' | 'text';

export interface Flag {
  /** With their dashes. */
  names: string[];
  description: string;
  value?: Value;
}

export interface Outline {
  /** Such as `machineq dlq list`. */
  path: string;
  commands: { name: string; description: string }[];
  flags: Flag[];
  operand?: Value;
}

/** The command and all below it, as their help shows them. */
export function outlinesOf(command: Command, path = command.name()): Outline[] {
  const help = command.createHelp();
  const below = help.visibleCommands(command).filter((one) => command.commands.includes(one));
  const [operand] = command.registeredArguments;
  return [
    {
      path,
      commands: below.map((one) => ({ name: one.name(), description: one.description() })),
      flags: help.visibleOptions(command).map(flagOf),
      operand: operand && valueOf(operand, operand.name()),
    },
    ...below.flatMap((one) => outlinesOf(one, `${path} ${one.name()}`)),
  ];
}

function flagOf(option: Option): Flag {
  return {
    names: [option.short, option.long].filter((name) => name !== undefined),
    description: option.description.replace(/ \(default: .*\)$/, ''),
    value: option.required ? valueOf(option, /<(.*)>/.exec(option.flags)?.[1]) : undefined,
  };
}

function valueOf({ argChoices }: Option | Argument, placeholder: string | undefined): Value {
  return argChoices ?? (placeholder === 'file' || placeholder === 'dir' ? placeholder : 'text');
}

/** One word for bash or zsh. */
export function quote(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}
