import { readFileSync } from 'node:fs';
import { Duration, Lazy, Stack } from 'aws-cdk-lib';
import { SubnetType, Vpc } from 'aws-cdk-lib/aws-ec2';
import { AccountRootPrincipal, Role } from 'aws-cdk-lib/aws-iam';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { AwsSolutionsChecks } from 'cdk-nag';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Settings, Wiring } from '../../functions/lambda/settings.ts';
import { LOG_QUERIES } from '../../infra/log-queries.ts';
import { MachineQ } from '../../infra/machineq.ts';
import { createStack } from '../../infra/stack.ts';
import { WORK_QUEUES } from '../../shared/queue/queues.ts';
import { World } from '../support/world.ts';
import * as synth from './synth.ts';
import { type Cfn, ELABORATE, newApp, PLAIN, resolve, resourcesOf, statementsOf, synthesize } from './synth.ts';

const KEY = 'arn:aws:kms:eu-west-1:111111111111:key/0a1b';
const ENCRYPTED = { ...PLAIN, alarmTopicArn: 'arn:aws:sns:eu-west-1:111111111111:ops', alarmTopicKeyArn: KEY };

let plain: Cfn;
let elaborate: Cfn;

beforeAll(() => {
  synth.bundle();
  [plain, elaborate] = [PLAIN, ELABORATE].map((context) => synthesize(context).template);
});
afterAll(synth.removeAssemblies);

/** `MachineQPollQueue7988EC46.Arn` becomes `PollQueue`. */
const short = (name: string) => name.replace(/^MachineQ|[0-9A-F]{8}(\.Arn)?$/g, '');
const readable = (value: Cfn) => resolve(value, short);
const propertiesOf = (template: Cfn, type: string) => resourcesOf(template, type).map(({ Properties }) => Properties);
const functionOf = (template: Cfn, name: string) =>
  propertiesOf(template, 'AWS::Lambda::Function').find(({ Handler }) => Handler === `index.${name}`);

function grantsOf(template: Cfn, role: Cfn) {
  return readable(statementsOf(template, role['Fn::GetAtt'][0])).flatMap(({ Action, Resource }: Cfn) =>
    [Action].flat().map((action) => `${action} ${[Resource].flat().join(' ')}`),
  );
}

function environmentOf(template: Cfn) {
  const { Variables } = functionOf(template, 'create').Environment;
  const { MACHINEQ_SETTINGS, MACHINEQ_WIRING } = resolve(Variables, (name) =>
    name.startsWith('AWS::') ? name : short(name) === 'History' ? 'History' : `https://sqs.test/${short(name)}`,
  );
  return { ...Settings.parse(JSON.parse(MACHINEQ_SETTINGS)), ...Wiring.parse(JSON.parse(MACHINEQ_WIRING)) };
}

