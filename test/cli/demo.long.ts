import { expect, onTestFinished, test, vi } from 'vitest';
import { serveOnLoopback } from '../../shared/simulator/loopback.ts';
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
