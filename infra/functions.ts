import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { Duration, RemovalPolicy, Validations } from 'aws-cdk-lib';
import { SecurityGroup } from 'aws-cdk-lib/aws-ec2';
import { Grant, type IGrantable, Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import * as lambda from 'aws-cdk-lib/aws-lambda';
import { LogGroup, RetentionDays } from 'aws-cdk-lib/aws-logs';
import { Construct } from 'constructs';
import type { FunctionName } from '../functions/lambda/settings.ts';
import { UserError } from '../shared/platform/user-error.ts';
import { MAX_BATCH, QUEUE_NAMES, type QueueName, type WorkQueue } from '../shared/queue/queues.ts';
import { BUNDLE_FILE } from './bundle-path.ts';
import { propsError } from './check-props.ts';
import { grantClusterAccess } from './cluster-access.ts';
import type { MachineQProps } from './props.ts';
import { pascalCase, type StackQueues } from './queues.ts';
import { DEFAULT_MAX_CONCURRENCY, DEFAULT_MEMORY_MB, handlerOf } from './settings.ts';
import { STEP_TIMEOUT_SECONDS } from './timing.ts';

const NETWORK_INTERFACE_ACTIONS = [
  'ec2:CreateNetworkInterface',
  'ec2:DescribeNetworkInterfaces',
  'ec2:DescribeSubnets',
  'ec2:DeleteNetworkInterface',
  'ec2:AssignPrivateIpAddresses',
  'ec2:UnassignPrivateIpAddresses',
];

export function grantSend(grantee: IGrantable, queues: StackQueues, names: readonly QueueName[]): void {
  const resourceArns = names.map((name) => queues[name].queueArn);
  Grant.addToPrincipal({ grantee, actions: ['sqs:SendMessage'], resourceArns });
}

/** Makes functions that share code, settings and a network, each with its own role and log group. */
export class Functions {
  private readonly scope: Construct;
  private readonly props: MachineQProps;
  private readonly queues: StackQueues;
  private readonly common: Omit<lambda.FunctionProps, 'handler'>;

  constructor(scope: Construct, props: MachineQProps, queues: StackQueues, environment: Record<string, string>) {
    if (!existsSync(BUNDLE_FILE)) throw new UserError(`${BUNDLE_FILE} is missing. Run "npm run build" first.`);
    this.scope = scope;
    this.props = props;
    this.queues = queues;
    this.common = {
      code: lambda.Code.fromAsset(dirname(BUNDLE_FILE)),
      runtime: lambda.Runtime.NODEJS_24_X,
      architecture: lambda.Architecture.ARM_64,
      memorySize: props.memorySize ?? DEFAULT_MEMORY_MB,
      environment,
      ...placement(scope, props),
    };
  }

  step(name: WorkQueue): lambda.Function {
    const step = this.add(name, {
      timeout: Duration.seconds(STEP_TIMEOUT_SECONDS),
      // Steps queue their own successors, which Lambda would cut off after 16. The lifecycle bounds loops itself.
      recursiveLoop: lambda.RecursiveLoop.ALLOW,
    });
    grantSend(step, this.queues, QUEUE_NAMES);
    const { queueArn } = this.queues[name];
    const actions = ['sqs:ReceiveMessage', 'sqs:DeleteMessage', 'sqs:GetQueueAttributes'];
    Grant.addToPrincipal({ grantee: step, actions, resourceArns: [queueArn] });
    // The cap is on the mapping: reserved concurrency would throttle messages towards the dead-letter queue.
    step.addEventSourceMapping('Source', {
      eventSourceArn: queueArn,
      batchSize: MAX_BATCH,
      reportBatchItemFailures: true,
      maxConcurrency: this.props.maxConcurrency ?? DEFAULT_MAX_CONCURRENCY,
    });
    return step;
  }

  add(name: FunctionName, options: lambda.FunctionOptions): lambda.Function {
    const scope = new Construct(this.scope, pascalCase(name));
    const role = new Role(scope, 'Role', { assumedBy: new ServicePrincipal('lambda.amazonaws.com') });
    const logGroup = new LogGroup(scope, 'Logs', {
      retention: this.props.logRetention ?? RetentionDays.ONE_MONTH,
      removalPolicy: RemovalPolicy.DESTROY,
    });
    logGroup.grantWrite(role);
    grantClusterAccess(role, this.props);
    if (this.props.vpc) {
      Grant.addToPrincipal({ grantee: role, actions: NETWORK_INTERFACE_ACTIONS, resourceArns: ['*'] });
      Validations.of(role).acknowledge({
        id: 'AwsSolutions-IAM5[Resource::*]',
        reason: 'Lambda attaches a function to a VPC only if its role may manage network interfaces on every resource.',
      });
    }
    const created = new lambda.Function(scope, 'Function', {
      ...this.common,
      ...options,
      handler: handlerOf(name),
      description: `machineq's ${name} function`,
      role,
      logGroup,
    });
    Validations.of(created).acknowledge({
      id: 'AwsSolutions-L1',
      reason: 'The runtime is pinned to the long-term release of Node.js that the handlers are tested on.',
    });
    return created;
  }
}

function placement(scope: Construct, { vpc, vpcSubnets, securityGroups }: MachineQProps): lambda.FunctionOptions {
  if (!vpc) return {};
  if (vpc.selectSubnets(vpcSubnets).hasPublic) {
    throw propsError(scope.node.path, ['vpcSubnets must be private: a function in a public subnet has no way out']);
  }
  return { vpc, vpcSubnets, securityGroups: securityGroups?.slice() ?? [new SecurityGroup(scope, 'Network', { vpc })] };
}