describe('the default stack', () => {
  test('every queue is encrypted and refuses plain HTTP', () => {
    const queues = resourcesOf(plain, 'AWS::SQS::Queue');
    expect(queues.map(({ Properties }) => Properties.SqsManagedSseEnabled)).toEqual(Array(5).fill(true));
    expect(propertiesOf(plain, 'AWS::SQS::QueuePolicy')).toMatchObject(
      queues.map(({ id }) => ({
        Queues: [{ Ref: id }],
        PolicyDocument: { Statement: [{ Effect: 'Deny', Condition: { Bool: { 'aws:SecureTransport': 'false' } } }] },
      })),
    );
  });

  test('dead letters last 14 days, and outlive the stack', () => {
    expect(resourcesOf(plain, 'AWS::SQS::Queue').find(({ id }) => short(id) === 'DeadLetterQueue')).toMatchObject({
      DeletionPolicy: 'RetainExceptOnCreate',
      Properties: { MessageRetentionPeriod: 14 * 24 * 3600 },
    });
  });

  test.each(WORK_QUEUES)('%s takes its own queue in capped, partial batches, and may do no more', (name) => {
    const step = functionOf(plain, name);
    const own = name[0]!.toUpperCase() + name.slice(1);
    const mapping = propertiesOf(plain, 'AWS::Lambda::EventSourceMapping').find(
      ({ FunctionName }) => readable(FunctionName) === `${own}Function`,
    );
    expect(step).toMatchObject({ Runtime: 'nodejs24.x', Architectures: ['arm64'], RecursiveLoop: 'Allow' });
    expect(readable(mapping)).toMatchObject({
      EventSourceArn: `${own}Queue`,
      FunctionResponseTypes: ['ReportBatchItemFailures'],
      ScalingConfig: { MaximumConcurrency: 4 },
    });
    const queue = readable(plain.Resources[mapping.EventSourceArn['Fn::GetAtt'][0]].Properties);
    expect(queue.VisibilityTimeout).toBeGreaterThanOrEqual(6 * step.Timeout);
    expect(queue.RedrivePolicy).toEqual({ deadLetterTargetArn: 'DeadLetterQueue', maxReceiveCount: 5 });

    const secret = 'arn:AWS::Partition:secretsmanager:AWS::Region:AWS::AccountId:secret:machineq/prod-config-??????';
    expect(grantsOf(plain, step.Role)).toEqual([
      `logs:CreateLogStream ${own}Logs`,
      `logs:PutLogEvents ${own}Logs`,
      `secretsmanager:GetSecretValue ${secret}`,
      `secretsmanager:DescribeSecret ${secret}`,
      'sqs:SendMessage CreateQueue PollQueue DeleteQueue RetryQueue DeadLetterQueue',
      `sqs:ReceiveMessage ${own}Queue`,
      `sqs:DeleteMessage ${own}Queue`,
      `sqs:GetQueueAttributes ${own}Queue`,
      'dynamodb:BatchWriteItem History',
      ...(name === 'poll' ? ['sns:Publish Alarms'] : []),
    ]);
  });

  test('a run of the forwarder outlasts the latest start of the next, and ends before its timeout', () => {
    const [{ ScheduleExpression, Targets }] = propertiesOf(plain, 'AWS::Events::Rule');
    const minutes = Number(/^rate\((\d+) minutes\)$/.exec(ScheduleExpression)?.[1]);
    const { seconds } = JSON.parse(Targets[0].Input);
    const { Timeout, Role } = functionOf(plain, 'forward');
    expect(seconds).toBeGreaterThan((minutes + 1) * 60);
    expect(seconds).toBeLessThan(Timeout);
    expect(grantsOf(plain, Role).filter((grant: string) => grant.startsWith('sqs:'))).toEqual([
      'sqs:SendMessage CreateQueue PollQueue DeleteQueue',
    ]);
  });

  const alarm = (name: string) =>
    readable(resourcesOf(plain, 'AWS::CloudWatch::Alarm').find(({ id }) => short(id) === `${name}Alarm`).Properties);
  const inputsOf = (name: string) =>
    alarm(name).Metrics.flatMap(({ MetricStat }: Cfn) => MetricStat?.Metric.MetricName ?? []);

  test('the alarm on dead letters follows open problems, and missing data is no all-clear', () => {
    expect(alarm('DeadLetters')).toMatchObject({
      MetricName: 'OpenProblems',
      Dimensions: [{ Value: environmentOf(plain).service }],
      Statistic: 'Maximum',
      Threshold: 0,
      TreatMissingData: 'breaching',
      OKActions: ['Alarms'],
    });
  });

  test('ten minutes without a heartbeat are ten zeros, which leaves CloudWatch nothing to look back for', () => {
    const Metric = { MetricName: 'Heartbeats', Dimensions: [{ Value: environmentOf(plain).service }] };
    expect(alarm('ForwarderSilent')).toMatchObject({
      Metrics: [{ Expression: 'FILL(beats, 0)' }, { MetricStat: { Metric, Period: 60 } }],
      EvaluationPeriods: 10,
      TreatMissingData: 'breaching',
    });
  });

  test('stray letters and failures raise alarms that clear with time, unannounced', () => {
    expect(inputsOf('StrayLetters')).toEqual(['PoisonLetters', 'OpenProblems', 'ApproximateNumberOfMessagesVisible']);
    expect(inputsOf('FailedDeliveries')).toEqual(['DeliveriesFailed', ...Array(4).fill('Errors')]);
    for (const name of ['StrayLetters', 'FailedDeliveries', 'FailedNotifications']) {
      expect(alarm(name)).toMatchObject({
        EvaluationPeriods: 4,
        DatapointsToAlarm: 1,
        TreatMissingData: 'notBreaching',
      });
      expect(alarm(name)).not.toHaveProperty('OKActions');
    }
  });

  test('six alarms go to a topic that CloudWatch may publish to', () => {
    const alarms = readable(propertiesOf(plain, 'AWS::CloudWatch::Alarm'));
    expect(alarms.map(({ AlarmActions }: Cfn) => AlarmActions)).toEqual(Array(6).fill(['Alarms']));
    expect(alarm('OldMessages')).toMatchObject({
      Threshold: 1200,
      Metrics: [{}, ...Array(4).fill({ MetricStat: { Stat: 'Maximum' } })],
    });
    expect(propertiesOf(plain, 'AWS::SNS::TopicPolicy')[0].PolicyDocument.Statement).toContainEqual(
      expect.objectContaining({ Effect: 'Allow', Principal: { Service: 'cloudwatch.amazonaws.com' } }),
    );
  });

  test('the history is a table that is paid for by use, and forgets after 30 days', () => {
    expect(propertiesOf(plain, 'AWS::DynamoDB::Table')).toMatchObject([
      { BillingMode: 'PAY_PER_REQUEST', TimeToLiveSpecification: { AttributeName: 'expiresAt', Enabled: true } },
    ]);
    expect(environmentOf(plain).history).toEqual({ name: 'History', days: 30 });
    expect(readable(plain.Outputs)).toMatchObject({
      MachineQHistoryTableName: { Value: 'History' },
      MachineQHistoryDays: { Value: '30' },
    });
  });

  test('credentials Secrets are protected wherever the role allows it', () => {
    expect(environmentOf(plain).policy.protectSecrets).toBe('if-allowed');
  });

  test("an update from the first release's template changes no queue, so none is replaced", () => {
    const released = JSON.parse(
      readFileSync(new URL('../compatibility/released/template.json', import.meta.url), 'utf8'),
    );
    const queuesOf = (template: Cfn) => resourcesOf(template, 'AWS::SQS::Queue');
    expect(queuesOf(released)).toHaveLength(5);
    expect(queuesOf(plain)).toEqual(queuesOf(released));
  });

  test('two managed policies let a person look, or look and act', () => {
    const policy = (output: string) => {
      const { PolicyDocument } = plain.Resources[plain.Outputs[output].Value.Ref].Properties;
      return readable(PolicyDocument.Statement).map(({ Action, Resource }: Cfn) => [Action, Resource].flat().join(' '));
    };
    const all = 'CreateQueue PollQueue DeleteQueue RetryQueue DeadLetterQueue';
    expect(policy('MachineQViewerPolicyArn')).toEqual([
      'cloudformation:DescribeStacks AWS::StackId',
      `sqs:GetQueueAttributes ${all}`,
      'sqs:ReceiveMessage sqs:ChangeMessageVisibility DeadLetterQueue',
      'dynamodb:Query History/index/byKind History/index/byNamespace History/index/bySubject',
    ]);
    expect(policy('MachineQOperatorPolicyArn')).toEqual([
      ...policy('MachineQViewerPolicyArn'),
      `sqs:SendMessage ${all}`,
      'sqs:DeleteMessage DeadLetterQueue',
      'dynamodb:BatchWriteItem History',
    ]);
  });

  test("the dashboard asks every function's log for fields that name a Machine and its cause", async () => {
    const { widgets } = JSON.parse(readable(propertiesOf(plain, 'AWS::CloudWatch::Dashboard')[0].DashboardBody));
    const queries = widgets.filter(({ type }: Cfn) => type === 'log').map(({ properties }: Cfn) => properties.query);
    expect(queries).toHaveLength(LOG_QUERIES.length);
    for (const query of queries) expect(query.match(/SOURCE '\w+Logs'/g)).toHaveLength(5);

    const world = new World();
    world.cloud.setup.setQuotas({ cores: 0 });
    world.apply('full');
    world.apply('typo', { flavor: 'nope' });
    await world.runFor({ minutes: 10 });
    const having = (field: string) => world.logs.filter((line) => line.level === 'warn' && field in line);
    expect(new Set(having('machine').map(({ machine, code }) => `${machine.split('/')[1]} ${code}`))).toEqual(
      new Set(['full QuotaExceeded', 'typo InvalidConfiguration']),
    );
    for (const [, field] of queries.join().matchAll(/ispresent\((\w+)\)/g))
      expect(having(field), field).not.toEqual([]);
  });

  test('a secret given by name is read by name', () => {
    expect(environmentOf(plain)).toMatchObject({ namespace: 'machines', cluster: { id: 'machineq/prod-config' } });
  });
});

