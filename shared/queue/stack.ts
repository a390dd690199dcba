import { type CloudFormationClient, DescribeStacksCommand, type Output } from '@aws-sdk/client-cloudformation';
import { UserError } from '../platform/user-error.ts';
import { quoted } from '../text/plain.ts';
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

/** `choice` is a stack's name or ARN. After a slash may come the path of one construct in it. */
export async function outputsOfStack(client: CloudFormationClient, choice: string): Promise<StackOutputs> {
  const parts = choice.split('/');
  const stack = parts.splice(0, choice.startsWith('arn:') ? 3 : 1).join('/');
  const where = `${stack} in ${await client.config.region()}`;
  const command = new DescribeStacksCommand({ StackName: stack });
  const { Stacks } = await withDeadline(AWS_DEADLINE_MS, (call) => client.send(command, call)).catch((error: Error) => {
    if (!error.message.includes('does not exist')) throw awsError(`read the stack ${where}`, error);
    throw new UserError(`There is no stack ${where}. Check the name, AWS_REGION and the account.`);
  });
  const { Outputs = [], StackStatus = 'no status' } = Stacks?.[0] ?? {};
  return queuesIn(Outputs, `The stack ${stack} (${StackStatus})`, stack, parts.join('/'));
}

/** An output's key keeps only the letters and digits of its construct's path, and changes their case. */
const bare = (path: string): string => path.replace(/[^a-z0-9]/gi, '').toLowerCase();

function queuesIn(outputs: readonly Output[], subject: string, stack: string, construct: string): StackOutputs {
  const sets = new Map<string, Partial<QueueUrls>>();
  for (const { OutputKey: key = '', OutputValue: url } of outputs) {
    const queue = QUEUE_NAMES.find((name) => key.endsWith(OUTPUT_ENDINGS[name]));
    if (!queue) continue;
    const prefix = key.slice(0, -OUTPUT_ENDINGS[queue].length);
    sets.set(prefix, { ...sets.get(prefix), [queue]: url });
  }
  const missingFrom = (urls: Partial<QueueUrls>): QueueName[] => QUEUE_NAMES.filter((queue) => !urls[queue]);
  const isFull = ([, urls]: [string, Partial<QueueUrls>]): boolean => missingFrom(urls).length === 0;
  const flags = [...sets].filter(isFull).map(([prefix]) => `--stack ${stack}${prefix && `/${prefix}`}`);
  const ranked = [...sets]
    .filter(([prefix]) => !construct || bare(prefix) === bare(construct))
    .sort(([, a], [, b]) => missingFrom(a).length - missingFrom(b).length);
  if (ranked.length === 0 && flags.length > 0)
    throw new UserError(`${subject} has no construct ${quoted(construct)}. Pass ${flags.join(' or ')}.`);
  const complete = ranked.filter(isFull);
  if (complete.length > 1) {
    const keys = complete.map(([prefix]) => prefix + OUTPUT_ENDINGS.create).join(', ');
    throw new UserError(`${subject} has ${complete.length} sets of queues (${keys}). Pass ${flags.join(' or ')}.`);
  }
  const [prefix, urls] = ranked[0] ?? ['', {}];
  const beside = (ending: string): string | undefined =>
    outputs.find(({ OutputKey }) => OutputKey === prefix + ending)?.OutputValue;
  if (complete.length === 1) return { urls: urls as QueueUrls, beside };
  const missing = missingFrom(urls).map((queue) => prefix + OUTPUT_ENDINGS[queue]);
  throw new UserError(`${subject} has no full set of machineq's queues: its outputs lack ${missing.join(', ')}.`);
}
