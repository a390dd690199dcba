import { vi } from 'vitest';
import { runProgram } from '../../cli/program.ts';

/** The command in this process, which has no terminal. */
export async function inProcess(args: string[]) {
  const output = { stdout: '', stderr: '' };
  const spies = (['stdout', 'stderr'] as const).map((name) =>
    vi.spyOn(process[name], 'write').mockImplementation((text) => Boolean((output[name] += text))),
  );
  try {
    return { code: await runProgram(['node', 'machineq', ...args]), ...output };
  } finally {
    process.exitCode = undefined;
    for (const spy of spies) spy.mockRestore();
  }
}
