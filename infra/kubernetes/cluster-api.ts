import type { KubernetesObject, V1ClusterRole, V1Namespace } from '@kubernetes/client-node';
import { machineqCrds, PROVIDER_LABEL } from '../../shared/machines/cluster-api/crds.ts';
import { CORE_GROUP, INFRA_GROUP } from '../../shared/machines/cluster-api/kinds.ts';
import { RBAC } from './rbac.ts';

/** Our kinds, and a role by which Cluster API's own controllers may make, own and delete their objects. */
export function clusterApiDefinitions(): KubernetesObject[] {
  const labels = {
    ...PROVIDER_LABEL,
    [`${CORE_GROUP}/aggregate-to-manager`]: 'true',
    [`kubeadm.controlplane.${CORE_GROUP}/aggregate-to-manager`]: 'true',
  };
  const rule = {
    apiGroups: [INFRA_GROUP],
    resources: machineqCrds.map(({ spec }) => spec.names.plural),
    verbs: ['get', 'list', 'watch', 'create', 'update', 'patch', 'delete'],
  };
  const metadata = { name: 'machineq-aggregate-to-cluster-api', labels };
  const role: V1ClusterRole = { apiVersion: `${RBAC}/v1`, kind: 'ClusterRole', metadata, rules: [rule] };
  return [...machineqCrds, role];
}

/** `infrastructure-components.yaml`. */
export function providerComponents(namespace: string, manifests: readonly KubernetesObject[]): KubernetesObject[] {
  const home: V1Namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } };
  return [home, ...manifests].map((manifest) => ({
    ...manifest,
    metadata: { ...manifest.metadata, labels: { ...manifest.metadata?.labels, ...PROVIDER_LABEL } },
  }));
}

/** `metadata.yaml`. */
export function providerMetadata(version: string): object {
  const [major, minor] = version.split('.').map(Number);
  return {
    apiVersion: `clusterctl.${CORE_GROUP}/v1alpha3`,
    kind: 'Metadata',
    releaseSeries: [{ major, minor, contract: 'v1beta2' }],
  };
}
