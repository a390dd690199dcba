// How a tenant and its Machines are made under each Machine API. The benchmark plays the other controllers.
import { machineqCrds } from '../../shared/machines/cluster-api/crds.ts';
import {
  CLUSTERS,
  CORE_MACHINES,
  type NamedKind,
  OPENSTACK_CLUSTERS,
} from '../../shared/machines/cluster-api/kinds.ts';
import { sampleMachine, sampleSecrets } from '../../shared/simulator/samples.ts';
import type { Json, rawApi } from '../contract/kubernetes-api.ts';
import { applyCrds, installCrds } from '../lab/crds.ts';
import * as samples from '../support/samples-cluster-api.ts';
import { conditions, labels, realSizedNode } from './real-sized.ts';

type Api = ReturnType<typeof rawApi>;

export interface TenantApi {
  flags: string[];
  /** The same, for the stack. */
  settings: object;
  pathOf(namespace?: string): string;
  install(): Promise<void>;
  open(api: Api, namespace: string, project: { cloudsYaml: string; networkId: string }): Promise<void>;
  apply(api: Api, namespace: string, name: string): Promise<void>;
  join(api: Api, namespace: string, name: string, providerID: string): Promise<void>;
  phaseOf(machine: Json): string | undefined;
}

function collection(apiVersion: string, plural: string, namespace?: string) {
  return `${apiVersion === 'v1' ? '/api' : '/apis'}/${apiVersion}${namespace ? `/namespaces/${namespace}` : ''}/${plural}`;
}

function create(api: Api, object: Json) {
  return api.ok(
    'POST',
    collection(object.apiVersion, `${object.kind.toLowerCase()}s`, object.metadata.namespace),
    object,
  );
}

function dressed(object: Json, status = {}) {
  const metadata = { ...object.metadata, labels: { ...labels(5), ...object.metadata.labels }, annotations: labels(2) };
  return { ...object, metadata, status: { ...object.status, ...status } };
}

const openShift: TenantApi = {
  flags: ['--link-nodes'],
  settings: { linkNodes: 'true' },
  pathOf: (namespace) => collection('machine.openshift.io/v1beta1', 'machines', namespace),
  install: installCrds,
  open: async (api, namespace, { cloudsYaml }) => {
    for (const secret of sampleSecrets(cloudsYaml, namespace)) await create(api, secret);
  },
  apply: (api, namespace, name) => create(api, dressed(sampleMachine(name, {}, namespace))),
  join: (api, _, name, providerID) => create(api, realSizedNode(name, providerID)),
  phaseOf: ({ status }) => status?.phase,
};

/** It takes any field, and lists each condition in managedFields as the real definition does. */
function standIn({ apiVersion, kind, plural }: NamedKind): Json {
  const [group, name] = apiVersion.split('/');
  const open = (properties = {}) => ({ type: 'object', 'x-kubernetes-preserve-unknown-fields': true, properties });
  const items = { ...open({ type: { type: 'string' } }), required: ['type'] };
  const list = { type: 'array', items, 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['type'] };
  const schema = { openAPIV3Schema: open({ status: open({ conditions: list }) }) };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [{ name, served: true, storage: true, schema }],
    },
  };
}

const placeOf = (namespace: string) => ({ kind: 'MachineqMachine', version: 'v1beta2', namespace }) as const;

const clusterApi: TenantApi = {
  flags: ['--api', 'cluster-api'],
  settings: { api: 'cluster-api' },
  pathOf: (namespace) => collection('infrastructure.cluster.x-k8s.io/v1beta2', 'machineqmachines', namespace),
  install: () => applyCrds([...machineqCrds, ...[CORE_MACHINES, CLUSTERS, OPENSTACK_CLUSTERS].map(standIn)]),
  open: async (api, namespace, { cloudsYaml, networkId }) => {
    const place = placeOf(namespace);
    await create(api, sampleSecrets(cloudsYaml, namespace)[0]);
    await create(api, samples.sampleBootstrapSecret(place));
    for (const object of [samples.sampleCluster(place), samples.sampleOpenStackCluster(place, networkId)])
      await create(api, dressed(object, { conditions: conditions() }));
  },
  apply: async (api, namespace, name) => {
    const place = placeOf(namespace);
    const status = { conditions: conditions(), deprecated: { v1beta1: { conditions: conditions() } } };
    const owner = await create(api, dressed(samples.sampleOwner(place, name), status));
    const ownerReferences = [samples.ownerReference(place, name, owner.metadata.uid)];
    await create(api, dressed(samples.sampleInfraMachine(place, name, {}, { ownerReferences })));
  },
  join: (api, namespace, name, providerID) =>
    api.ok('PATCH', `${collection(CORE_MACHINES.apiVersion, 'machines', namespace)}/${samples.ownerNameOf(name)}`, {
      spec: { providerID },
      status: { nodeRef: { name } },
    }),
  phaseOf: ({ status }) => {
    if (status?.conditions?.some(({ type }: Json) => type === 'NodeJoined')) return 'Running';
    return status?.initialization?.provisioned ? 'Provisioned' : undefined;
  },
};

export const TENANT_APIS: Record<string, TenantApi> = { openshift: openShift, 'cluster-api': clusterApi };
