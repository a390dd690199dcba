import { Annotations, type App, Stack } from 'aws-cdk-lib';
import { SecurityGroup, Subnet, Vpc } from 'aws-cdk-lib/aws-ec2';
import { type ISecret, Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { UserError } from '../shared/platform/user-error.ts';
import { type Context, readContext } from './context.ts';
import { MachineQ, type MachineQProps } from './machineq.ts';

/** One stack, from the app's context. It looks nothing up, so synthesis needs no account. */
export function createStack(app: App): Stack {
  const {
    stackName = 'machineq',
    kubeconfigSecret,
    eksClusterName: clusterName,
    eksEndpoint: endpoint,
    eksCertificateAuthority: certificateAuthority,
    eksGroup: group,
    forwarderIssuerUrl: issuerUrl,
    forwarderServiceAccountNamespace: serviceAccountNamespace,
    forwarderServiceAccountName: serviceAccountName,
    vpcId,
    subnetIds,
    securityGroupIds,
    alarmTopicArn: topicArn,
    alarmTopicKeyArn: keyArn,
    notifyUrlSecret,
    ...sameNames
  } = readContext(app.node.getAllContext() as Record<string, unknown>);
  if (keyArn && !topicArn) throw new UserError('alarmTopicKeyArn needs alarmTopicArn.');

  const stack = new Stack(app, stackName, {
    description: 'machineq: one OpenStack server for each Kubernetes Machine',
  });
  const props = {
    ...sameNames,
    ...network(stack, { vpcId, subnetIds, securityGroupIds }),
    kubeconfigSecret: kubeconfigSecret && importSecret(stack, 'kubeconfigSecret', kubeconfigSecret),
    notifyUrlSecret: notifyUrlSecret && importSecret(stack, 'notifyUrlSecret', notifyUrlSecret),
    eks: ifAny({ clusterName, endpoint, certificateAuthority, group }),
    inClusterForwarder: ifAny({ issuerUrl, serviceAccountNamespace, serviceAccountName }),
    alarmTopic: topicArn && Topic.fromTopicAttributes(stack, 'AlarmTopic', { topicArn, keyArn }),
  };
  // The construct says what is missing or out of range.
  new MachineQ(stack, 'MachineQ', props as MachineQProps);
  return stack;
}

function ifAny<T extends object>(group: T): T | undefined {
  return Object.values(group).some((value) => value !== undefined) ? group : undefined;
}

function importSecret(stack: Stack, setting: string, nameOrArn: string): ISecret {
  if (/^[\w/+=.@-]+$/.test(nameOrArn)) return Secret.fromSecretNameV2(stack, setting, nameOrArn);
  if (/^arn:[\w-]+:secretsmanager:[\w-]+:\d{12}:secret:[\w/+=.@-]+-[A-Za-z0-9]{6}$/.test(nameOrArn)) {
    return Secret.fromSecretCompleteArn(stack, setting, nameOrArn);
  }
  throw new UserError(`Invalid setting ${setting}: give a secret's name or its complete ARN.`);
}

function network(stack: Stack, { vpcId, subnetIds, securityGroupIds }: Context): Partial<MachineQProps> {
  if (!vpcId && !subnetIds && !securityGroupIds) return {};
  if (!vpcId || !subnetIds) throw new UserError('To run in a VPC, give both vpcId and subnetIds.');
  const subnets = [...new Set(subnetIds)].map((id) => Subnet.fromSubnetId(stack, id, id));
  for (const subnet of subnets) {
    Annotations.of(subnet).acknowledgeWarning('@aws-cdk/aws-ec2:noSubnetRouteTableId', 'No route is read or added.');
  }
  return {
    vpc: Vpc.fromVpcAttributes(stack, 'Vpc', { vpcId, availabilityZones: stack.availabilityZones }),
    vpcSubnets: { subnets },
    securityGroups:
      securityGroupIds &&
      [...new Set(securityGroupIds)].map((id) => SecurityGroup.fromSecurityGroupId(stack, id, id, { mutable: false })),
  };
}
