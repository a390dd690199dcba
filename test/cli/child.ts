import { spawn } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, inject, onTestFinished } from 'vitest';
import { packageRoot } from '../../shared/platform/package-root.ts';

/** As `npm start` runs it, which takes seconds to load. */
export const FROM_SOURCE = ['--import', 'tsx', join(packageRoot(), 'cli/main.ts')];

/** A folder that goes when the test ends. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), 'machineq-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export const demoFolders = (parent: string) => readdirSync(parent).filter((name) => name.startsWith('machineq-demo-'));

/** The command as a child process. It inherits no kubeconfig, proxy or pod settings from whoever runs the tests. */
export function machineq(args: string[], env: Record<string, string> = {}, main = [inject('bundledCommand')]) {
  const child = spawn(process.execPath, [...main, ...args], {
    cwd: packageRoot(),
    env: { HOME: scratch(), TMPDIR: tmpdir(), ...env },
  });
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  const ended = new Promise<typeof output & { code: number | null }>((resolve) =>
    child.once('close', (code) => resolve({ ...output, code })),
  );
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await ended;
  });
  return {
    ended,
    output,
    printed: (text: string) => expect.poll(() => output.stdout + output.stderr).toContain(text),
    stop(signal: NodeJS.Signals) {
      child.kill(signal);
      return ended;
    },
  };
}
