import { Stack } from 'aws-cdk-lib';
import { CfnAccessEntry } from 'aws-cdk-lib/aws-eks';
import type { Role } from 'aws-cdk-lib/aws-iam';
import type { Construct } from 'constructs';
import type { Wiring } from '../functions/lambda/settings.ts';
import type { MachineQProps } from './props.ts';
import { secretPlace } from './secret-place.ts';

export function clusterWiring(scope: Construct, { kubeconfigSecret, eks }: MachineQProps): Wiring['cluster'] {
  if (eks) {
    const { region, urlSuffix } = Stack.of(scope);
    const { clusterName: name, endpoint, certificateAuthority } = eks;
    return { kind: 'eks', name, endpoint, certificateAuthority, region, stsHost: `sts.${region}.${urlSuffix}` };
  }
  return { kind: 'secret', ...secretPlace(kubeconfigSecret!) };
}

export function grantClusterAccess(role: Role, { kubeconfigSecret, eks }: MachineQProps): void {
  kubeconfigSecret?.grantRead(role);
  if (!eks) return;
  new CfnAccessEntry(role.node.scope!, 'AccessEntry', {
    clusterName: eks.clusterName,
    principalArn: role.roleArn,
    kubernetesGroups: [eks.group ?? 'machineq'],
  });
}
