import type { SimulatedCloud } from '../../shared/simulator/cloud/cloud.ts';
import type { SimulatedCluster } from '../../shared/simulator/cluster/cluster.ts';
import { SAMPLE_CLUSTER, SAMPLE_NAMESPACE as NS } from '../../shared/simulator/samples.ts';
import type { Loose } from './world.ts';

export const INFRA = 'infrastructure.cluster.x-k8s.io';
export const CAPO_DESCRIPTION = `Created by cluster-api-provider-openstack cluster ${SAMPLE_CLUSTER}`;
export const CLAIM_FINALIZER = `openstackmachine.${INFRA}/ip-claim`;
export const POOL = { apiGroup: INFRA, kind: 'OpenStackFloatingIPPool', name: 'public' };

/** A server as CAPO leaves it: with names, and no mark. `full` adds a trunk and a root volume. */
export function bootAsCapo(
  { admin }: SimulatedCloud,
  name: string,
  { full = false, description = CAPO_DESCRIPTION, tags = [] as string[] } = {},
) {
  const portId = admin.addPort({ name: `${name}-0`, description });
  if (full) admin.addTrunk(portId, { name: `${name}-0`, description });
  const volumeIds = full ? [admin.addVolume({ name: `${name}-root`, description: `Root volume for ${name}` })] : [];
  const id = admin.addServer({ name, portIds: [portId], volumeIds, tags });
  return {
    id,
    portId,
    spec: { providerID: `openstack:///${id}`, ...(full && { trunk: true, rootVolume: { sizeGiB: 1 } }) },
  };
}

export function sampleImage(name: string, status: object, namespace = NS) {
  return {
    apiVersion: 'openstack.k-orc.cloud/v1alpha1',
    kind: 'Image',
    metadata: { namespace, name },
    spec: {},
    status,
  };
}

export const available = (id: string) => ({ id, conditions: [{ type: 'Available', status: 'True' }] });

export function sampleIdentity(name: string, secretRef: object, namespaceSelector?: object) {
  return {
    apiVersion: `${INFRA}/v1alpha1`,
    kind: 'OpenStackClusterIdentity',
    metadata: { name },
    spec: { secretRef, namespaceSelector },
  };
}

/** Plays the pool's controller, which answers each claim with a floating IP. Returns the ids of those that it has lent. */
export function playPool(cluster: SimulatedCluster, cloud: SimulatedCloud) {
  const lent: string[] = [];
  cluster.onChange(({ type, plural, object: { apiVersion, metadata } }: Loose) => {
    const { namespace, name } = metadata;
    if (plural !== 'ipaddressclaims') return;
    if (type === 'DELETED' && cluster.get('ipaddresses', namespace, name))
      cluster.delete('ipaddresses', namespace, name);
    if (type !== 'ADDED') return;
    const { id, address } = cloud.admin.addFloatingIp();
    lent.push(id);
    cluster.create({ apiVersion, kind: 'IPAddress', metadata: { namespace, name }, spec: { address, prefix: 32 } });
    cluster.patch('ipaddressclaims', namespace, name, { status: { addressRef: { name } } }, 'status');
  });
  return lent;
}
