import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import type { Json } from '../contract/kubernetes-api.ts';
import { COMMAND } from './support/controller.ts';
import { type Moto, startMoto } from './support/moto.ts';
import { expectOneServerEach, siteTest, useProject } from './support/site-test.ts';

const test = siteTest(useProject('lifecycle'));
let moto: Moto;
beforeAll(async () => void (moto = await startMoto()));
afterAll(() => moto.stop());

test.for(['the embedded queue', 'SQS'])('list, show and redrive mend a bad image on %s', async (queue, { site }) => {
  const place =
    queue === 'SQS'
      ? Object.entries(await moto.createQueues(site.namespace)).map(([name, url]) => `--queue-url=${name}=${url}`)
      : ['--state-dir', join(site.dir, 'state')];
  const launch = (...args: string[]) => {
    const flags = ['--kubeconfig', site.kubeconfig, '-n', site.namespace, ...place];
    const child = spawn(process.execPath, [COMMAND, ...args, ...flags], { env: moto.env });
    onTestFinished(() => void child.kill('SIGKILL'));
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'] as const) child[name].on('data', (text) => (output[name] += text));
    return { child, ended: once(child, 'close').then(([code]) => ({ code, ...output })) };
  };
  const json = async (...args: string[]): Promise<Json> => {
    const { code, stdout, stderr } = await launch(...args, '--json').ended;
    expect(stderr).toBe('');
    return { code, ...JSON.parse(stdout) };
  };
  const controller = launch('run');
  const [gone, ...workers] = await site.applyAll(['gone', 'worker-1', 'worker-2'], { image: 'rhcoss' });
  for (const machine of [gone!, ...workers]) await machine.reach('Failed');
  await gone!.delete();
  await gone!.gone();

  const list = await json('dlq', 'list');
  expect(list).toMatchObject({ code: 1, unseen: 0, problems: [{ code: 'InvalidConfiguration', letters: 3, open: 2 }] });
  const [{ id }] = list.problems;
  const show = await launch('dlq', 'show', id).ended;
  expect(show.stdout).toMatch(/no image matches "rhcoss"[^]*machineq dlq redrive/);

  for (const worker of workers) await worker.edit({ image: 'rhcos' });
  const reopened = { outcome: 'reopened', letters: { length: 1 } };
  expect(await json('dlq', 'redrive', id, '--yes')).toMatchObject({ code: 0, results: [reopened, reopened] });
  await expectOneServerEach(site, workers);
  expect((await json('explain', workers[0]!.name)).cloud.resources).toMatchObject([
    { state: 'ACTIVE' },
    { state: 'bound' },
  ]);
  expect(await json('dlq', 'prune', '--yes')).toMatchObject({ code: 0, removed: [{ now: 'The Machine is gone.' }] });
  expect(await json('status')).toMatchObject({
    code: 0,
    phases: { Provisioned: 2 },
    queues: { 'dead-letter': { ready: 0, inFlight: 0 } },
  });

  expect(await json('release', '--yes')).toMatchObject({ code: 0, machines: { length: 2 } });
  expect(await workers[0]!.condition('Reconciled')).toBeUndefined();
  expect(await json('release', '--undo', '--yes')).toMatchObject({ code: 0, machines: { length: 2 } });
  await expectOneServerEach(site, workers);

  await site.deleteAll();
  controller.child.kill('SIGTERM');
  expect(await controller.ended).toMatchObject({ code: 0, stderr: '' });
});
