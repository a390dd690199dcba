import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CloudFormationClient, CreateStackCommand } from '@aws-sdk/client-cloudformation';
import {
  type BatchWriteItemInput,
  CreateTableCommand,
  DeleteTableCommand,
  DynamoDBClient,
} from '@aws-sdk/client-dynamodb';
import { Stack } from 'aws-cdk-lib';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { openRuntime } from '../../cli/open-runtime.ts';
import { createHistoryTable } from '../../infra/history.ts';
import { pascalCase } from '../../infra/queues.ts';
import { DynamoHistory } from '../../shared/history/dynamodb.ts';
import { DAY } from '../../shared/history/history.ts';
import { type Clock, systemClock } from '../../shared/platform/clock.ts';
import { silentLog } from '../../shared/platform/log.ts';
import { showPresence } from '../../shared/reconcile/presence.ts';
import { SAMPLE_NAMESPACE as namespace, sampleMachine } from '../../shared/simulator/samples.ts';
import { scratch } from '../cli/child.ts';
import { entry, historyContract } from '../contract/history.ts';
import { type Cfn, newApp, removeAssemblies, resourcesOf, synthesize } from '../infra/synth.ts';
import { Deployment } from './stack/deployment.ts';
import { createSecret } from './stack/secret.ts';
import { type Moto, startMoto } from './support/moto.ts';
import { simulate } from './support/simulated.ts';

let moto: Moto;
let definition: Cfn;
let made = 0;
beforeAll(async () => {
  const app = newApp();
  createHistoryTable(new Stack(app, 'ops'));
  definition = resourcesOf(app.synth().getStackByName('ops').template, 'AWS::DynamoDB::Table')[0].Properties;
  moto = await startMoto();
});
afterAll(async () => {
  removeAssemblies();
  await moto.stop();
});

/** A table as the construct defines it. */
async function open(clock: Clock = systemClock) {
  const [client, name] = [new DynamoDBClient(moto.clientConfig), `history-${made++}`];
  await client.send(new CreateTableCommand({ ...definition, TableName: name }));
  onTestFinished(() => client.destroy());
  return { client, name, history: new DynamoHistory(client, { name, days: 30 }, clock) };
}

describe('DynamoDB, as moto plays it', () => historyContract(async (clock) => (await open(clock)).history));

test('what a throttled batch leaves out is sent again, but not for ever', async () => {
  const { client, name, history } = await open();
  // moto never throttles, so this takes one item of each batch.
  client.middlewareStack.add(
    (next) => async (args) => {
      const [first, ...rest] = (args.input as BatchWriteItemInput).RequestItems?.[name] ?? [];
      if (!first) return next(args);
      await next({ input: { RequestItems: { [name]: [first] } } });
      return { output: { UnprocessedItems: { [name]: rest }, $metadata: {} }, response: {} };
    },
    { step: 'initialize' },
  );
  await history.add([...'123'].map((id) => entry(id)));
  expect(await history.find({ limit: 10 })).toHaveLength(3);
  await expect(history.add([...'abcde'].map((id) => entry(id)))).rejects.toThrow('DynamoDB is throttling it');
});

test('a table that is not there is named', async () => {
  const history = new DynamoHistory((await open()).client, { name: 'absent', days: 30 }, systemClock);
  const refusal = { code: 'HistoryUnavailable', message: expect.stringMatching(/table absent: ResourceNotFound/) };
  await expect(history.add([entry('1')])).rejects.toMatchObject(refusal);
  await expect(history.find({ limit: 1 })).rejects.toMatchObject(refusal);
});

test("a command finds the table and its days by the stack, the controller's Lease or the queues", async () => {
  for (const [name, value] of Object.entries(moto.env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const [{ name }, urls] = [await open(), await moto.createQueues('found')];
  const Outputs = {
    ...Object.fromEntries(Object.entries(urls).map(([queue, Value]) => [`A${pascalCase(queue)}QueueUrl`, { Value }])),
    ...{ AHistoryTableName: { Value: name }, AHistoryDays: { Value: '90' } },
  };
  const TemplateBody = JSON.stringify({ Resources: { Unused: { Type: 'AWS::SQS::Queue' } }, Outputs });
  await new CloudFormationClient(moto.clientConfig).send(new CreateStackCommand({ StackName: 'found', TemplateBody }));
  const kubeconfig = join(scratch(), 'kubeconfig');
  writeFileSync(kubeconfig, (await simulate()).kubeconfig);
  const runtimeOf = async (flags: object, createQueue = false) => {
    const opened = await openRuntime({ kubeconfig, namespace, ...flags }, silentLog, { createQueue, words: [] });
    onTestFinished(() => opened.close());
    await opened.openQueues();
    return opened.runtime;
  };

  const stranger = await runtimeOf({ queueUrl: urls });
  await expect(stranger.history!.find({ limit: 1 })).rejects.toThrow('No history is kept');
  const controller = await runtimeOf({ queueUrl: urls, historyTable: name, historyDays: 90 }, true);
  await showPresence(controller);
  const commands = [await runtimeOf({ stack: 'found' }), await runtimeOf({}), stranger];
  for (const [index, { history }] of commands.entries())
    await history!.add([entry(`${index}`, { at: Date.now() - 60 * DAY })]);
  for (const { history } of [controller, ...commands]) expect(await history!.find({ limit: 10 })).toHaveLength(3);
});

test("the stack's functions record a life within their roles, and go on when the table is lost", async () => {
  const { cluster, cloud, kubeconfig } = await simulate();
  await createSecret(moto, 'recording', kubeconfig);
  const stack = await Deployment.create(moto, synthesize({ kubeconfigSecret: 'recording', namespace }));
  onTestFinished(() => stack.stop());
  const [client, name] = [new DynamoDBClient(moto.clientConfig), stack.output('HistoryTableName')];
  const history = new DynamoHistory(client, { name, days: 30 }, systemClock);
  onTestFinished(() => history.close());
  const soon = <T>(look: () => T) => expect.poll(look, { timeout: 120_000, interval: 250 });
  const codes = async (query: object) => (await history.find({ ...query, limit: 20 })).map(({ code }) => code);
  stack.start();

  cluster.create(sampleMachine('kept'));
  await soon(() => codes({ machineName: 'kept' })).toContain('Provisioned');
  cluster.delete('machines', namespace, 'kept');
  await soon(() => codes({ kinds: ['transition'] })).toEqual(['Gone', 'Deleting', 'Provisioned', 'Provisioning']);
  expect(await codes({ server: cloud.history()[0]!.id })).toEqual(expect.arrayContaining(['Created', 'Built', 'Gone']));

  await client.send(new DeleteTableCommand({ TableName: name }));
  cluster.create(sampleMachine('unkept'));
  await soon(() => cluster.get('machines', namespace, 'unkept')?.status?.phase).toBe('Provisioned');
  expect(stack.logs).toContainEqual(expect.objectContaining({ level: 'warn', code: 'HistoryUnavailable' }));
  expect([stack.denials, stack.failures]).toEqual([[], []]);
});
