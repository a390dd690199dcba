import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { ReceiveMessageCommand, SendMessageCommand } from '@aws-sdk/client-sqs';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { parse, stringify } from 'yaml';
import { DynamoHistory } from '../../shared/history/dynamodb.ts';
import { systemClock } from '../../shared/platform/clock.ts';
import { SAMPLE_USER_DATA } from '../../shared/simulator/samples.ts';
import { type Cfn, removeAssemblies, resourcesOf, synthesize } from '../infra/synth.ts';
import { Deployment } from './stack/deployment.ts';
import { createSecret } from './stack/secret.ts';
import { boots } from './support/fault-proxy.ts';
import { NOTHING } from './support/lab-cloud.ts';
import { type Moto, startMoto } from './support/moto.ts';
import { expectOneServerEach, siteTest, useProject } from './support/site-test.ts';
import type { Site } from './support/site.ts';

const cloud = useProject('stack');
const test = siteTest(cloud);
const unproxiedTest = siteTest(cloud, { direct: true });
/** A run of the forwarder then lasts seconds, so that a test sees several. */
const SPEED = { speedUp: 20 };

let moto: Moto;
beforeAll(async () => void (moto = await startMoto()));
afterAll(async () => {
  removeAssemblies();
  await moto.stop();
});

const kubeconfigOf = (site: Site) => readFileSync(join(site.dir, 'kubeconfig'), 'utf8');

async function deploy(
  site: Site,
  { kubeconfig = kubeconfigOf(site), context = {}, edit = (template: Cfn) => template } = {},
) {
  const { namespace } = site;
  const kubeconfigSecret = `machineq/${namespace}`;
  const rotate = await createSecret(moto, kubeconfigSecret, kubeconfig);
  const assembly = synthesize({ kubeconfigSecret, namespace, logLevel: 'debug', bootGrace: '10s', ...context });
  edit(assembly.template);
  const stack = await Deployment.create(moto, assembly, { runtimeClient: true });
  onTestFinished(async ({ task }) => {
    await stack.stop();
    if (task.result?.state === 'fail')
      console.error(stack.failures, stack.denials, stack.logs.filter(({ _aws }) => !_aws).slice(-20));
  });
  stack.start(SPEED);
  return { stack, rotate, template: assembly.template };
}

function expectFlawless(site: Site, stack: Deployment) {
  expect(stack.denials).toEqual([]);
  expect(stack.failures).toEqual([]);
  expect(stack.logs.filter((line) => line.unparsed || line.frames)).toEqual([]);
  const said = JSON.stringify(stack.logs);
  const secrets = [...site.credentials, ...site.proxy.tokens, JSON.parse(SAMPLE_USER_DATA).bootstrapToken];
  expect(secrets.filter((secret) => said.includes(secret))).toEqual([]);
}

/** Whether a function has written the metric that the "forwarder silent" alarm reads. */
function feedsSilenceAlarm(stack: Deployment, template: Cfn) {
  const alarms = resourcesOf(template, 'AWS::CloudWatch::Alarm');
  const { Metrics } = alarms.find(({ id }) => id.includes('ForwarderSilent')).Properties;
  const { Namespace, MetricName, Dimensions } = Metrics.find(({ MetricStat }: Cfn) => MetricStat).MetricStat.Metric;
  return stack.logs.some(({ _aws, ...fields }) =>
    _aws?.CloudWatchMetrics.some(
      (set: Cfn) =>
        set.Namespace === Namespace &&
        set.Metrics.some(({ Name }: Cfn) => Name === MetricName) &&
        String(set.Dimensions) === String(Dimensions.map(({ Name }: Cfn) => Name)) &&
        Dimensions.every(({ Name, Value }: Cfn) => fields[Name] === Value),
    ),
  );
}

