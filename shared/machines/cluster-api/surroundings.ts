import * as z from 'zod';
import { Metadata } from '../../kubernetes/objects.ts';
import type { ApiEndpoint } from '../../lifecycle/machine.ts';
import type { Related } from '../related.ts';
import { CLUSTERS, CORE_GROUP, CORE_MACHINES, OPENSTACK_CLUSTERS } from './kinds.ts';
import { selector } from './selector.ts';
import { IdentityRef, SubnetReference } from './spec.ts';

export const CLUSTER_NAME_LABEL = `${CORE_GROUP}/cluster-name`;

// These objects are other controllers'. Each part is read on its own, so that one surprise does not hide the rest.
const maybe = <T extends z.ZodType>(schema: T): z.ZodCatch<z.ZodOptional<T>> => schema.optional().catch(undefined);
const Text = maybe(z.string());
const Texts = maybe(z.record(z.string(), z.string()));
const Flag = maybe(z.boolean());
const Conditions = maybe(z.array(z.object({ type: z.string(), status: z.string(), reason: Text })));
const Identified = maybe(z.object({ id: z.string() }));

const Owner = z.object({
  metadata: z.object({
    name: z.string(),
    uid: Text,
    deletionTimestamp: Text,
    labels: Texts,
    annotations: Texts,
    ownerReferences: maybe(Metadata.shape.ownerReferences),
  }),
  spec: maybe(
    z.object({ clusterName: Text, failureDomain: Text, bootstrap: maybe(z.object({ dataSecretName: Text })) }),
  ),
  status: maybe(z.object({ nodeRef: maybe(z.object({ name: z.string() })), conditions: Conditions })),
});

const Cluster = z.object({
  spec: maybe(z.object({ paused: Flag, infrastructureRef: maybe(z.object({ kind: Text, name: z.string() })) })),
});

const BalancerSpec = maybe(z.object({ enabled: Flag, additionalPorts: maybe(z.array(z.number())) }));
const BalancerStatus = maybe(z.object({ loadBalancerNetwork: Identified }));
const OpenStackCluster = z.object({
  spec: maybe(
    z.object({
      identityRef: maybe(IdentityRef),
      tags: maybe(z.array(z.string())),
      primarySubnet: maybe(SubnetReference),
      subnets: maybe(z.array(SubnetReference)),
      managedSecurityGroups: maybe(z.object({})),
      controlPlaneEndpoint: maybe(z.object({ host: Text, port: maybe(z.number()) })),
      apiServer: maybe(z.object({ managedLoadBalancer: BalancerSpec, floatingIP: Text, enableFloatingIP: Flag })),
      enableExternalNetwork: Flag,
      apiServerLoadBalancer: BalancerSpec,
      apiServerFloatingIP: Text,
      disableAPIServerFloatingIP: Flag,
      disableExternalNetwork: Flag,
    }),
  ),
  status: maybe(
    z.object({
      ready: Flag,
      initialization: maybe(z.object({ provisioned: Flag })),
      network: maybe(z.object({ id: z.string(), name: Text, subnets: maybe(z.array(z.object({ id: z.string() }))) })),
      externalNetwork: Identified,
      controlPlaneSecurityGroup: Identified,
      workerSecurityGroup: Identified,
      apiServerManagedLoadBalancer: BalancerStatus,
      apiServerLoadBalancer: BalancerStatus,
    }),
  ),
});
export type OpenStackCluster = z.infer<typeof OpenStackCluster>;

/** The objects that give an infrastructure machine its defaults and its cues, in v1beta1 or v1beta2. */
export interface Surroundings {
  owner?: z.infer<typeof Owner>;
  clusterName?: string;
  cluster?: z.infer<typeof Cluster>;
  infrastructure?: OpenStackCluster;
  controlPlane: boolean;
}

export function surroundingsOf({ ownerReferences = [], labels = {} }: Metadata, related: Related): Surroundings {
  const ownerName = (kind: string): string | undefined =>
    ownerReferences.find((ref) => ref.kind === kind && ref.apiVersion.startsWith(`${CORE_GROUP}/`))?.name;
  const machineName = ownerName('Machine');
  const owner = machineName === undefined ? undefined : Owner.safeParse(related(CORE_MACHINES, machineName)).data;
  const clusterName = labels[CLUSTER_NAME_LABEL] ?? owner?.spec?.clusterName ?? ownerName('Cluster');
  const cluster = clusterName === undefined ? undefined : Cluster.safeParse(related(CLUSTERS, clusterName)).data;
  const ref = cluster?.spec?.infrastructureRef;
  const isOpenStack = ref !== undefined && (ref.kind ?? OPENSTACK_CLUSTERS.kind) === OPENSTACK_CLUSTERS.kind;
  const infrastructure = isOpenStack
    ? OpenStackCluster.safeParse(related(OPENSTACK_CLUSTERS, ref.name)).data
    : undefined;
  const controlPlane = `${CORE_GROUP}/control-plane` in { ...labels, ...owner?.metadata.labels };
  return { owner, clusterName, cluster, infrastructure, controlPlane };
}

export function isProvisioned(infrastructure: OpenStackCluster | undefined): boolean {
  return (infrastructure?.status?.initialization?.provisioned ?? infrastructure?.status?.ready) === true;
}

export function apiEndpointOf(
  namespace: string,
  { infrastructure, clusterName, controlPlane }: Surroundings,
): ApiEndpoint | undefined {
  const { spec, status } = infrastructure ?? {};
  const network = status?.network;
  if (!controlPlane || !spec || network?.name === undefined) return undefined;

  const balancer = spec.apiServer?.managedLoadBalancer ?? spec.apiServerLoadBalancer;
  if (balancer && balancer.enabled !== false) {
    const itsNetwork = (status?.apiServerManagedLoadBalancer ?? status?.apiServerLoadBalancer)?.loadBalancerNetwork?.id;
    return {
      kind: 'balancer',
      networkName: network.name,
      balancer: `k8s-clusterapi-cluster-${namespace}-${clusterName}-kubeapi`,
      ports: [...new Set([spec.controlPlaneEndpoint?.port ?? 6443, ...(balancer.additionalPorts ?? [])])],
      subnetId: itsNetwork && itsNetwork !== network.id ? network.subnets?.[0]?.id : undefined,
      tags: spec.tags ?? [],
      primarySubnet: selector('primarySubnet', spec.primarySubnet)?.query,
    };
  }
  const disabled = spec.disableAPIServerFloatingIP || spec.disableExternalNetwork;
  if (disabled || spec.apiServer?.enableFloatingIP === false || spec.enableExternalNetwork === false) return undefined;
  // The endpoint may be a DNS name.
  const address = [spec.controlPlaneEndpoint?.host, spec.apiServer?.floatingIP, spec.apiServerFloatingIP].find(
    (host) => z.ipv4().safeParse(host).success,
  );
  return address
    ? { kind: 'floating-ip', networkName: network.name, address, externalNetworkId: status?.externalNetwork?.id }
    : undefined;
}

const SET_LABELS = { MachineDeployment: 'deployment-name', MachineSet: 'set-name', ControlPlane: 'control-plane-name' };

/** The outermost of what makes the machine, which Cluster API's core names in labels. */
export function setOf({ labels }: Metadata, { owner }: Surroundings): string | undefined {
  const all = { ...labels, ...owner?.metadata.labels };
  const [kind, label] = Object.entries(SET_LABELS).find(([, name]) => all[`${CORE_GROUP}/${name}`]) ?? [];
  return kind && `${kind}/${all[`${CORE_GROUP}/${label}`]}`;
}
