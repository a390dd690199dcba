import { type Flag, type Outline, quote, type Value } from './outline.ts';

/** It works both sourced, and as the file `_machineq` on `fpath`. */
export function zshScript(outlines: readonly Outline[]): string {
  return `#compdef machineq

${outlines.map(functionOf).join('\n')}
if [[ \${funcstack[1]} == _machineq ]]; then _machineq "$@"; else compdef _machineq machineq; fi
`;
}

function nameOf(path: string): string {
  return `_${path.replaceAll(' ', '_')}`;
}

function functionOf({ path, commands, flags, operand }: Outline): string {
  const operands = commands.length > 0 ? ['1: :->command', '*:: :->rest'] : operand ? [`*: :${action(operand)}`] : [];
  const specs = [...flags.flatMap(specsOf), ...operands].map(quote).join(' \\\n    ');
  if (commands.length === 0) return `${nameOf(path)}() {\n  _arguments \\\n    ${specs}\n}\n`;
  return `${nameOf(path)}() {
  local curcontext=$curcontext state state_descr line
  local -A opt_args
  local -a below=(
    ${commands.map(({ name, description }) => quote(`${name}:${description}`)).join('\n    ')}
  )
  _arguments -C \\
    ${specs} && return
  case $state in
    command) _describe command below ;;
    rest) (( $+functions[${nameOf(path)}_$words[1]] )) && ${nameOf(path)}_$words[1] ;;
  esac
}
`;
}

function specsOf({ names, description, value }: Flag): string[] {
  const about = `[${description.replace(/[\\[\]:]/g, '\\$&')}]`;
  const repeats = description.includes('(repeatable)') ? '*' : '';
  return names.map((name) =>
    value ? `${repeats}${name}${name.startsWith('--') ? '=' : '+'}${about}: :${action(value)}` : name + about,
  );
}

function action(value: Value): string {
  return typeof value === 'string' ? { file: '_files', dir: '_files -/', text: ' ' }[value] : `(${value.join(' ')})`;
}