describe('EKS, a VPC and a forwarder in the cluster', () => {
  test('the settings reach the functions', () => {
    expect(environmentOf(elaborate)).not.toHaveProperty('namespace');
    expect(environmentOf(elaborate)).toMatchObject({
      logLevel: 'debug',
      policy: {
        stuckAfterMs: 300_000,
        bootGraceMs: 90_000,
        buildDeadlineMs: 0,
        pciAliases: { a100: 'nvidia.com/gpu', mi210: 'amd.com/gpu' },
        joinDeadlineMs: 3_600_000,
        allowedSecretNamespaces: ['shared', 'vault'],
        drainDeadlineMs: 1_200_000,
        maxCloudCalls: 6,
        selector: 'pool in (a,b)',
        takeOver: true,
        linkNodes: true,
        protectSecrets: false,
        repair: true,
      },
      cluster: { kind: 'eks', name: 'prod', stsHost: 'sts.AWS::Region.AWS::URLSuffix' },
    });
    expect(functionOf(elaborate, 'poll')).toMatchObject({
      MemorySize: 512,
      VpcConfig: { SubnetIds: ['subnet-0a1b2c3d', 'subnet-4e5f6a7b'] },
    });
    expect(propertiesOf(elaborate, 'AWS::SNS::Subscription')).toMatchObject([{ Endpoint: 'oncall@example.com' }]);
  });

  test("only the poll function may read the webhook's URL, and the environment only names its secret", () => {
    expect(environmentOf(elaborate).notify).toMatchObject({
      urlSecret: { id: 'machineq/webhook' },
      uiUrl: 'https://machineq.example.com',
    });
    const reads = (name: string) => String(grantsOf(elaborate, functionOf(elaborate, name).Role)).includes('webhook');
    expect(WORK_QUEUES.filter(reads)).toEqual(['poll']);
  });

  test('each role joins the Kubernetes group', () => {
    expect(readable(propertiesOf(elaborate, 'AWS::EKS::AccessEntry'))).toEqual(
      ['Create', 'Poll', 'Delete', 'Retry'].map((name) => ({
        ClusterName: 'prod',
        KubernetesGroups: ['machineq'],
        PrincipalArn: `${name}Role`,
      })),
    );
  });

  test('nothing is scheduled, and one ServiceAccount may send wake-ups', () => {
    expect([functionOf(elaborate, 'forward'), ...resourcesOf(elaborate, 'AWS::Events::Rule')]).toEqual([undefined]);
    const role = elaborate.Outputs.MachineQForwarderRoleArn.Value;
    expect(readable(elaborate.Resources[role['Fn::GetAtt'][0]].Properties.AssumeRolePolicyDocument.Statement)).toEqual([
      {
        Effect: 'Allow',
        Action: 'sts:AssumeRoleWithWebIdentity',
        Principal: { Federated: 'arn:AWS::Partition:iam::AWS::AccountId:oidc-provider/issuer.test/id/AB12' },
        Condition: {
          StringEquals: {
            'issuer.test/id/AB12:aud': 'sts.amazonaws.com',
            'issuer.test/id/AB12:sub': 'system:serviceaccount:machineq-system:machineq',
          },
        },
      },
    ]);
    expect(grantsOf(elaborate, role)).toEqual([
      'sqs:SendMessage CreateQueue PollQueue DeleteQueue',
      'cloudformation:DescribeStacks AWS::StackId',
      // With takeOver, to say that the stock controller's Lease was lost.
      'sqs:SendMessage DeadLetterQueue',
      'dynamodb:BatchWriteItem History',
    ]);
  });
});

