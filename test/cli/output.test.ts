import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, openSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Writable } from 'node:stream';
import { describe, expect, inject, onTestFinished, test, vi } from 'vitest';
import { createLog } from '../../cli/logging.ts';
import { systemClock } from '../../shared/platform/clock.ts';
import { systemRandom } from '../../shared/platform/random.ts';
import { SimulatedCluster } from '../../shared/simulator/cluster/cluster.ts';
import { serveOnLoopback } from '../../shared/simulator/loopback.ts';
import { SAMPLE_NAMESPACE, sampleMachine } from '../../shared/simulator/samples.ts';
import type { Loose } from '../support/world.ts';
import { scratch } from './child.ts';

type Sink = 'full' | 'closed' | 'read';

function start(args: string[], stdout: Sink, stderr: Sink = 'read') {
  const full = openSync('/dev/full', 'w');
  const child = spawn(process.execPath, [inject('bundledCommand'), ...args], {
    env: { HOME: scratch() },
    stdio: ['ignore', stdout === 'full' ? full : 'pipe', stderr === 'full' ? full : 'pipe'],
  });
  closeSync(full);
  onTestFinished(() => void child.kill('SIGKILL'));
  if (stdout === 'closed') child.stdout!.destroy();
  let said = '';
  child.stderr?.on('data', (text) => (said += text));
  return { child, ended: once(child, 'close').then(([code]) => ({ code, said })) };
}

describe.runIf(existsSync('/dev/full'))('output that cannot be written', () => {
  test.each([
    ['full', 'json'],
    ['full', 'text'],
    ['closed', 'json'],
  ] as const)('a %s %s log stops neither the work nor SIGTERM', async (sink, format) => {
    const cluster = new SimulatedCluster({ clock: systemClock, random: systemRandom });
    const wire = await serveOnLoopback(cluster);
    onTestFinished(() => wire.close());
    const kubeconfig = join(scratch(), 'kubeconfig');
    const config = {
      clusters: [{ name: 'c', cluster: { server: wire.origin } }],
      users: [{ name: 'u', user: { token: 'any' } }],
      contexts: [{ name: 'x', context: { cluster: 'c', user: 'u', namespace: SAMPLE_NAMESPACE } }],
      'current-context': 'x',
    };
    writeFileSync(kubeconfig, JSON.stringify(config));
    cluster.create(sampleMachine('worker-1'));

    const { child, ended } = start(['run', '--kubeconfig', kubeconfig, '--log-format', format], sink);
    await expect.poll(() => cluster.list<Loose>('events').map(({ reason }) => reason)).toContain('SecretMissing');
    child.kill('SIGTERM');
    expect(await ended).toEqual({ code: 0, said: '' });
  });

  test('a command says so in one line', async () => {
    const said = expect.stringMatching(/^machineq: cannot write to standard output: ENOSPC.*\n$/);
    expect(await start(['--help'], 'full').ended).toEqual({ code: 2, said });
  });

  test('a full standard error leaves the exit code as it is', async () => {
    expect(await start(['run'], 'read', 'full').ended).toMatchObject({ code: 2 });
  });
});

test('a reader that stops costs a bounded backlog, and is told what it missed', async () => {
  const lines: Loose[] = [];
  const stdout = new Writable({ write: (line, _, done) => done(void lines.push(JSON.parse(line))) });
  const spy = vi.spyOn(process, 'stdout', 'get').mockReturnValue(stdout as Loose);
  onTestFinished(() => spy.mockRestore());
  const log = await createLog({ logLevel: 'info', logFormat: 'json' });

  stdout.cork();
  for (let line = 0; line < 300; line++) log.info({}, 'x'.repeat(10_000));
  expect(stdout.writableLength).toBeLessThan(1_100_000);
  stdout.uncork();
  await expect.poll(() => lines.at(-1)?.msg).toBe('log lines were dropped');
  expect(lines.length - 1 + lines.at(-1).dropped).toBe(300);
});
