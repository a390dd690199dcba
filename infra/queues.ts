import { Duration, RemovalPolicy } from 'aws-cdk-lib';
import { Queue, QueueEncryption } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import { DEAD_LETTER_RETENTION_DAYS, MAX_RECEIVES, type QueueName, WORK_QUEUES } from '../shared/queue/queues.ts';
import { VISIBILITY_SECONDS } from './timing.ts';

export type StackQueues = Record<QueueName, Queue>;

/** `dead-letter` becomes `DeadLetter`. */
export function pascalCase(name: string): string {
  return name.replace(/(?:^|[^A-Za-z0-9]+)([A-Za-z0-9]?)/g, (_, first: string) => first.toUpperCase());
}

export function createQueues(scope: Construct): StackQueues {
  const guarded = { encryption: QueueEncryption.SQS_MANAGED, enforceSSL: true };
  const deadLetters = new Queue(scope, 'DeadLetterQueue', {
    ...guarded,
    retentionPeriod: Duration.days(DEAD_LETTER_RETENTION_DAYS),
    // Letters outlive the stack, but a first deployment that rolls back should leave nothing behind.
    removalPolicy: RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE,
  });
  const work = WORK_QUEUES.map((name) => [
    name,
    new Queue(scope, `${pascalCase(name)}Queue`, {
      ...guarded,
      visibilityTimeout: Duration.seconds(VISIBILITY_SECONDS),
      deadLetterQueue: { queue: deadLetters, maxReceiveCount: MAX_RECEIVES },
    }),
  ]);
  return { ...Object.fromEntries(work), 'dead-letter': deadLetters } as StackQueues;
}