function construct(id: string, props: object, stack = new Stack(newApp(), 'ops')) {
  const kubeconfigSecret = Secret.fromSecretNameV2(stack, `${id}Secret`, 'kubeconfig');
  return new MachineQ(stack, id, { kubeconfigSecret, namespace: 'machines', ...props });
}

test('two controllers share a stack, and nothing has a name that another stack could want', () => {
  const app = newApp();
  const stack = new Stack(app, 'ops');
  for (const id of ['east', 'west-2']) construct(id, {}, stack);
  const { template } = app.synth().getStackByName('ops');
  expect(Object.keys(template.Outputs).filter((key) => key.endsWith('QueueUrl'))).toEqual(
    ['East', 'West2'].flatMap((prefix) =>
      ['Create', 'Poll', 'Delete', 'Retry', 'DeadLetter'].map((queue) => `${prefix}${queue}QueueUrl`),
    ),
  );
  expect(JSON.stringify(template)).not.toMatch(/"(Queue|Function|Role|Topic|Alarm|Dashboard|LogGroup)Name":"|"Export"/);
  const open = propertiesOf(template, 'AWS::CloudWatch::Alarm').filter((alarm) => alarm.MetricName === 'OpenProblems');
  expect(open.map(({ Dimensions }) => Dimensions[0].Value)).toEqual(['ops/east', 'ops/west-2']);
});

test('an operator may query the history and add to it, and with historyDays 0 there is none', () => {
  const [kept, none] = [7, 0].map((historyDays) => {
    const app = newApp();
    const stack = new Stack(app, 'ops');
    construct('MachineQ', { historyDays }, stack).grantHistory(
      new Role(stack, 'Operator', { assumedBy: new AccountRootPrincipal() }),
    );
    return app.synth().getStackByName('ops').template;
  });
  const { id } = resourcesOf(kept, 'AWS::IAM::Role').find(({ id }) => id.startsWith('Operator'));
  expect(grantsOf(kept, { 'Fn::GetAtt': [id] })).toEqual([
    'dynamodb:Query History/index/byKind History/index/byNamespace History/index/bySubject',
    'dynamodb:BatchWriteItem History',
  ]);
  expect(environmentOf(kept).history).toMatchObject({ days: 7 });
  expect(JSON.stringify(none)).not.toMatch(/dynamodb|HistoryTableName/i);
  expect(environmentOf(none).history).toBeUndefined();
});

test('grantOperate and grantView give a role what the managed policies hold', () => {
  const app = newApp();
  const stack = new Stack(app, 'ops');
  const machineQ = construct('MachineQ', {}, stack);
  const role = (id: string) => new Role(stack, id, { assumedBy: new AccountRootPrincipal() });
  machineQ.grantOperate(role('Operator'));
  machineQ.grantView(role('Viewer'));
  const { template } = app.synth().getStackByName('ops');
  for (const name of ['Operator', 'Viewer']) {
    const { id } = resourcesOf(template, 'AWS::IAM::Role').find(({ id }) => id.startsWith(name));
    const { PolicyDocument } = template.Resources[template.Outputs[`MachineQ${name}PolicyArn`].Value.Ref].Properties;
    expect(statementsOf(template, id)).toEqual(PolicyDocument.Statement);
  }
});

test('cdk-nag finds nothing in either stack, but does find a careless queue', () => {
  const findings = (context: Cfn, addition: (stack: Stack) => unknown = () => {}) => {
    const app = newApp(context);
    addition(createStack(app));
    return new AwsSolutionsChecks(app).validateScope(app).violations.map(({ ruleName }) => ruleName);
  };
  expect([...findings(PLAIN), ...findings(ELABORATE), ...findings(ENCRYPTED)]).toEqual([]);
  expect(findings(PLAIN, (stack) => new Queue(stack, 'Careless'))).toContain('AwsSolutions-SQS4');
});

test("the poll function may use the key of a user's encrypted topic", () => {
  const { template } = synthesize(ENCRYPTED);
  expect(environmentOf(template).notify).toEqual({ topicArn: ENCRYPTED.alarmTopicArn });
  expect(grantsOf(template, functionOf(template, 'poll').Role).filter((one: string) => /^(sns|kms)/.test(one))).toEqual(
    [`sns:Publish ${ENCRYPTED.alarmTopicArn}`, `kms:Decrypt ${KEY}`, `kms:GenerateDataKey* ${KEY}`],
  );
});

test('the choice of API reaches the functions', () => {
  expect(environmentOf(synth.synthesize({ ...PLAIN, api: 'cluster-api' }).template)).toMatchObject({
    api: 'cluster-api',
  });
});

describe('bad input', () => {
  const eks = { clusterName: 'prod', endpoint: 'https://cluster.test', certificateAuthority: synth.CERTIFICATE };

  test.each([
    [{ kubeconfigSecret: undefined }, 'give exactly one of kubeconfigSecret and eks'],
    [{ eks }, 'give exactly one of kubeconfigSecret and eks'],
    [{ kubeconfigSecret: 'name' }, 'kubeconfigSecret must be an ISecret'],
    [{ eks: { ...eks, endpoint: 'http://cluster.test' } }, 'eks.endpoint must be an https:// URL'],
    [{ eks: { ...eks, certificateAuthority: 'ca.pem' } }, 'eks.certificateAuthority must be a PEM certificate'],
    [{ eks: { ...eks, group: 'system:masters' } }, 'eks.group must be'],
    [{ namespace: undefined }, 'give exactly one of namespace and allNamespaces'],
    [{ namespace: 'Machines' }, 'namespace must be a namespace'],
    [{ allowedSecretNamespaces: ['ok', '*'] }, 'allowedSecretNamespaces[1] must be a namespace'],
    [{ allowedSecretNamespaces: Array(60).fill('n'.repeat(60)) }, "must fit in Lambda's 4 KB"],
    [{ stuckAfter: 8 }, 'stuckAfter must be a Duration'],
    [{ bootGrace: Duration.seconds(3) }, 'bootGrace must be a fixed duration of at least 10s'],
    [{ buildDeadline: 0 }, 'buildDeadline must be a Duration'],
    [{ pciAliases: { a100: 'gpu' } }, "pciAliases.a100 is invalid: a resource is a vendor's domain and a name"],
    [{ pciAliases: ['a100=nvidia.com/gpu'] }, 'pciAliases must be a map'],
    [{ logLevel: 'trace' }, 'logLevel must be one of debug, info, warn, error'],
    [{ maxConcurrency: 1, memorySize: 128 }, /maxConcurrency must be .* from 2 to 1000\n.*memorySize must be/],
    [{ historyDays: 1.5 }, 'historyDays must be a whole number from 0 to 3650'],
    [{ logRetention: 8 }, 'logRetention must be a number of days'],
    [{ alarmEmail: 'oncall' }, 'alarmEmail must be an email address'],
    [{ uiUrl: 'https://machineq.example.com/?token=abc' }, 'uiUrl must be an http or https address'],
    [{ notifyUrlSecret: 'https://chat.test/hook' }, 'notifyUrlSecret must be an ISecret'],
    [{ vpcSubnets: {} }, 'vpcSubnets needs vpc'],
    [{ inClusterForwarder: { issuerUrl: Lazy.string({ produce: () => '' }) } }, 'issuerUrl must be known at synthesis'],
    [{ api: 'capo' }, 'api must be one of openshift, cluster-api, machineq'],
    [{ api: 'machineq', linkNodes: true }, 'linkNodes has no effect with api machineq'],
    [{ takeOver: 'yes' }, 'takeOver must be true or false'],
    [{ stuckAftr: Duration.minutes(1) }, 'has no property "stuckAftr". Did you mean "stuckAfter"?'],
  ])('property case %# says: $1', (props, message) => {
    expect(() => construct('MachineQ', props)).toThrow(message);
  });

  test('public subnets are refused', () => {
    const stack = new Stack(newApp(), 'ops');
    const props = { vpc: new Vpc(stack, 'Vpc'), vpcSubnets: { subnetType: SubnetType.PUBLIC } };
    expect(() => construct('MachineQ', props, stack)).toThrow('vpcSubnets must be private');
  });

  test.each([
    [{ namespce: 'a' }, 'There is no setting "namespce". Did you mean "namespace"?'],
    [{ stuckAfter: '8' }, 'stuckAfter: give a duration with its unit'],
    [{ memorySize: 'big' }, 'memorySize: give a number'],
    [{ stackName: 'my_stack' }, 'stackName: give a letter'],
    [{ vpcId: 'vpc-01' }, 'give both vpcId and subnetIds'],
    [{ vpcId: 'vpc-01', subnetIds: 'subnet-01,private' }, 'subnetIds[1]: give an id such as subnet-'],
    [{ kubeconfigSecret: 'arn:aws:secretsmanager:us-east-1:123456789012:secret:a' }, 'its complete ARN'],
    [
      { notifyUrlSecret: 'https://chat.test/hook' },
      /^Invalid setting notifyUrlSecret: give a secret's name or its complete ARN.$/,
    ],
    [{ alarmTopicKeyArn: KEY }, 'alarmTopicKeyArn needs alarmTopicArn'],
    [{ eksClusterName: 'prod' }, 'eks.endpoint must be'],
  ])('the setting %j is refused', (context, message) => {
    expect(() => createStack(newApp({ ...PLAIN, ...context }))).toThrow(message);
  });
});
