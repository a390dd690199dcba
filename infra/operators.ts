import type { Stack } from 'aws-cdk-lib';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import { Grant, type IGrantable } from 'aws-cdk-lib/aws-iam';
import { QUEUE_NAMES } from '../shared/queue/queues.ts';
import { grantSend } from './functions.ts';
import { grantHistoryRead, grantHistoryWrite } from './history.ts';
import type { StackQueues } from './queues.ts';

interface Stores {
  queues: StackQueues;
  historyTable?: ITable;
}

export function grantView(grantee: IGrantable, { stackId }: Stack, { queues, historyTable }: Stores): void {
  const allow = (actions: string[], resourceArns: string[]): Grant =>
    Grant.addToPrincipal({ grantee, actions, resourceArns });
  allow(['cloudformation:DescribeStacks'], [stackId]);
  allow(
    ['sqs:GetQueueAttributes'],
    QUEUE_NAMES.map((name) => queues[name].queueArn),
  );
  // SQS cannot peek: letters are read by receiving them and putting them back.
  allow(['sqs:ReceiveMessage', 'sqs:ChangeMessageVisibility'], [queues['dead-letter'].queueArn]);
  if (historyTable) grantHistoryRead(grantee, historyTable);
}

export function grantOperate(grantee: IGrantable, stack: Stack, stores: Stores): void {
  const { queues, historyTable } = stores;
  grantView(grantee, stack, stores);
  // A command that writes to a Machine also sends any letter that its record still owes.
  grantSend(grantee, queues, QUEUE_NAMES);
  Grant.addToPrincipal({ grantee, actions: ['sqs:DeleteMessage'], resourceArns: [queues['dead-letter'].queueArn] });
  if (historyTable) grantHistoryWrite(grantee, historyTable);
}
