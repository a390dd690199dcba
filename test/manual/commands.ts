import { type Command, CommanderError } from 'commander';
import { buildProgram } from '../../cli/program.ts';
import type { Page } from './pages.ts';

/** A word in capitals, a variable or an ellipsis stands for the reader's own value. */
const PLACEHOLDER = /\b[A-Z][A-Z_]+\b|^[A-Z]$|\$|…/;
const SHELL_TOKEN = /#.*|\d?[<>]+&?|[|&;()]+|(?:'[^']*'|"[^"]*"|\\.|\$\([^)]*\)|[^\s|&;()<>])+/g;
const BEFORE_COMMAND = /^(\w+=.*|\$|npx|sudo|time|do|then)$/;
/** In running text, a command may be named without what it needs. */
const INCOMPLETE = ['commander.missingArgument', 'commander.optionMissingArgument', 'commander.help'];

/** The arguments of each `machineq` and `npm start` in a line of shell. */
export function callsIn(line: string): string[][] {
  const commands: string[][] = [[]];
  const inner: string[][] = [];
  let redirected = false;
  for (const token of line.match(SHELL_TOKEN) ?? []) {
    if (token.startsWith('#')) break;
    if (!token.startsWith("'")) for (const [, text] of token.matchAll(/\$\(([^)]*)\)/g)) inner.push(...callsIn(text!));
    const isTarget = redirected;
    redirected = /^\d?[<>]/.test(token);
    if (/^[|&;()]/.test(token)) commands.push([]);
    else if (!redirected && !isTarget) commands.at(-1)!.push(token.replace(/'([^']*)'|"([^"]*)"/g, '$1$2'));
  }
  const calls = commands.flatMap((all) => {
    const words = all.slice(all.findIndex((word) => !BEFORE_COMMAND.test(word)));
    if (words[0] === 'npm' && words[1] === 'start') return [['demo', ...words.slice(3)]];
    if (words[0] === 'machineq') return [words.slice(1)];
    // As in `kubectl exec POD -- machineq status`.
    const at = words.findIndex((word, index) => word === 'machineq' && words[index - 1] === '--');
    return at < 0 ? [] : [words.slice(at + 1)];
  });
  return [...calls, ...inner];
}

export function allCommands(command = buildProgram()): Command[] {
  return [command, ...command.commands.flatMap((one) => allCommands(one))];
}

/** The real program, but silent, with no actions, and taking placeholders for values. */
function parser() {
  const program = buildProgram();
  for (const command of allCommands(program)) {
    command.configureOutput({ writeOut: () => {}, writeErr: () => {} });
    if (command.commands.length === 0) command.action(() => {});
    for (const part of [...command.options, ...command.registeredArguments]) {
      const { parseArg } = part;
      if (parseArg) part.parseArg = (text, earlier) => (PLACEHOLDER.test(text) ? earlier : parseArg(text, earlier));
    }
  }
  return program;
}

const PARSER = parser();

/** What the real parser says against these arguments. */
export function refusalOf(args: string[], { whole = true } = {}) {
  try {
    PARSER.parse(args, { from: 'user' });
    return undefined;
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0 || (!whole && INCOMPLETE.includes(error.code))) return undefined;
    return error.code === 'commander.help' ? 'it lacks a command' : error.message.replace(/^error: |\n/g, ' ').trim();
  }
}

export function examplesIn({ tokens }: Page) {
  return tokens.flatMap((token) => {
    if (token.type === 'codespan') return callsIn(token.text).map((args) => ({ line: token.line, args, whole: false }));
    if (token.type !== 'code' || !/^(sh|bash|shell|zsh|console)$/.test(token.lang ?? '')) return [];
    const lines: string[] = token.text.split('\n');
    return lines.flatMap((first, at) => {
      if (lines[at - 1]?.endsWith('\\') || (token.lang === 'console' && !first.startsWith('$ '))) return [];
      let text = first;
      for (let next = at + 1; text.endsWith('\\'); next++) text = text.slice(0, -1) + (lines[next] ?? '');
      return callsIn(text).map((args) => ({ line: token.line + 1 + at, args, whole: true }));
    });
  });
}

export function commandFaults(page: Page) {
  return examplesIn(page).flatMap(({ line, args, whole }) => {
    const refusal = refusalOf(args, { whole });
    return refusal ? `${page.file}:${line}: "machineq ${args.join(' ')}" is refused: ${refusal}` : [];
  });
}