test('the synthesized stack creates, retries, fails and deletes, within its roles', async ({ site }) => {
  const { stack, template } = await deploy(site);
  const client = moto.sqsClient();
  const letters: Cfn[] = [];
  const awaitLetter = (kind: string) =>
    site.until(`a ${kind} letter`, async () => {
      const { Messages = [] } = await client.send(
        new ReceiveMessageCommand({ QueueUrl: stack.output('DeadLetterQueueUrl') }),
      );
      letters.push(...Messages.map(({ Body }) => JSON.parse(Body!)));
      return letters.find((letter) => letter.kind === kind);
    });

  const healthy = await site.apply('healthy');
  await healthy.reach('Provisioned');

  const response = { status: 429, headers: {}, body: 'Too Many Requests' };
  const mend = site.proxy.inject({ when: boots, fault: { kind: 'answer', response } });
  const delayed = await site.apply('delayed');
  await delayed.heldBy('CloudThrottled');
  await site.until('a retry', () => stack.invocations.some(({ handler }) => handler === 'index.retry'));
  mend();
  await expectOneServerEach(site, [healthy, delayed]);
  await healthy.join();

  const hopeless = await site.apply('hopeless', { flavor: 'no-such-flavor' });
  expect((await hopeless.reach('Failed')).status.errorReason).toBe('InvalidConfiguration');
  expect(await awaitLetter('failed')).toMatchObject({ machine: { name: hopeless.name } });

  await client.send(new SendMessageCommand({ QueueUrl: stack.output('DeleteQueueUrl'), MessageBody: 'not JSON' }));
  expect(await awaitLetter('poison')).toMatchObject({ step: 'delete' });

  const runs = () => stack.invocations.filter(({ handler }) => handler === 'index.forward');
  await site.until('the first forwarder has handed over', () => runs()[0]!.ended);
  expect(runs()[1]!.began).toBeLessThan(runs()[0]!.ended!);

  await site.deleteAll();
  expect(await site.counts()).toEqual(NOTHING);
  expectFlawless(site, stack);
  const table = { name: stack.output('HistoryTableName'), days: 30 };
  const history = new DynamoHistory(new DynamoDBClient(moto.clientConfig), table, systemClock);
  await site.until('the history has the end', async () =>
    (await history.find({ machineName: healthy.name, limit: 20 })).some(({ code }) => code === 'Gone'),
  );
  expect(feedsSilenceAlarm(stack, template)).toBe(true);
  for (const metric of [
    'Steps',
    'StepRetries',
    'CloudErrors',
    'TimeToProvisioned',
    'TimeToRunning',
    'LettersSent',
    'PoisonLetters',
    'MachinesRunning',
    'OpenProblems',
    'ScanAge',
  ]) {
    expect(
      stack.logs.some((line) => line._aws && metric in line),
      metric,
    ).toBe(true);
  }
});

test('a problem is published to the topic, posted to the webhook in a secret, and counted', async ({ site }) => {
  const posts: Cfn[] = [];
  const receiver = createServer((request, response) => {
    void text(request).then((body) => (posts.push(JSON.parse(body)), response.end()));
  });
  await once(receiver.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => receiver.close().closeAllConnections());
  const notifyUrlSecret = `machineq/${site.namespace}-webhook`;
  await createSecret(moto, notifyUrlSecret, `http://127.0.0.1:${(receiver.address() as AddressInfo).port}/hunter2`);
  const { stack } = await deploy(site, { context: { notifyUrlSecret, uiUrl: 'https://console.test' } });

  const hopeless = await site.apply('hopeless', { flavor: 'no-such-flavor' });
  await site.until('a post', () => posts.length > 0);
  expect(posts[0]).toMatchObject({ state: 'open', kind: 'failed', machines: [hopeless.name] });
  expect(JSON.stringify(posts[0])).toContain(`https://console.test/letters?namespace=${site.namespace}&problem=`);
  await site.until('it is counted', () => stack.logs.some(({ OpenProblems, reason }) => OpenProblems && reason));
  await site.until('it is published', () => stack.gate.calls.some(({ action }) => action === 'sns:Publish'));

  await site.deleteAll();
  expectFlawless(site, stack);
  expect(JSON.stringify(stack.logs)).not.toMatch(/hunter2|Cannot notify/);
});

unproxiedTest('a rotated secret is taken up by functions that are already running', async ({ site }) => {
  const revoked = parse(kubeconfigOf(site));
  revoked.users[0].user.token = 'no-longer-valid';
  const { stack, rotate, template } = await deploy(site, { kubeconfig: stringify(revoked) });
  const worker = await site.apply();
  await site.until('the cluster refuses', () => stack.logs.some(({ msg }) => /HTTP 401/.test(msg)));
  expect(feedsSilenceAlarm(stack, template)).toBe(false);

  await rotate(kubeconfigOf(site));
  await expectOneServerEach(site, [worker]);
  await site.deleteAll();
  expectFlawless(site, stack);
});

test('a call that the role does not allow is refused, and noticed', async ({ site }) => {
  const { stack } = await deploy(site, {
    edit: (template) => {
      const policy = resourcesOf(template, 'AWS::IAM::Policy').find(({ id }) => id.includes('ForwardRole'));
      const send = policy.Properties.PolicyDocument.Statement.find(({ Action }: Cfn) => Action === 'sqs:SendMessage');
      send.Resource = send.Resource.filter((arn: Cfn) => !JSON.stringify(arn).includes('CreateQueue'));
    },
  });
  const worker = await site.apply();
  await site.until('the forwarder complains', () => stack.logs.some(({ error }) => /not authorized/.test(error)));

  expect(stack.denials[0]).toMatchObject({
    action: 'sqs:SendMessage',
    resource: expect.stringContaining('CreateQueue'),
  });
  expect(() => expectFlawless(site, stack)).toThrow();
  expect(await worker.phase()).toBeUndefined();
});

test('a heartbeat from a forwarder in the cluster feeds the same alarm', async ({ site }) => {
  const { stack, template } = await deploy(site, { context: { forwarderIssuerUrl: 'https://issuer.test' } });
  expect(feedsSilenceAlarm(stack, template)).toBe(false);
  const MessageBody = JSON.stringify({ v: 1, kind: 'heartbeat' });
  await moto.sqsClient().send(new SendMessageCommand({ QueueUrl: stack.output('PollQueueUrl'), MessageBody }));
  await site.until('the metric is written', () => feedsSilenceAlarm(stack, template), { seconds: 20 });
  expectFlawless(site, stack);
});
