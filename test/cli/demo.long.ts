import { execSync } from 'node:child_process';
import { expect, onTestFinished, test, vi } from 'vitest';
import { serveOnLoopback } from '../../shared/simulator/loopback.ts';
import { bundle } from '../infra/synth.ts';
import { demoFolders, FROM_SOURCE, machineq, scratch } from './child.ts';

test('the demo keeps seven promises, whatever proxy is set, and leaves nothing', async () => {
  const handle = vi.fn(() => ({ status: 502, headers: {}, body: '' }));
  const proxy = await serveOnLoopback({ handle });
  onTestFinished(() => proxy.close());
  const TMPDIR = scratch();

  const env = { TMPDIR, http_proxy: proxy.origin, HTTP_PROXY: proxy.origin, HTTPS_PROXY: proxy.origin };
  const { code, stdout, stderr } = await machineq(['demo'], env, FROM_SOURCE).ended;

  expect({ code, stderr }, stdout).toEqual({ code: 0, stderr: '' });
  const lines = stdout.trimEnd().split('\n');
  expect(lines[0]).toContain('simulated');
  expect(lines.at(-1)).toContain('simulated');
  expect(stdout.match(/^ {2}kept: /gm)).toHaveLength(7);
  expect(stdout).toMatch(/^Fall back\n[^]*?^ {2}done: Nova said "No valid host was found\."/m);
  expect(stdout).toMatch(/^ {2}failed +worker-2 +ServerLost /m);
  expect(stdout).toMatch(/^ {2}stuck +worker-7 +QuotaExceeded /m);
  expect(stdout).toMatch(/^ {2}servers +0 +1\n {2}ports +0 +2$/m);
  expect(stdout).not.toContain('\x1b');
  expect(handle).not.toHaveBeenCalled();
  expect(demoFolders(TMPDIR)).toEqual([]);
});

test('--keep serves a console, and each way to mend that it prints works', async () => {
  const demo = machineq(['demo', '--keep'], { TMPDIR: scratch() });
  await demo.printed('promises were kept');
  const url = new URL(/http:\S+\?token=\S+/.exec(demo.output.stdout)![0]);
  const api = async (path: string, body?: object) => {
    const headers = { authorization: `Bearer ${url.searchParams.get('token')}` };
    return (
      await fetch(new URL(`/api/${path}`, url), {
        headers,
        ...(body && { method: 'POST', body: JSON.stringify(body) }),
      })
    ).json();
  };
  const press = async (verb: string) => api(verb, { targets: [], confirm: (await api(verb, { targets: [] })).confirm });
  const codes = async () => (await api('letters')).problems.map(({ code }) => code).sort();
  expect(await codes()).toEqual(['InvalidConfiguration', 'QuotaExceeded', 'ServerLost']);
  expect((await api('machines?phase=Gone')).total).toBe(2);

  expect(await press('redrive')).toMatchObject({ done: true });
  for (const command of demo.output.stdout.match(/^ +curl .*/gm)!) execSync(command);
  const phases = async () => new Set((await api('machines')).rows.map(({ phase }) => phase));
  await expect.poll(phases, { interval: 500, timeout: 120_000 }).toEqual(new Set(['Running']));
  await expect.poll(() => press('prune').then(codes), { interval: 500, timeout: 120_000 }).toEqual([]);
  expect(await demo.stop('SIGINT')).toMatchObject({ code: 0, stderr: '' });
});

test("--aws keeps the promises with a process for each function, whatever the user's AWS settings say", async () => {
  bundle();
  const handle = vi.fn(() => ({ status: 502, headers: {}, body: '' }));
  const elsewhere = await serveOnLoopback({ handle });
  onTestFinished(() => elsewhere.close());
  const TMPDIR = scratch();
  const env = { TMPDIR, AWS_ENDPOINT_URL: elsewhere.origin, AWS_PROFILE: 'absent', AWS_EC2_METADATA_DISABLED: 'true' };
  const { code, stdout, stderr } = await machineq(['demo', '--aws'], env).ended;

  expect({ code, stderr }, stdout).toEqual({ code: 0, stderr: '' });
  expect(stdout.match(/^ {2}kept: /gm)).toHaveLength(7);
  expect(stdout.match(/^ {2}(forward|create|poll|delete|retry) +[1-9]\d* +[1-9]\d*$/gm), stdout).toHaveLength(5);
  expect(stdout).toContain('done: A finalizer kept the Secret');
  expect(stdout).toMatch(/^ {2}servers +0 +1$/m);
  expect(handle).not.toHaveBeenCalled();
  expect(demoFolders(TMPDIR)).toEqual([]);
});
