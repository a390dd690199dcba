import { Validations } from 'aws-cdk-lib';
import type { IRole } from 'aws-cdk-lib/aws-iam';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { Wiring } from '../functions/lambda/settings.ts';
import type { MachineQProps } from './props.ts';
import { secretPlace } from './secret-place.ts';

export function notifyWiring({ topicArn }: ITopic, { notifyUrlSecret, uiUrl }: MachineQProps): Wiring['notify'] {
  return { topicArn, urlSecret: notifyUrlSecret && secretPlace(notifyUrlSecret), uiUrl };
}

export function grantNotify(role: IRole, topic: ITopic, { notifyUrlSecret }: MachineQProps): void {
  notifyUrlSecret?.grantRead(role);
  topic.grantPublish(role);
  if (!topic.masterKey) return;
  Validations.of(role).acknowledge({
    id: 'AwsSolutions-IAM5[Action::kms:GenerateDataKey*]',
    reason: "SNS asks this of whoever publishes to an encrypted topic. It is granted on the topic's key alone.",
  });
}
