import { execFile } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';
import { scratch } from './child.ts';
import { inProcess } from './in-process.ts';

/** Each prints what its shell offers at the end of $LINE, one word a line. */
const DRIVERS = {
  bash: `source "$SCRIPT"
    read -ra COMP_WORDS <<< "\${LINE//=/ = }"
    [[ $LINE == *' ' ]] && COMP_WORDS+=('')
    COMP_CWORD=$((\${#COMP_WORDS[@]} - 1))
    _machineq
    printf '%s\\n' "\${COMPREPLY[@]}"`,
  fish: `function machineq; end; source $SCRIPT; complete -C $LINE | cut -f1 | sed 's/.*=//'`,
  // zsh completes only on a terminal, so one is made, and the widget leaves the shell.
  zsh: `zmodload zsh/zpty
    cat > $HOME/.zshrc <<'END'
fpath=($HOME $fpath); autoload -U compinit; compinit -u -D
compadd() {
  local -a found
  [[ \${@[1,(i)(-|--)]} == *-[OAD]\\ * ]] || { builtin compadd -O found "$@"; print -rl -- $found >> $HOME/found }
  builtin compadd "$@"
}
zle-line-init() { BUFFER=$LINE; CURSOR=$#BUFFER; zle complete-word; exit }
zle -N zle-line-init
END
    touch $HOME/found
    zpty shell zsh -d -i
    zpty -r shell > /dev/null
    cat $HOME/found`,
};

describe.each(['bash', 'zsh', 'fish'] as const)('%s', (shell) => {
  test.each([
    ['machineq re', ['reboot', 'release', 'replace']],
    ['machineq dlq ', ['discard', 'list', 'prune', 'redrive', 'show']],
    ['machineq dlq redrive --fo', ['--force']],
    ['machineq dlq list --applies ', ['no', 'unknown', 'yes']],
    ['machineq run -n status --api c', ['cluster-api']],
    ['machineq init --api=m', ['machineq']],
    ['machineq init --clouds-yaml wo', ['workers.yaml']],
    ['machineq validate --strict wo', ['workers.yaml']],
    ['machineq init --flavor wo', []],
    ['machineq completion z', ['zsh']],
  ])('completes "%s"', async (line, expected) => {
    const home = scratch();
    const [script, cwd] = [join(home, '_machineq'), join(home, 'work')];
    writeFileSync(script, (await inProcess(['completion', shell])).stdout);
    mkdirSync(cwd);
    writeFileSync(join(cwd, 'workers.yaml'), '');
    // Otherwise fish reads every manual page in the background.
    mkdirSync(join(home, '.local/share/fish/generated_completions'), { recursive: true });
    const env = { PATH: process.env.PATH, HOME: home, TERM: 'xterm', SCRIPT: script, LINE: line };
    const { stdout, stderr } = await promisify(execFile)(shell, ['-c', DRIVERS[shell]], { cwd, env });
    const typed = line.split(/[ =]/).at(-1)!;
    const offered = stdout.split('\n').filter((word) => word && word.startsWith(typed));
    expect([[...new Set(offered)].sort(), stderr]).toEqual([expected, '']);
  });
});
