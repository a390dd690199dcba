import { execFile } from 'node:child_process';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { kubeconfigPath, kubectlPath } from './lab.ts';

/** The real kubectl, as the lab's administrator. `objects` are its standard input, for `-f -`. */
export async function kubectl(args: string[], objects: object[] = []) {
  const lab = ['--kubeconfig', kubeconfigPath, '--cache-dir', join(dirname(kubeconfigPath), 'kubectl-cache')];
  const run = promisify(execFile)(kubectlPath, [...lab, ...args], { maxBuffer: 2 ** 28 });
  run.child.stdin!.end(
    objects.length > 0 ? JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects }) : undefined,
  );
  return (await run).stdout;
}
