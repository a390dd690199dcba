import { Duration, Stack } from 'aws-cdk-lib';
import { Rule, RuleTargetInput, Schedule } from 'aws-cdk-lib/aws-events';
import { LambdaFunction } from 'aws-cdk-lib/aws-events-targets';
import { Grant, type IGrantable, Role, WebIdentityPrincipal } from 'aws-cdk-lib/aws-iam';
import type * as lambda from 'aws-cdk-lib/aws-lambda';
import type { Construct } from 'constructs';
import { type Functions, grantSend } from './functions.ts';
import type { InClusterForwarderProps } from './props.ts';
import type { StackQueues } from './queues.ts';
import { FORWARD_EVERY_SECONDS, FORWARD_FOR_SECONDS, FORWARD_TIMEOUT_SECONDS } from './timing.ts';

const FORWARDED_QUEUES = ['create', 'poll', 'delete'] as const;

/** A forwarder that holds the stock controller's Lease must be able to say that it has lost it. */
export function grantLeaseAlarm(forwarder: IGrantable, queues: StackQueues): void {
  grantSend(forwarder, queues, ['dead-letter']);
}

/** Each run lists, and then watches until the next one has started. */
export function scheduledForwarder(scope: Construct, functions: Functions, queues: StackQueues): lambda.Function {
  const period = Duration.seconds(FORWARD_EVERY_SECONDS);
  const forward = functions.add('forward', {
    timeout: Duration.seconds(FORWARD_TIMEOUT_SECONDS),
    // A run that crashed gets one more try. One that is a whole period late has already been replaced.
    retryAttempts: 1,
    maxEventAge: period,
  });
  grantSend(forward, queues, FORWARDED_QUEUES);
  const event = RuleTargetInput.fromObject({ seconds: FORWARD_FOR_SECONDS });
  new Rule(scope, 'Schedule', {
    schedule: Schedule.rate(period),
    targets: [new LambdaFunction(forward, { event, maxEventAge: period })],
  });
  return forward;
}

/** For exactly one ServiceAccount of one cluster. */
export function webIdentityRole(
  scope: Construct,
  { issuerUrl, serviceAccountNamespace, serviceAccountName = 'machineq' }: InClusterForwarderProps,
  queues: StackQueues,
  namespace = 'machineq',
): Role {
  const stack = Stack.of(scope);
  const issuer = issuerUrl.replace(/^https:\/\//, '');
  const provider = stack.formatArn({ service: 'iam', region: '', resource: 'oidc-provider', resourceName: issuer });
  const role = new Role(scope, 'ForwarderRole', {
    assumedBy: new WebIdentityPrincipal(provider, {
      StringEquals: {
        [`${issuer}:aud`]: 'sts.amazonaws.com',
        [`${issuer}:sub`]: `system:serviceaccount:${serviceAccountNamespace ?? namespace}:${serviceAccountName}`,
      },
    }),
  });
  grantSend(role, queues, FORWARDED_QUEUES);
  // `--stack` finds the queues in the outputs.
  Grant.addToPrincipal({ grantee: role, actions: ['cloudformation:DescribeStacks'], resourceArns: [stack.stackId] });
  return role;
}
