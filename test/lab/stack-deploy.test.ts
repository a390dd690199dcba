import { readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import {
  CloudFormationClient,
  CreateStackCommand,
  DescribeStackResourcesCommand,
} from '@aws-sdk/client-cloudformation';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { SqsQueues } from '../../shared/queue/sqs.ts';
import { outputsOfStack } from '../../shared/queue/stack.ts';
import { SAMPLE_NAMESPACE as NS, sampleMachine } from '../../shared/simulator/samples.ts';
import { type Assembly, type Cfn, PLAIN, removeAssemblies, resourcesOf, synthesize } from '../infra/synth.ts';
import { cdk } from './stack/cdk.ts';
import { Deployment } from './stack/deployment.ts';
import { createSecret } from './stack/secret.ts';
import { type Moto, MOTO_ACCOUNT, MOTO_REGION, startMoto } from './support/moto.ts';
import { simulate } from './support/simulated.ts';

const MAPPING = 'AWS::Lambda::EventSourceMapping';
const PATIENTLY = { timeout: 120_000, interval: 200 };

let moto: Moto;
let cloudFormation: CloudFormationClient;
let fresh: Assembly;

/** moto skips alarms, and then cannot make a dashboard that names them. */
function forMoto(template: Cfn, { without = '' } = {}) {
  const copy = structuredClone(template);
  for (const type of ['AWS::CloudWatch::Dashboard', without])
    for (const { id } of resourcesOf(copy, type)) delete copy.Resources[id];
  delete copy.Outputs.MachineQDashboardName;
  return JSON.stringify(copy);
}

function deploy({ template, templateFile }: Assembly, options = {}) {
  writeFileSync(templateFile, forMoto(template, options));
  const dir = dirname(templateFile);
  // moto gives a stack no outputs if a change set made it, and cannot reuse a parameter that came from SSM.
  return cdk(
    moto,
    dir,
    'deploy',
    '--method',
    'direct',
    '--no-previous-parameters',
    '--app',
    dir,
    '--require-approval',
    'never',
  );
}

async function made(StackName: string, type: string) {
  const { StackResources = [] } = await cloudFormation.send(new DescribeStackResourcesCommand({ StackName }));
  const ofType = StackResources.filter(({ ResourceType }) => ResourceType === type);
  return ofType.map(({ PhysicalResourceId }) => PhysicalResourceId).sort();
}

beforeAll(async () => {
  moto = await startMoto();
  cloudFormation = new CloudFormationClient(moto.clientConfig);
  fresh = synthesize(PLAIN);
  await cdk(moto, dirname(fresh.templateFile), 'bootstrap', `aws://${MOTO_ACCOUNT}/${MOTO_REGION}`);
  await deploy(fresh);
});
afterAll(async () => {
  removeAssemblies();
  await moto.stop();
});

test('cdk deploy creates the stack, and --stack finds its queues', async () => {
  const types = ['AWS::SQS::Queue', 'AWS::Lambda::Function', MAPPING, 'AWS::IAM::ManagedPolicy'];
  expect(await Promise.all(types.map(async (type) => (await made('machineq', type)).length))).toEqual([5, 5, 4, 2]);
  const queues = new SqsQueues({
    client: moto.sqsClient(),
    ...(await outputsOfStack(cloudFormation, 'machineq/MachineQ')),
  });
  onTestFinished(() => queues.close());
  expect(await queues.depth('poll')).toMatchObject({ ready: 0 });
});

test("the first release's stack is updated with its queues, and then works under Lambda's runtime client", async () => {
  // With its mappings, moto would take each message and look for Docker to run the function in.
  const options = { without: MAPPING };
  const released = JSON.parse(
    readFileSync(new URL('../compatibility/released/template.json', import.meta.url), 'utf8'),
  );
  const { Code } = resourcesOf(fresh.template, 'AWS::Lambda::Function')[0].Properties;
  for (const { Properties } of resourcesOf(released, 'AWS::Lambda::Function')) Properties.Code = Code;
  await cloudFormation.send(new CreateStackCommand({ StackName: 'old', TemplateBody: forMoto(released, options) }));
  const before = await outputsOfStack(cloudFormation, 'old');
  const queues = new SqsQueues({ client: moto.sqsClient(), urls: before.urls });
  onTestFinished(() => queues.close());
  await queues.send([{ queue: 'dead-letter', body: 'from before' }]);

  const assembly = synthesize({ ...PLAIN, stackName: 'old', namespace: NS });
  await deploy(assembly, options);
  expect(await made('old', 'AWS::DynamoDB::Table')).toHaveLength(1);
  expect((await outputsOfStack(cloudFormation, 'old')).urls).toEqual(before.urls);
  const kept = await queues.receive('dead-letter', { max: 10, waitSeconds: 0, visibilitySeconds: 1 });
  expect(kept).toMatchObject([{ body: 'from before' }]);

  const { cluster, cloud, kubeconfig } = await simulate();
  await createSecret(moto, PLAIN.kubeconfigSecret, kubeconfig);
  const stack = await Deployment.create(moto, assembly, { runtimeClient: true, deployedAs: 'old' });
  onTestFinished(async ({ task }) => {
    await stack.stop();
    if (task.result?.state === 'fail') console.error(stack.failures, stack.logs.filter(({ _aws }) => !_aws).slice(-20));
  });
  stack.start();

  const machine = () => cluster.get<Cfn>('machines', NS, 'worker');
  cloud.setup.setQuotas({ cores: 0 });
  cluster.create(sampleMachine('worker'));
  await expect.poll(() => stack.invocations.map(({ handler }) => handler), PATIENTLY).toContain('index.retry');
  cloud.setup.setQuotas({ cores: -1 });
  await expect.poll(() => machine().status?.phase, PATIENTLY).toBe('Provisioned');
  cluster.delete('secrets', NS, 'openstack-cloud-credentials');
  cluster.delete('machines', NS, 'worker');
  await expect.poll(machine, PATIENTLY).toBeUndefined();

  expect(cloud.history()).toHaveLength(1);
  expect(cloud.inventory()).toMatchObject({ servers: [], ports: [] });
  expect(new Set(stack.invocations.map(({ handler }) => handler)).size).toBe(5);
  expect([...stack.failures, ...stack.denials, ...stack.logs.filter((line) => line.unparsed || line.frames)]).toEqual(
    [],
  );
  expect(stack.logs.some((line) => line._aws && 'TimeToProvisioned' in line)).toBe(true);
});
