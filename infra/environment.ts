import { Stack } from 'aws-cdk-lib';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { Construct } from 'constructs';
import { SETTINGS_VARIABLE, type Wiring, WIRING_VARIABLE } from '../functions/lambda/settings.ts';
import { QUEUE_NAMES } from '../shared/queue/queues.ts';
import { propsError } from './check-props.ts';
import { clusterWiring } from './cluster-access.ts';
import { notifyWiring } from './notifications.ts';
import type { MachineQProps } from './props.ts';
import type { StackQueues } from './queues.ts';
import { settingsOf } from './settings.ts';

/** Lambda allows 4 KB. The rest is for the queue URLs, the topic and the table, whose length is not known until they exist. */
const MAX_KNOWN_BYTES = 4096 - 800;

export function environmentOf(
  scope: Construct,
  props: MachineQProps,
  service: string,
  queues: StackQueues,
  topic: ITopic,
  history: Wiring['history'],
): Record<string, string> {
  const urls = Object.fromEntries(QUEUE_NAMES.map((name) => [name, queues[name].queueUrl])) as Wiring['queues'];
  const wiring: Wiring = {
    service,
    queues: urls,
    history,
    cluster: clusterWiring(scope, props),
    notify: notifyWiring(topic, props),
  };
  const settings = settingsOf(props);
  if (JSON.stringify([settings, wiring]).length > MAX_KNOWN_BYTES) {
    const problem =
      "allowedSecretNamespaces, pciAliases, selector and eks.certificateAuthority must fit in Lambda's 4 KB of environment";
    throw propsError(scope.node.path, [problem]);
  }
  const stack = Stack.of(scope);
  return { [SETTINGS_VARIABLE]: stack.toJsonString(settings), [WIRING_VARIABLE]: stack.toJsonString(wiring) };
}
