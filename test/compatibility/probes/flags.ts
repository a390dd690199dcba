import { Command } from 'commander';
import { vi } from 'vitest';
import { inProcess } from '../../cli/in-process.ts';

function describe(command: Command, path: string): [string, string[]][] {
  const flags = command.options.flatMap(({ short, long, required, argChoices = [] }) => [
    required ? `${long} VALUE` : long!,
    ...(short ? [`${short} is ${long}`] : []),
    ...argChoices.map((choice) => `${long} ${choice}`),
  ]);
  const operands = command.registeredArguments.map(
    ({ required, variadic }, at) => `${required ? 'required' : 'optional'} operand ${at + 1}${variadic ? '...' : ''}`,
  );
  const below = command.commands.flatMap((child) => describe(child, `${path} ${child.name()}`));
  return [[path, [...operands, ...flags]], ...below];
}

/** Each command, with its operands, its flags and their choices. */
export async function flags() {
  const parsing = vi.spyOn(Command.prototype, 'parseAsync');
  await inProcess(['--version']);
  return Object.fromEntries(describe(parsing.mock.contexts[0] as Command, 'machineq'));
}
