import { CORE_GROUP, INFRA_GROUP } from '../../shared/machines/cluster-api/kinds.ts';
import { downgraded } from '../../shared/machines/cluster-api/spec.ts';
import { CLUSTER_NAME_LABEL } from '../../shared/machines/cluster-api/surroundings.ts';
import { SAMPLE_CLUSTER, SAMPLE_USER_DATA, sampleSecret } from '../../shared/simulator/samples.ts';
import type { Json } from '../../shared/text/json.ts';

/** Which kind the infrastructure machines are, where they are, and the version of every Cluster API object there. */
export interface SamplePlace {
  kind: 'OpenStackMachine' | 'MachineqMachine';
  version: 'v1beta1' | 'v1beta2';
  namespace: string;
}

export const SAMPLE_BOOTSTRAP_SECRET = 'worker-bootstrap';
export const SAMPLE_IDENTITY = { name: 'openstack-cloud-credentials', cloudName: 'openstack' };
export const CONTROL_PLANE_LABEL = `${CORE_GROUP}/control-plane`;

function metadataOf({ namespace }: SamplePlace, name: string, labels: Json = {}): Json {
  return { name, namespace, labels: { [CLUSTER_NAME_LABEL]: SAMPLE_CLUSTER, ...labels } };
}

function referenceTo({ version }: SamplePlace, kind: string, name: string): Json {
  return {
    ...(version === 'v1beta1' ? { apiVersion: `${INFRA_GROUP}/v1beta1` } : { apiGroup: INFRA_GROUP }),
    kind,
    name,
  };
}

export function sampleBootstrapSecret({ namespace }: SamplePlace): Json {
  return sampleSecret(SAMPLE_BOOTSTRAP_SECRET, { value: SAMPLE_USER_DATA }, namespace);
}

export function sampleCluster(place: SamplePlace): Json {
  return {
    apiVersion: `${CORE_GROUP}/${place.version}`,
    kind: 'Cluster',
    metadata: metadataOf(place, SAMPLE_CLUSTER),
    spec: { infrastructureRef: referenceTo(place, 'OpenStackCluster', `${SAMPLE_CLUSTER}-infra`) },
  };
}

/** As CAPO leaves it, on the network `machines`. It has no load balancer and no API address. */
export function sampleOpenStackCluster(place: SamplePlace, networkId: string): Json {
  const done = place.version === 'v1beta1' ? { ready: true } : { initialization: { provisioned: true } };
  return {
    apiVersion: `${INFRA_GROUP}/${place.version}`,
    kind: 'OpenStackCluster',
    metadata: metadataOf(place, `${SAMPLE_CLUSTER}-infra`),
    spec: { identityRef: SAMPLE_IDENTITY },
    status: { ...done, network: { id: networkId, name: 'machines' } },
  };
}

/** The Machine's name differs from its infrastructure machine's, as it may. */
export function ownerNameOf(name: string): string {
  return `${name}-owner`;
}

export function sampleOwner(place: SamplePlace, name: string, spec: Json = {}, labels: Json = {}): Json {
  return {
    apiVersion: `${CORE_GROUP}/${place.version}`,
    kind: 'Machine',
    metadata: metadataOf(place, ownerNameOf(name), labels),
    spec: {
      clusterName: SAMPLE_CLUSTER,
      bootstrap: { dataSecretName: SAMPLE_BOOTSTRAP_SECRET },
      infrastructureRef: referenceTo(place, place.kind, name),
      ...spec,
    },
  };
}

export function ownerReference({ version }: SamplePlace, name: string, uid: string): Json {
  return { apiVersion: `${CORE_GROUP}/${version}`, kind: 'Machine', name: ownerNameOf(name), uid, controller: true };
}

/** `spec` is in the v1beta2 form, whatever the place's version. */
export function sampleInfraMachine(place: SamplePlace, name: string, spec: Json = {}, metadata: Json = {}): Json {
  const whole = {
    flavor: { filter: { name: 'm1.small' } },
    image: { filter: { name: 'rhcos' } },
    sshKeyName: 'ops',
    ...spec,
  };
  const version = place.kind === 'MachineqMachine' ? 'v1beta2' : place.version;
  return {
    apiVersion: `${INFRA_GROUP}/${version}`,
    kind: place.kind,
    metadata: { ...metadataOf(place, name), ...metadata },
    spec: version === 'v1beta1' ? downgraded(whole) : whole,
  };
}

export function sampleTemplate(place: SamplePlace, name: string, machineSpec: Json = {}): Json {
  const { spec, ...rest } = sampleInfraMachine(place, name, machineSpec);
  return { ...rest, kind: `${place.kind}Template`, spec: { template: { spec } } };
}
