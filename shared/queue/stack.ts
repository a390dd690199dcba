import { type CloudFormationClient, DescribeStacksCommand, type Output } from '@aws-sdk/client-cloudformation';
import { UserError } from '../platform/user-error.ts';
import { QUEUE_NAMES, type QueueName } from './queues.ts';
import { AWS_DEADLINE_MS, awsError, withDeadline } from '../errors/aws-call.ts';
import type { QueueUrls } from './sqs.ts';

/** How the keys of a stack's outputs end. Whatever comes before tells one set of queues from another. */
const OUTPUT_ENDINGS: Record<QueueName, string> = {
  create: 'CreateQueueUrl',
  poll: 'PollQueueUrl',
  delete: 'DeleteQueueUrl',
  retry: 'RetryQueueUrl',
  'dead-letter': 'DeadLetterQueueUrl',
};

export interface StackOutputs {
  urls: QueueUrls;
  /** The output with this ending, of the construct that has these queues. */
  beside: (ending: string) => string | undefined;
}

export async function outputsOfStack(client: CloudFormationClient, stack: string): Promise<StackOutputs> {
  const where = `${stack} in ${await client.config.region()}`;
  const command = new DescribeStacksCommand({ StackName: stack });
  const { Stacks } = await withDeadline(AWS_DEADLINE_MS, (call) => client.send(command, call)).catch((error: Error) => {
    if (!error.message.includes('does not exist')) throw awsError(`read the stack ${where}`, error);
    throw new UserError(`There is no stack ${where}. Check the name, AWS_REGION and the account.`);
  });
  const { Outputs = [], StackStatus = 'no status' } = Stacks?.[0] ?? {};
  return queuesIn(Outputs, `The stack ${stack} (${StackStatus})`);
}

function queuesIn(outputs: readonly Output[], stack: string): StackOutputs {
  const sets = new Map<string, Partial<QueueUrls>>();
  for (const { OutputKey: key = '', OutputValue: url } of outputs) {
    const queue = QUEUE_NAMES.find((name) => key.endsWith(OUTPUT_ENDINGS[name]));
    if (!queue) continue;
    const prefix = key.slice(0, -OUTPUT_ENDINGS[queue].length);
    sets.set(prefix, { ...sets.get(prefix), [queue]: url });
  }
  const missingFrom = (urls: Partial<QueueUrls>): QueueName[] => QUEUE_NAMES.filter((queue) => !urls[queue]);
  const ranked = [...sets].sort(([, a], [, b]) => missingFrom(a).length - missingFrom(b).length);
  const complete = ranked.filter(([, urls]) => missingFrom(urls).length === 0);
  if (complete.length > 1) {
    const keys = complete.map(([prefix]) => prefix + OUTPUT_ENDINGS.create).join(', ');
    throw new UserError(`${stack} has ${complete.length} sets of queues (${keys}). Choose one with --queue-url.`);
  }
  const [prefix, urls] = ranked[0] ?? ['', {}];
  const beside = (ending: string): string | undefined =>
    outputs.find(({ OutputKey }) => OutputKey === prefix + ending)?.OutputValue;
  if (complete.length === 1) return { urls: urls as QueueUrls, beside };
  const missing = missingFrom(urls).map((queue) => prefix + OUTPUT_ENDINGS[queue]);
  throw new UserError(`${stack} has no full set of machineq's queues: its outputs lack ${missing.join(', ')}.`);
}
