import type { V1CustomResourceColumnDefinition, V1CustomResourceDefinition } from '@kubernetes/client-node';
import { openShiftCrds } from '../../machines/openshift/crds.ts';
import { machineqCrds } from '../../machines/cluster-api/crds.ts';

export interface Kind {
  /** The plural, then the group if there is one: `pods`, `machines.machine.openshift.io`. */
  id: string;
  group: string;
  /** The preferred one first. Objects are not converted between them. */
  versions: readonly string[];
  kind: string;
  plural: string;
  namespaced: boolean;
  custom: boolean;
  hasStatus: boolean;
  hasGeneration: boolean;
  /** What a field selector may name besides the name and the namespace. */
  selectableFields: readonly string[];
  columns?: readonly V1CustomResourceColumnDefinition[];
}

export function apiVersionOf({ group, versions }: Kind, version = versions[0]!): string {
  return group ? `${group}/${version}` : version;
}

export function kindOfCrd({ spec }: V1CustomResourceDefinition): Kind {
  const served = spec.versions.filter((version) => version.served);
  const [preferred] = served.sort((a, b) => Number(b.storage) - Number(a.storage));
  return custom(
    spec.group,
    served.map(({ name }) => name),
    spec.names.kind,
    {
      id: `${spec.names.plural}.${spec.group}`,
      plural: spec.names.plural,
      namespaced: spec.scope === 'Namespaced',
      hasStatus: preferred?.subresources?.status !== undefined,
      columns: preferred?.additionalPrinterColumns,
    },
  );
}

function builtIn(group: string, kind: string, traits: Partial<Kind> = {}): Kind {
  const plural = `${kind.toLowerCase()}s`;
  const id = group ? `${plural}.${group}` : plural;
  const usual = { namespaced: true, custom: false, hasStatus: false, hasGeneration: false, selectableFields: [] };
  return { id, group, versions: ['v1'], kind, plural, ...usual, ...traits };
}

function custom(group: string, versions: string[], kind: string, traits: Partial<Kind> = {}): Kind {
  return builtIn(group, kind, { versions, custom: true, hasStatus: true, hasGeneration: true, ...traits });
}

const workload = { hasStatus: true, hasGeneration: true };
const clusterApiVersions = ['v1beta2', 'v1beta1'];
const involvedObject = ['apiVersion', 'kind', 'name', 'namespace', 'uid'].map((field) => `involvedObject.${field}`);

export const NAMESPACES = builtIn('', 'Namespace', { namespaced: false, hasStatus: true });
export const PODS = builtIn('', 'Pod', { ...workload, selectableFields: ['spec.nodeName', 'status.phase'] });
export const BUDGETS = builtIn('policy', 'PodDisruptionBudget', workload);

export const STANDARD_KINDS: readonly Kind[] = [
  NAMESPACES,
  PODS,
  BUDGETS,
  builtIn('', 'Node', { namespaced: false, hasStatus: true, selectableFields: ['spec.unschedulable'] }),
  builtIn('', 'Secret', { selectableFields: ['type'] }),
  builtIn('', 'ConfigMap'),
  builtIn('', 'Event', {
    selectableFields: [...involvedObject, 'reason', 'type'],
    columns: [
      { name: 'Type', type: 'string', jsonPath: '.type' },
      { name: 'Reason', type: 'string', jsonPath: '.reason' },
      { name: 'Message', type: 'string', jsonPath: '.message' },
    ],
  }),
  builtIn('certificates.k8s.io', 'CertificateSigningRequest', {
    namespaced: false,
    hasStatus: true,
    selectableFields: ['spec.signerName'],
  }),
  builtIn('coordination.k8s.io', 'Lease'),
  builtIn('apps', 'DaemonSet', workload),
  builtIn('apps', 'Deployment', workload),
  ...openShiftCrds.map(kindOfCrd),
  custom('config.openshift.io', ['v1'], 'Infrastructure', { namespaced: false }),
  custom('cluster.x-k8s.io', clusterApiVersions, 'Cluster'),
  custom('cluster.x-k8s.io', clusterApiVersions, 'Machine'),
  custom('infrastructure.cluster.x-k8s.io', clusterApiVersions, 'OpenStackCluster'),
  custom('infrastructure.cluster.x-k8s.io', clusterApiVersions, 'OpenStackMachine'),
  custom('infrastructure.cluster.x-k8s.io', clusterApiVersions, 'OpenStackMachineTemplate'),
  custom('infrastructure.cluster.x-k8s.io', ['v1alpha1'], 'OpenStackServer'),
  custom('infrastructure.cluster.x-k8s.io', ['v1alpha1'], 'OpenStackClusterIdentity', {
    id: 'openstackclusteridentities.infrastructure.cluster.x-k8s.io',
    plural: 'openstackclusteridentities',
    namespaced: false,
  }),
  custom('ipam.cluster.x-k8s.io', clusterApiVersions, 'IPAddressClaim'),
  custom('ipam.cluster.x-k8s.io', clusterApiVersions, 'IPAddress', {
    id: 'ipaddresses.ipam.cluster.x-k8s.io',
    plural: 'ipaddresses',
  }),
  custom('openstack.k-orc.cloud', ['v1alpha1'], 'Image'),
  ...machineqCrds.map(kindOfCrd),
];
