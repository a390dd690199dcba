import type { Outline, Value } from './outline.ts';

export function fishScript(outlines: readonly Outline[]): string {
  const commands = outlines.slice(1).map(({ path }) => quote(path));
  return `function __machineq_in
    set -l command machineq
    for word in (commandline -opc)[2..-1]
        contains -- "$command $word" ${commands.join(' ')}; and set command "$command $word"
    end
    test "$command" = "$argv"
end

complete -c machineq -f
${outlines.flatMap(linesOf).join('\n')}
`;
}

function linesOf({ path, commands, flags, operand }: Outline): string[] {
  const rules = [
    ...commands.map(({ name, description }) => `-a ${name} -d ${quote(description)}`),
    ...flags.map(({ names, description, value }) => {
      const spelt = names.map((name) => name.replace(/^--?/, (dashes) => (dashes === '-' ? '-s ' : '-l ')));
      return [...spelt, ...(value ? ['-r', offer(value)] : []), '-d', quote(description)].join(' ');
    }),
    ...(operand ? [offer(operand)] : []),
  ];
  return rules.map((rule) => `complete -c machineq -n ${quote(`__machineq_in ${path}`)} ${rule}`);
}

function offer(value: Value): string {
  if (typeof value !== 'string') return `-f -a ${quote(value.join(' '))}`;
  return { file: '-F', dir: "-f -a '(__fish_complete_directories)'", text: '-f' }[value];
}

function quote(text: string): string {
  return `'${text.replace(/['\\]/g, '\\$&')}'`;
}
