import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { stringify } from 'yaml';
import { systemClock } from '../../shared/platform/clock.ts';
import { systemRandom } from '../../shared/platform/random.ts';
import { SimulatedCluster } from '../../shared/simulator/cluster/cluster.ts';
import { serveOnLoopback } from '../../shared/simulator/loopback.ts';
import { machineq, scratch } from './child.ts';

/** Makes Node name each module that it loads. */
const TRACED = { NODE_DEBUG: 'esm' };
const CONSOLE_MODULE = /\/console-\w+\.mjs/;

test('ui serves what a controller left until Ctrl-C, and a controller does not load it unasked', async () => {
  const wire = await serveOnLoopback(new SimulatedCluster({ clock: systemClock, random: systemRandom }));
  onTestFinished(() => wire.close());
  const [kubeconfig, stateDir] = [join(scratch(), 'kubeconfig'), scratch()];
  const contexts = [{ name: 'a', context: { cluster: 'a', user: 'a' } }];
  const [clusters, users] = [[{ name: 'a', cluster: { server: wire.origin } }], [{ name: 'a', user: { token: 'a' } }]];
  writeFileSync(kubeconfig, stringify({ 'current-context': 'a', contexts, clusters, users }));
  const flags = ['--kubeconfig', kubeconfig, '-A', '--state-dir', stateDir];

  const run = machineq(['run', ...flags], TRACED);
  await run.printed('"started"');
  expect((await run.stop('SIGTERM')).stderr).not.toMatch(CONSOLE_MODULE);

  const ui = machineq(['ui', ...flags, '--port', '0'], TRACED);
  await ui.printed('?token=');
  const { origin, port, searchParams } = new URL(ui.output.stdout);
  const headers = { authorization: `Bearer ${searchParams.get('token')}` };
  expect(await (await fetch(`${origin}/letters`)).text()).toContain('/app.js');
  expect(await (await fetch(`${origin}/api/letters`, { headers })).json()).toMatchObject({ totalLetters: 0 });
  expect(await machineq(['ui', ...flags, '--port', port]).ended).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`port ${port} of 127.0.0.1: another program uses it`),
  });

  // An open tab must not keep it alive.
  await fetch(`${origin}/api/live`, { headers });
  expect(await ui.stop('SIGINT')).toEqual({
    code: 0,
    stdout: expect.stringMatching(/^http:\/\/127\.0\.0\.1:\d+\/\?token=[0-9a-f]{48}\n$/),
    stderr: expect.stringMatching(CONSOLE_MODULE),
  });
});
