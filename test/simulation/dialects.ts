import { API_CHOICES } from '../../shared/machines/apis.ts';
import type { MachineApi } from '../../shared/machines/machine-api.ts';
import type { SimulatedCloud } from '../../shared/simulator/cloud/cloud.ts';
import type { SimulatedCluster } from '../../shared/simulator/cluster/cluster.ts';
import * as clusterApi from '../support/samples-cluster-api.ts';
import { SAMPLE_NAMESPACE as NS, sampleMachine, sampleNode } from '../../shared/simulator/samples.ts';

// eslint-disable-next-line @typescript-eslint/no-explicit-any
export type Loose = any;

/** `full` has every kind of resource that the API can ask for. */
export type Shape = 'plain' | 'full';
export type Parts = { ports: number; trunks: number; volumes: number; floatingIps: number };

/** Where a Machine asks to be, and what else it would take. */
export interface Wishes {
  zone?: string;
  fallbackFlavors?: string[];
  fallbackZones?: string[];
  /** It is of a set, which asks for a managed server group. */
  groupPolicy?: string;
  /** More of the spec, under Cluster API. */
  spec?: object;
}

/** How people and other controllers deal with the Machines of one API. It reads nothing that machineq keeps for itself. */
export interface Dialect {
  apis: readonly MachineApi[];
  plural: string;
  setUp(cluster: SimulatedCluster, cloud: SimulatedCloud): void;
  create(cluster: SimulatedCluster, name: string, shape: Shape, floatingIp: string, wishes: Wishes): void;
  zoneIsFailureDomain: boolean;
  /** What the Machine shows of its server. */
  shownChoice(machine: Loose): { flavor?: string; zone?: string };
  parts(shape: Shape): Parts;
  flavorPatch(flavor: string): object;
  join(cluster: SimulatedCluster, name: string, providerId: string): void;
  stopNode(cluster: SimulatedCluster, name: string): void;
  reviveNode(cluster: SimulatedCluster, name: string): void;
  /** Once the Machine is gone. Returns whether a Node that machineq should have deleted is still there. */
  forget(cluster: SimulatedCluster, name: string): boolean;
  isProvisioned(machine: Loose): boolean;
  failure(machine: Loose): string | undefined;
}

const PLAIN: Parts = { ports: 1, trunks: 0, volumes: 0, floatingIps: 0 };

function annotationsFor({ fallbackFlavors, fallbackZones, groupPolicy }: Wishes) {
  return {
    ...(groupPolicy && { 'machineq.io/server-group-policy': groupPolicy }),
    ...(fallbackFlavors && { 'machineq.io/fallback-flavors': fallbackFlavors.join(', ') }),
    ...(fallbackZones && { 'machineq.io/fallback-zones': fallbackZones.join(', ') }),
  };
}

function setNodeReady(cluster: SimulatedCluster, name: string, ready: string) {
  const status = { conditions: [{ type: 'Ready', status: ready }] };
  if (cluster.get('nodes', undefined, name)) cluster.patch('nodes', undefined, name, { status }, 'status');
}

const openShift: Dialect = {
  apis: API_CHOICES.openshift,
  plural: 'machines',
  setUp: (_cluster, cloud) => void (cloud.settings.membersMayChooseFloatingIp = true),
  create: (cluster, name, shape, floatingIP, wishes) => {
    const zoned = wishes.zone ? { availabilityZone: wishes.zone } : undefined;
    const full = {
      networks: [{ filter: { name: 'machines' } }, { filter: { name: 'storage' } }],
      trunk: true,
      rootVolume: { sourceUUID: 'rhcos', diskSize: 10, ...zoned },
      additionalBlockDevices: [
        { name: 'etcd', sizeGiB: 1, storage: { type: 'Volume', ...(zoned && { volume: zoned }) } },
      ],
      serverGroupName: 'workers',
      floatingIP,
    };
    const machine: Loose = sampleMachine(name, {
      ...(shape === 'full' && full),
      ...zoned,
    });
    machine.metadata.annotations = annotationsFor(wishes);
    if (wishes.groupPolicy)
      machine.metadata.ownerReferences = [
        { apiVersion: machine.apiVersion, kind: 'MachineSet', name: 'pool', uid: 'pool', controller: true },
      ];
    cluster.create(machine);
  },
  zoneIsFailureDomain: false,
  shownChoice: ({ metadata: { labels } }) => ({
    flavor: labels['machine.openshift.io/instance-type'],
    zone: labels['machine.openshift.io/zone'],
  }),
  parts: (shape) => (shape === 'full' ? { ports: 2, trunks: 2, volumes: 2, floatingIps: 1 } : PLAIN),
  flavorPatch: (flavor) => ({ spec: { providerSpec: { value: { flavor } } } }),
  join: (cluster, name, providerId) => {
    const node: Loose = sampleNode(name, providerId);
    node.metadata.annotations = { 'machine.openshift.io/machine': `${NS}/${name}` };
    if (!cluster.get('nodes', undefined, name)) cluster.create(node);
    cluster.patch('machines', NS, name, { status: { nodeRef: { name } } }, 'status');
  },
  stopNode: (cluster, name) => setNodeReady(cluster, name, 'Unknown'),
  reviveNode: (cluster, name) => setNodeReady(cluster, name, 'True'),
  forget: (cluster, name) => cluster.get('nodes', undefined, name) !== undefined,
  isProvisioned: (machine) =>
    /^(Provisioned|Running)$/.test(machine.status?.phase) && machine.status.addresses !== undefined,
  failure: (machine) => (machine.status?.phase === 'Failed' ? (machine.status.errorMessage ?? '') : undefined),
};

