import { type Outline, quote, type Value } from './outline.ts';

/** It needs no bash-completion package, and nothing that bash 3.2 lacks. */
export function bashScript(outlines: readonly Outline[]): string {
  const commands = outlines.slice(1).map(({ path }) => quote(path));
  const values = outlines.flatMap(({ path, flags }) =>
    flags.flatMap(({ names, value }) =>
      value ? [{ patterns: names.map((name) => quote(`${path} ${name}`)).join('|'), value }] : [],
    ),
  );
  const bare = outlines.map(({ path, commands: below, flags, operand }) => {
    const names = flags.flatMap((flag) => flag.names);
    const others = below.length > 0 ? below.map(({ name }) => name) : (operand ?? names);
    return `${quote(`${path} `)}) if [[ $typed == -* ]]; then ${offer(names)}; else ${offer(others)}; fi ;;`;
  });
  return `_machineq_offer() {
  local reply
  while IFS= read -r reply; do COMPREPLY+=("$reply"); done < <(compgen "$@" -- "$typed")
}

_machineq() {
  local typed=\${COMP_WORDS[COMP_CWORD]} command=machineq flag= word at
  COMPREPLY=()
  # bash makes three words of --flag=value.
  [[ $typed == = ]] && typed=
  for ((at = 1; at < COMP_CWORD; at++)); do
    word=\${COMP_WORDS[at]}
    [[ $word == = ]] && continue
    [[ $flag ]] && flag= && continue
    case "$command $word" in
      ${commands.join('|')}) command="$command $word" ;;
      ${values.map(({ patterns }) => patterns).join('|')}) flag=$word ;;
    esac
  done
  case "$command $flag" in
    ${[...values.map(({ patterns, value }) => `${patterns}) ${offer(value)} ;;`), ...bare].join('\n    ')}
  esac
}

complete -F _machineq machineq
`;
}

function offer(value: Value): string {
  if (value === 'text') return ':';
  if (typeof value !== 'string') return `_machineq_offer -W ${quote(value.join(' '))}`;
  return `compopt -o filenames 2>/dev/null; _machineq_offer ${value === 'file' ? '-f' : '-d'}`;
}
