import type { Json } from '../text/json.ts';

export const SAMPLE_NAMESPACE = 'openshift-machine-api';
export const SAMPLE_CLUSTER = 'demo';
export const SAMPLE_USER_DATA = '{"ignition":{"version":"3.2.0"},"bootstrapToken":"sample-bootstrap-token"}';

/** The usual worker, naming what both the simulated cloud and the lab are seeded with. */
export function sampleMachine(name: string, spec: Json = {}, namespace = SAMPLE_NAMESPACE): Json {
  return {
    apiVersion: 'machine.openshift.io/v1beta1',
    kind: 'Machine',
    metadata: { name, namespace, labels: { 'machine.openshift.io/cluster-api-cluster': SAMPLE_CLUSTER } },
    spec: {
      providerSpec: {
        value: {
          apiVersion: 'machine.openshift.io/v1alpha1',
          kind: 'OpenstackProviderSpec',
          cloudName: 'openstack',
          cloudsSecret: { name: 'openstack-cloud-credentials' },
          userDataSecret: { name: 'worker-user-data' },
          flavor: 'm1.small',
          image: 'rhcos',
          keyName: 'ops',
          networks: [{ subnets: [{ filter: { name: 'machines-subnet' } }] }],
          securityGroups: [{ name: 'workers' }],
          ...spec,
        },
      },
    },
  };
}

export function sampleSecret(name: string, stringData: Record<string, string>, namespace = SAMPLE_NAMESPACE): Json {
  return { apiVersion: 'v1', kind: 'Secret', metadata: { name, namespace }, stringData };
}

/** The two Secrets that a sample Machine names. */
export function sampleSecrets(cloudsYaml: string, namespace = SAMPLE_NAMESPACE): Json[] {
  return [
    sampleSecret('openstack-cloud-credentials', { 'clouds.yaml': cloudsYaml }, namespace),
    sampleSecret('worker-user-data', { userData: SAMPLE_USER_DATA }, namespace),
  ];
}

/** As a kubelet registers it. */
export function sampleNode(name: string, providerID: string): Json {
  const status = { conditions: [{ type: 'Ready', status: 'True' }] };
  return { apiVersion: 'v1', kind: 'Node', metadata: { name }, spec: { providerID }, status };
}