const OWNERS = 'machines.cluster.x-k8s.io';
const setOwnerStatus = (cluster: SimulatedCluster, name: string, status: object) => {
  const owner = clusterApi.ownerNameOf(name);
  if (cluster.get(OWNERS, NS, owner)) cluster.patch(OWNERS, NS, owner, { status }, 'status');
};
const conditionOf = (machine: Loose, type: string) =>
  machine.status?.conditions?.find((one: Loose) => one.type === type);

const readiness = ({ version }: clusterApi.SamplePlace, status: string) => [
  { type: version === 'v1beta1' ? 'NodeHealthy' : 'NodeReady', status },
];
const VERSIONED = [OWNERS, 'clusters', 'openstackclusters', 'openstackmachines', 'openstackmachinetemplates'];

const capi = (place: clusterApi.SamplePlace): Dialect => ({
  apis: API_CHOICES[place.kind === 'MachineqMachine' ? 'machineq' : 'cluster-api'],
  plural: `${place.kind.toLowerCase()}s`,
  setUp: (cluster, cloud) => {
    if (place.version === 'v1beta1') for (const plural of VERSIONED) cluster.serveOnly(plural, place.version);
    cloud.setup.addServerGroup('workers');
    cloud.balancers.add(`k8s-clusterapi-cluster-${NS}-demo-kubeapi`, [6443]);
    const infrastructure: Loose = clusterApi.sampleOpenStackCluster(place, cloud.idOf('networks', 'machines'));
    if (place.version === 'v1beta1') infrastructure.spec.apiServerLoadBalancer = { enabled: true };
    else infrastructure.spec.apiServer = { managedLoadBalancer: { enabled: true } };
    for (const object of [clusterApi.sampleBootstrapSecret(place), clusterApi.sampleCluster(place), infrastructure])
      cluster.create(object);
  },
  create: (cluster, name, shape, _floatingIp, wishes) => {
    const full = {
      ports: [{}, { network: { filter: { name: 'storage' } } }],
      trunk: true,
      rootVolume: { sizeGiB: 10 },
      additionalBlockDevices: [{ name: 'etcd', sizeGiB: 1, storage: { type: 'Volume' } }],
      serverGroup: { filter: { name: 'workers' } },
    };
    const labels = {
      ...(shape === 'full' && { [clusterApi.CONTROL_PLANE_LABEL]: '' }),
      ...(wishes.groupPolicy && { 'cluster.x-k8s.io/deployment-name': 'pool' }),
    };
    // Cluster API copies a template's annotations to both objects.
    const annotations = annotationsFor(wishes);
    const owner: Loose = clusterApi.sampleOwner(place, name, wishes.zone ? { failureDomain: wishes.zone } : {}, labels);
    const { uid } = cluster.create({ ...owner, metadata: { ...owner.metadata, annotations } }).metadata;
    const ownerReferences = [clusterApi.ownerReference(place, name, uid)];
    cluster.create(
      clusterApi.sampleInfraMachine(
        place,
        name,
        { ...(shape === 'full' && full), ...wishes.spec },
        { ownerReferences, annotations },
      ),
    );
  },
  zoneIsFailureDomain: true,
  shownChoice: ({ metadata: { labels }, status }) => ({
    flavor: labels['node.kubernetes.io/instance-type'],
    zone: place.kind === 'MachineqMachine' ? status.failureDomain : labels['topology.kubernetes.io/zone'],
  }),
  parts: (shape) => (shape === 'full' ? { ports: 2, trunks: 2, volumes: 2, floatingIps: 0 } : PLAIN),
  flavorPatch: (name) => ({ spec: { flavor: place.version === 'v1beta1' ? name : { filter: { name } } } }),
  join: (cluster, name) => setOwnerStatus(cluster, name, { nodeRef: { name }, conditions: readiness(place, 'True') }),
  stopNode: (cluster, name) => setOwnerStatus(cluster, name, { conditions: readiness(place, 'Unknown') }),
  reviveNode: (cluster, name) => setOwnerStatus(cluster, name, { conditions: readiness(place, 'True') }),
  forget: (cluster, name) => {
    const owner = clusterApi.ownerNameOf(name);
    if (cluster.get(OWNERS, NS, owner)) cluster.delete(OWNERS, NS, owner);
    return false;
  },
  isProvisioned: (machine) =>
    (place.version === 'v1beta1' ? machine.status?.ready : machine.status?.initialization?.provisioned) === true &&
    conditionOf(machine, 'Ready')?.status === 'True',
  failure: (machine) => conditionOf(machine, 'Failed')?.message,
});

export const DIALECTS = {
  openshift: openShift,
  'cluster-api': capi({ kind: 'MachineqMachine', version: 'v1beta2', namespace: NS }),
  'openstack-machine': capi({ kind: 'OpenStackMachine', version: 'v1beta2', namespace: NS }),
  'openstack-machine-v1beta1': capi({ kind: 'OpenStackMachine', version: 'v1beta1', namespace: NS }),
};
export type DialectName = keyof typeof DIALECTS;
export { conditionOf };
