import { CloudFormationClient, DescribeStackResourcesCommand } from '@aws-sdk/client-cloudformation';
import { CreateTableCommand, DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { CreateTopicCommand, SNSClient } from '@aws-sdk/client-sns';
import * as sqs from '@aws-sdk/client-sqs';
import { systemClock, SECOND } from '../../../shared/platform/clock.ts';
import { systemRandom } from '../../../shared/platform/random.ts';
import { parseJson } from '../../../shared/text/json.ts';
import { type Assembly, type Cfn, resolve, resourcesOf, statementsOf } from '../../infra/synth.ts';
import { type Moto, MOTO_ACCOUNT, MOTO_REGION } from '../support/moto.ts';
import { type IamGate, startIamGate } from './iam-gate.ts';
import { ClientSandbox } from './client-sandbox.ts';
import { installRuntimeClient } from './runtime-client.ts';
import { Sandbox, type SandboxOptions } from './sandbox.ts';

export interface Invocation {
  handler: string;
  began: number;
  ended?: number;
}

/** A synthesized stack at work. It knows CloudFormation and Lambda, and nothing about machineq. */
export class Deployment {
  /** Each line that a function printed, parsed if it is JSON. */
  readonly logs: Cfn[] = [];
  readonly invocations: Invocation[] = [];
  /** Invocations that threw, died or reported a failed record, and mappings that could not poll. */
  readonly failures: string[] = [];
  gate!: IamGate;
  private readonly moto: Moto;
  private readonly assembly: Assembly;
  private readonly names = new Map([
    ['AWS::Partition', 'aws'],
    ['AWS::Region', MOTO_REGION],
    ['AWS::AccountId', MOTO_ACCOUNT],
    ['AWS::StackId', 'stack'],
  ]);
  private readonly sandboxes: (Sandbox | ClientSandbox)[] = [];
  private readonly idle = new Map<string, (Sandbox | ClientSandbox)[]>();
  private runtimeClient = false;
  private readonly stopping = new AbortController();

  private constructor(moto: Moto, assembly: Assembly) {
    this.moto = moto;
    this.assembly = assembly;
  }

  /**
   * Makes the queues, the topic and the table, unless a stack named `deployedAs` has them. Nothing runs until `start`
   * or `invoke`. Only without `runtimeClient` do the functions report their use of time and memory.
   */
  static async create(moto: Moto, assembly: Assembly, { runtimeClient = false, deployedAs = '' } = {}) {
    const deployment = new Deployment(moto, assembly);
    deployment.runtimeClient = runtimeClient;
    if (runtimeClient) await installRuntimeClient();
    await (deployedAs ? deployment.findResources(deployedAs) : deployment.createResources());
    for (const { id } of deployment.all('AWS::Logs::LogGroup'))
      deployment.names.set(`${id}.Arn`, `arn:aws:logs:::log-group:${id}`);
    deployment.gate = await startIamGate(moto, (role) => deployment.resolve(statementsOf(assembly.template, role)));
    return deployment;
  }

  /** `speedUp` divides the schedule's period and the seconds in its input alike. */
  start({ speedUp = 1 } = {}) {
    const run = (loop: Promise<void>) => void loop.catch((error) => this.fail(String(error)));
    for (const { Properties } of this.all('AWS::Lambda::EventSourceMapping')) run(this.map(Properties));
    for (const { Properties } of this.all('AWS::Events::Rule')) run(this.schedule(Properties, speedUp));
  }

  output(ending: string): string {
    const [, { Value }] = Object.entries<Cfn>(this.assembly.template.Outputs).find(([key]) => key.endsWith(ending))!;
    return this.resolve(Value);
  }

  get denials() {
    return this.gate.calls.filter(({ allowed }) => !allowed);
  }

  /** The id of the function with this handler. */
  functionId(handler: string): string {
    return this.all('AWS::Lambda::Function').find(({ Properties }) => Properties.Handler === handler).id;
  }

  coldStart(id: string) {
    const { Code, Environment, Handler, MemorySize, Timeout } = this.properties(id);
    const options: SandboxOptions = {
      dir: this.assembly.assetDir(Code.S3Key),
      env: {
        ...this.resolve(Environment.Variables),
        ...this.moto.env,
        AWS_ENDPOINT_URL: this.gate.endpoint,
        AWS_ACCESS_KEY_ID: this.roleOf(id),
        _HANDLER: Handler,
      },
      memoryMb: MemorySize,
      timeoutSeconds: Timeout,
      onLine: (line) => this.logs.push({ handler: Handler, ...(parseJson(line) ?? { unparsed: line }) }),
    };
    const sandbox = this.runtimeClient ? new ClientSandbox(options) : new Sandbox(options);
    this.sandboxes.push(sandbox);
    return sandbox;
  }

  /** Undefined if the invocation failed. */
  async invoke(id: string, event: unknown) {
    if (this.stopping.signal.aborted) return;
    const sandbox = this.idle.get(id)?.pop() ?? this.coldStart(id);
    const invocation: Invocation = { handler: this.properties(id).Handler, began: Date.now() };
    this.invocations.push(invocation);
    try {
      const answer = await sandbox.invoke(event);
      invocation.ended = Date.now();
      this.idle.set(id, [...(this.idle.get(id) ?? []), sandbox]);
      return answer;
    } catch (error) {
      this.fail(`${invocation.handler}: ${error}`);
    }
  }

  async stop() {
    this.stopping.abort();
    await Promise.all(this.sandboxes.map((sandbox) => sandbox.stop()));
    this.gate.close();
  }

  private async findResources(StackName: string) {
    const client = new CloudFormationClient(this.moto.clientConfig);
    const { StackResources = [] } = await client.send(new DescribeStackResourcesCommand({ StackName }));
    client.destroy();
    const where = `${MOTO_REGION}:${MOTO_ACCOUNT}`;
    for (const { LogicalResourceId: id, PhysicalResourceId: physical = '', ResourceType } of StackResources) {
      const name = physical.split('/').pop();
      this.names.set(id!, physical);
      if (ResourceType === 'AWS::DynamoDB::Table')
        this.names.set(`${id}.Arn`, `arn:aws:dynamodb:${where}:table/${name}`);
      if (ResourceType !== 'AWS::SQS::Queue') continue;
      this.names.set(id!, `${this.moto.endpoint}/${MOTO_ACCOUNT}/${name}`);
      this.names.set(`${id}.Arn`, `arn:aws:sqs:${where}:${name}`);
    }
  }

  private async createResources() {
    const client = this.moto.sqsClient();
    const suffix = systemRandom.hex(8);
    const queues = this.all('AWS::SQS::Queue');
    const redrives = ({ Properties }: Cfn) => Number('RedrivePolicy' in Properties);
    for (const { id, Properties } of queues.sort((a, b) => redrives(a) - redrives(b))) {
      const QueueName = `${id}-${suffix}`;
      const entries = Object.entries(this.resolve(Properties)).map(([name, value]) => [name, JSON.stringify(value)]);
      const created = await client.send(
        new sqs.CreateQueueCommand({ QueueName, Attributes: Object.fromEntries(entries) }),
      );
      this.names.set(id, created.QueueUrl!);
      this.names.set(`${id}.Arn`, `arn:aws:sqs:${MOTO_REGION}:${MOTO_ACCOUNT}:${QueueName}`);
    }
    client.destroy();
    const sns = new SNSClient(this.moto.clientConfig);
    for (const { id } of this.all('AWS::SNS::Topic'))
      this.names.set(id, (await sns.send(new CreateTopicCommand({ Name: `${id}-${suffix}` }))).TopicArn!);
    sns.destroy();
    const dynamo = new DynamoDBClient(this.moto.clientConfig);
    for (const { id, Properties } of this.all('AWS::DynamoDB::Table')) {
      const TableName = `${id}-${suffix}`;
      await dynamo.send(new CreateTableCommand({ ...Properties, TableName }));
      this.names.set(id, TableName);
      this.names.set(`${id}.Arn`, `arn:aws:dynamodb:${MOTO_REGION}:${MOTO_ACCOUNT}:table/${TableName}`);
    }
    dynamo.destroy();
  }

  /** Polls with the function's own role, as Lambda does. */
  private async map({ FunctionName, EventSourceArn, BatchSize, FunctionResponseTypes, ScalingConfig }: Cfn) {
    const id = FunctionName.Ref;
    const QueueUrl = this.resolve({ Ref: EventSourceArn['Fn::GetAtt'][0] });
    const credentials = { accessKeyId: this.roleOf(id), secretAccessKey: 'testing' };
    const { endpoint } = this.gate;
    const client = new sqs.SQSClient({
      ...this.moto.clientConfig,
      endpoint,
      credentials,
      useQueueUrlAsEndpoint: false,
    });
    const { signal } = this.stopping;
    signal.addEventListener('abort', () => client.destroy());

    const deliver = async (messages: sqs.Message[]) => {
      const Records = messages.map(({ MessageId, ReceiptHandle, Body }) => ({
        messageId: MessageId,
        receiptHandle: ReceiptHandle,
        body: Body,
        eventSource: 'aws:sqs',
        eventSourceARN: this.resolve(EventSourceArn),
      }));
      const answer = await this.invoke(id, { Records });
      if (!answer) return;
      const failed: Cfn[] = FunctionResponseTypes?.includes('ReportBatchItemFailures')
        ? answer.result.batchItemFailures
        : [];
      for (const { MessageId, ReceiptHandle, Body } of messages) {
        if (failed.some(({ itemIdentifier }) => itemIdentifier === MessageId)) this.fail(`${id} failed ${Body}`);
        else await client.send(new sqs.DeleteMessageCommand({ QueueUrl, ReceiptHandle }));
      }
    };

    await client.send(new sqs.GetQueueAttributesCommand({ QueueUrl, AttributeNames: ['All'] }));
    const running = new Set<Promise<void>>();
    while (!signal.aborted) {
      if (running.size >= ScalingConfig.MaximumConcurrency) await Promise.race(running);
      const receive = new sqs.ReceiveMessageCommand({ QueueUrl, MaxNumberOfMessages: BatchSize, WaitTimeSeconds: 2 });
      const { Messages = [] } = await client.send(receive, { abortSignal: signal });
      if (Messages.length === 0) continue;
      const work: Promise<void> = deliver(Messages)
        .catch((error) => this.fail(String(error)))
        .finally(() => running.delete(work));
      running.add(work);
    }
  }

  private async schedule({ ScheduleExpression, Targets: [{ Arn, Input }] }: Cfn, speedUp: number) {
    const minutes = Number(/^rate\((\d+) minutes?\)$/.exec(ScheduleExpression)![1]);
    const input = JSON.parse(Input);
    while (!this.stopping.signal.aborted) {
      void this.invoke(Arn['Fn::GetAtt'][0], { ...input, seconds: input.seconds / speedUp });
      await systemClock.sleep((minutes * 60 * SECOND) / speedUp, this.stopping.signal);
    }
  }

  private fail(what: string) {
    if (!this.stopping.signal.aborted) this.failures.push(what);
  }

  private all(type: string) {
    return resourcesOf(this.assembly.template, type);
  }

  private properties(id: string) {
    return this.assembly.template.Resources[id].Properties;
  }

  private roleOf(id: string): string {
    return this.properties(id).Role['Fn::GetAtt'][0];
  }

  private resolve(value: Cfn) {
    return resolve(value, (name) => {
      if (!this.names.has(name)) throw new Error(`${name} does not exist here`);
      return this.names.get(name)!;
    });
  }
}
