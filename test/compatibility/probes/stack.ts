import { existsSync } from 'node:fs';
import { CfnOutput } from 'aws-cdk-lib';
import { onTestFinished } from 'vitest';
import { BUNDLE_FILE } from '../../../infra/bundle-path.ts';
import { createStack } from '../../../infra/stack.ts';
import { bundle, type Cfn, ELABORATE, newApp, PLAIN, removeAssemblies } from '../../infra/synth.ts';

/** With PLAIN, every key of the context. The app refuses one that it does not know. */
const OTHER_KEYS = {
  ...ELABORATE,
  api: 'openshift',
  eksGroup: 'operators',
  forwarderServiceAccountName: 'forwarder',
  securityGroupIds: 'sg-0a1b2c3d',
  alarmTopicArn: 'arn:aws:sns:eu-west-1:111111111111:alarms',
};

/** What a deployed stack and its users depend on. A queue whose logical id changes is replaced, and loses its messages. */
export function stack() {
  if (!existsSync(BUNDLE_FILE)) bundle();
  onTestFinished(removeAssemblies);
  const elaborate = createStack(newApp(OTHER_KEYS));
  const plain = createStack(newApp(PLAIN));
  const members = [plain, elaborate].flatMap(({ node }) => {
    const construct: Cfn = node.findChild('MachineQ');
    return ['queues', 'functions', 'alarms'].flatMap((group) =>
      Object.keys(construct[group]).map((name) => `${group}.${name}`),
    );
  });
  // Read from the constructs, because synthesis takes seconds.
  const elements: Cfn[] = plain.node.findAll();
  const ofType = (type: string) => elements.filter(({ cfnResourceType }) => cfnResourceType === type);
  const idOf = (element: Cfn): string => plain.resolve(element.logicalId);
  return {
    'context keys': Object.keys({ ...PLAIN, ...OTHER_KEYS }),
    members,
    queues: ofType('AWS::SQS::Queue').map(idOf),
    alarms: ofType('AWS::CloudWatch::Alarm').map(idOf),
    outputs: elements.filter((element) => element instanceof CfnOutput).map(idOf),
    handlers: ofType('AWS::Lambda::Function').map(({ handler }) => handler),
  };
}
