import { RemovalPolicy, Validations } from 'aws-cdk-lib';
import { AttributeType, BillingMode, type ITable, Table } from 'aws-cdk-lib/aws-dynamodb';
import { Grant, type IGrantable } from 'aws-cdk-lib/aws-iam';
import type { Construct } from 'constructs';
import { ATTRIBUTES, INDEXES } from '../shared/history/table.ts';

export function createHistoryTable(scope: Construct): Table {
  const text = (name: string): { name: string; type: AttributeType } => ({ name, type: AttributeType.STRING });
  const table = new Table(scope, 'History', {
    partitionKey: text(ATTRIBUTES.key),
    billingMode: BillingMode.PAY_PER_REQUEST,
    timeToLiveAttribute: ATTRIBUTES.expiry,
    // It says who did what, so it outlives the stack as dead letters do. It then empties itself.
    removalPolicy: RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE,
  });
  for (const indexName of INDEXES)
    table.addGlobalSecondaryIndex({ indexName, partitionKey: text(indexName), sortKey: text(ATTRIBUTES.order) });
  Validations.of(table).acknowledge({
    id: 'AwsSolutions-DDB3',
    reason: 'Nothing depends on the history, and a backup would keep entries for longer than historyDays.',
  });
  return table;
}

export function grantHistoryWrite(grantee: IGrantable, { tableArn }: ITable): void {
  Grant.addToPrincipal({ grantee, actions: ['dynamodb:BatchWriteItem'], resourceArns: [tableArn] });
}

export function grantHistoryRead(grantee: IGrantable, { tableArn }: ITable): void {
  const resourceArns = INDEXES.map((index) => `${tableArn}/index/${index}`);
  Grant.addToPrincipal({ grantee, actions: ['dynamodb:Query'], resourceArns });
}
