import type { Kind } from '../../kubernetes/objects.ts';

export const CORE_GROUP = 'cluster.x-k8s.io';
export const INFRA_GROUP = `infrastructure.${CORE_GROUP}`;

export type NamedKind = Kind & { kind: string };

function bothVersions(group: string, kind: string): NamedKind {
  return { apiVersion: `${group}/v1beta2`, olderVersion: `${group}/v1beta1`, plural: `${kind.toLowerCase()}s`, kind };
}

function infra(version: string, kind: string): NamedKind {
  return { apiVersion: `${INFRA_GROUP}/${version}`, plural: `${kind.toLowerCase()}s`, kind };
}

export const CLUSTERS = bothVersions(CORE_GROUP, 'Cluster');
export const CORE_MACHINES = bothVersions(CORE_GROUP, 'Machine');
export const CORE_SETS = [bothVersions(CORE_GROUP, 'MachineDeployment'), bothVersions(CORE_GROUP, 'MachineSet')];
export const OPENSTACK_CLUSTERS = bothVersions(INFRA_GROUP, 'OpenStackCluster');
export const OPENSTACK_MACHINES = bothVersions(INFRA_GROUP, 'OpenStackMachine');
export const OPENSTACK_TEMPLATES = bothVersions(INFRA_GROUP, 'OpenStackMachineTemplate');
export const OPENSTACK_SERVERS = infra('v1alpha1', 'OpenStackServer');
export const MACHINEQ_MACHINES = infra('v1beta2', 'MachineqMachine');
export const MACHINEQ_TEMPLATES = infra('v1beta2', 'MachineqMachineTemplate');
export const CLUSTER_IDENTITIES = {
  ...infra('v1alpha1', 'OpenStackClusterIdentity'),
  plural: 'openstackclusteridentities',
};
export const ADDRESS_CLAIMS = bothVersions(`ipam.${CORE_GROUP}`, 'IPAddressClaim');
export const ADDRESSES = { ...bothVersions(`ipam.${CORE_GROUP}`, 'IPAddress'), plural: 'ipaddresses' };
export const ORC_IMAGES: Kind = { apiVersion: 'openstack.k-orc.cloud/v1alpha1', plural: 'images' };
