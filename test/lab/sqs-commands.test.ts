import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CloudFormationClient, CreateStackCommand } from '@aws-sdk/client-cloudformation';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { type QueueUrls, SqsQueues } from '../../shared/queue/sqs.ts';
import { scratch } from '../cli/child.ts';
import type { Json } from '../contract/kubernetes-api.ts';
import { writeControllerKubeconfig } from './support/controller-kubeconfig.ts';
import { COMMAND } from './support/controller.ts';
import { NOTHING } from './support/lab-cloud.ts';
import { type Moto, MOTO_ACCOUNT, MOTO_REGION, startMoto } from './support/moto.ts';
import { expectOneServerEach, siteTest, useProject } from './support/site-test.ts';
import { until } from './support/until.ts';

const test = siteTest(useProject('lifecycle'));
let moto: Moto;
beforeAll(async () => void (moto = await startMoto()));
afterAll(() => moto.stop());

function launch(args: string[], env: Record<string, string | undefined> = moto.env) {
  const child = spawn(process.execPath, [COMMAND, ...args], { env });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) child[name].on('data', (text) => (output[name] += text));
  const ended = once(child, 'close').then(([code]) => ({ code, ...output }));
  onTestFinished(() => void child.kill('SIGKILL'));
  const logs = (): Json[] =>
    output.stdout
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const get = async (path: string) => {
    const { metrics } = await until('it starts', () => {
      if (child.exitCode !== null) throw new Error(output.stderr);
      return logs().find(({ msg }) => msg === 'started');
    });
    const response = await fetch(metrics + path);
    return { status: response.status, text: await response.text() };
  };
  return { ended, logs, get, stop: (signal: NodeJS.Signals) => (child.kill(signal), ended) };
}

async function createStack(StackName: string, urls: QueueUrls) {
  const { create, poll, delete: remove, retry, 'dead-letter': dead } = urls;
  const named = { Create: create, Poll: poll, Delete: remove, Retry: retry, DeadLetter: dead };
  const Outputs = Object.fromEntries(
    Object.entries(named).map(([key, Value]) => [`MachineQ${key}QueueUrl`, { Value }]),
  );
  const TemplateBody = JSON.stringify({ Resources: { Unused: { Type: 'AWS::SQS::Queue' } }, Outputs });
  const client = new CloudFormationClient(moto.clientConfig);
  await client.send(new CreateStackCommand({ StackName, TemplateBody }));
  client.destroy();
}

async function firstOn(queue: 'create' | 'dead-letter', urls: QueueUrls) {
  const queues = new SqsQueues({ client: moto.sqsClient(), urls });
  onTestFinished(() => queues.close());
  const look = async () => (await queues.receive(queue, { max: 1, waitSeconds: 1, visibilitySeconds: 0 }))[0];
  return JSON.parse((await until(`a message on the ${queue} queue`, look)).body);
}

const urlFlags = (urls: QueueUrls) => Object.entries(urls).map(([queue, url]) => `--queue-url=${queue}=${url}`);

test('two replicas share SQS and boot each Machine once, and one carries on when the other is killed', async ({
  site,
}) => {
  const urls = await moto.createQueues(site.namespace);
  await createStack(site.namespace, urls);
  const run = ['run', '--kubeconfig', site.kubeconfig, '-n', site.namespace, '--metrics-port', '0'];
  const [first, second] = [launch([...run, '--stack', site.namespace]), launch([...run, ...urlFlags(urls)])];
  for (const replica of [first, second])
    await until('ready', async () => (await replica.get('/readyz')).status === 200);

  const workers = await site.applyAll(['worker-1', 'worker-2', 'worker-3']);
  await expectOneServerEach(site, workers);
  await site.apply('typo', { flavor: 'no-such-flavor' });
  expect(await firstOn('dead-letter', urls)).toMatchObject({ kind: 'failed' });

  const scraped = [(await first.get('/metrics')).text, (await second.get('/metrics')).text];
  const sum = (pattern: RegExp) => [...scraped.join('').matchAll(pattern)].reduce((n, [, count]) => n + +count!, 0);
  for (const text of scraped) expect(text).toMatch(/^machineq_step_duration_seconds_count/m);
  expect(sum(/^machineq_cloud_call_\w+_count\{service="Nova",method="POST",status="202"\} (\d+)/gm)).toBe(3);
  await until('the letter shows in the metrics', async () =>
    /^machineq_queue_messages\{queue="dead-letter",state="ready"\} [1-9]/m.test((await first.get('/metrics')).text),
  );

  await first.stop('SIGKILL');
  await site.deleteAll();
  expect(await site.counts()).toEqual(NOTHING);
  expect(await second.stop('SIGTERM')).toMatchObject({ code: 0, stderr: '' });
  expect([...first.logs(), ...second.logs()].filter(({ level }) => level === 'error')).toEqual([]);
});

test('the printed forwarder signs in with web identity, and only sends', async ({ site }) => {
  const urls = await moto.createQueues(site.namespace);
  await createStack(site.namespace, urls);
  const flags = [
    ...['--mode', 'forward', '--name', 'forwarder', '--stack', site.namespace, '--aws-region', MOTO_REGION],
    ...['--role-arn', `arn:aws:iam::${MOTO_ACCOUNT}:role/forwarder`],
  ];
  const dir = scratch();
  const account = await writeControllerKubeconfig(dir, site.apiServer, site.namespace, undefined, flags);
  const [container] = account.objects.at(-1).spec.template.spec.containers;
  writeFileSync(join(dir, 'token'), account.token);
  const forwarder = launch([...container.args, '--metrics-address=127.0.0.1', '--metrics-port=0'], {
    ...Object.fromEntries(container.env.map(({ name, value }: Json) => [name, value])),
    AWS_WEB_IDENTITY_TOKEN_FILE: join(dir, 'token'),
    AWS_ENDPOINT_URL: moto.endpoint,
    KUBECONFIG: account.path,
    HOME: dir,
  });
  try {
    await until('ready', async () => (await forwarder.get('/readyz')).status === 200);
    const worker = await site.apply();
    expect(await firstOn('create', urls)).toMatchObject({ kind: 'wake', machine: { name: worker.name } });
    expect((await worker.read()).metadata.finalizers).toBeUndefined();
    expect((await forwarder.get('/metrics')).text).not.toMatch(/^machineq_queue_up/m);
    expect(await forwarder.stop('SIGTERM')).toMatchObject({ code: 0, stderr: '' });
    expect(forwarder.logs().filter(({ level }) => level !== 'info')).toEqual([]);
  } finally {
    await account.uninstall();
  }
});

test('a wrong stack, queue, region or login stops the start with one line', async ({ site }) => {
  const urls = await moto.createQueues(site.namespace);
  const noLogin = { AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined };
  for (const [flags, env, code, words] of [
    [['--stack', 'absent'], {}, 2, `There is no stack absent in ${MOTO_REGION}`],
    [['--stack', 'absent'], { AWS_REGION: undefined }, 2, 'Set AWS_REGION'],
    [urlFlags({ ...urls, retry: `${urls.retry}-typo` }), {}, 3, `${urls.retry}-typo: QueueDoesNotExist`],
    [urlFlags(urls), noLogin, 3, 'no AWS credentials'],
  ] as const) {
    const args = ['run', '--kubeconfig', site.kubeconfig, '-n', site.namespace, ...flags];
    const ended = await launch(args, { ...moto.env, ...env }).ended;
    expect(ended).toEqual({ code, stdout: '', stderr: expect.stringMatching(/^machineq: .+\n$/) });
    expect(ended.stderr).toContain(words);
  }
});
