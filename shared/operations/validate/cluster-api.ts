import { KubeObject } from '../../kubernetes/objects.ts';
import { machineqMachineApi, openStackMachineApi } from '../../machines/cluster-api/api.ts';
import { CLUSTERS, MACHINEQ_TEMPLATES, OPENSTACK_TEMPLATES } from '../../machines/cluster-api/kinds.ts';
import { CLUSTER_NAME_LABEL } from '../../machines/cluster-api/surroundings.ts';
import { readWrittenSpec } from '../../machines/cluster-api/written-spec.ts';
import { readWithRelated } from '../../machines/list.ts';
import type { MachineApi, MachineView } from '../../machines/machine-api.ts';
import { noneIfNotServed } from '../../machines/related.ts';
import type { Runtime } from '../../reconcile/runtime.ts';
import type { CheckedKind } from './checked-kind.ts';
import { textsAt, valueAt } from './problems.ts';
import { mapFaults, metadataFaults, objectFaults } from './surroundings.ts';

const TEMPLATE_SPEC = ['spec', 'template', 'spec'];
const TEMPLATE_METADATA = ['spec', 'template', 'metadata'];

export const CLUSTER_API_KINDS: readonly CheckedKind[] = [
  ...familyOf(openStackMachineApi, OPENSTACK_TEMPLATES, ['spec']),
  ...familyOf(machineqMachineApi, MACHINEQ_TEMPLATES, ['spec', 'metadata']),
];

function familyOf(api: MachineApi, templates: MachineApi['resource'], templateKeys: string[]): CheckedKind[] {
  const common: Pick<CheckedKind, 'api' | 'sharesGroup' | 'readSpec' | 'replicas'> = {
    api,
    sharesGroup: true,
    readSpec: (spec, { apiVersion }) => readWrittenSpec(spec, apiVersion),
    // A template does not say how many, so there must be room for one.
    replicas: () => 1,
  };
  return [
    {
      ...common,
      resource: api.resource,
      specPath: ['spec'],
      machineMetadata: ['metadata'],
      surroundings: objectFaults,
      standsFor: (object, machine) => object.metadata.name === machine.metadata.name,
      view: (object, cluster) => readAhead(cluster, api, object),
    },
    {
      ...common,
      resource: templates,
      specPath: TEMPLATE_SPEC,
      machineMetadata: templateKeys.includes('metadata') ? TEMPLATE_METADATA : undefined,
      surroundings: (object) => [
        ...objectFaults(object),
        ...mapFaults(object, ['spec'], ['template']),
        ...mapFaults(object, ['spec', 'template'], templateKeys),
        ...(templateKeys.includes('metadata') ? metadataFaults(object, TEMPLATE_METADATA) : []),
      ],
      standsFor: () => false,
      view: (template, cluster) => {
        const annotations = {
          ...template.metadata.annotations,
          ...textsAt(template, [...TEMPLATE_METADATA, 'annotations']),
        };
        return readAhead(cluster, api, {
          metadata: { ...template.metadata, annotations },
          spec: valueAt(template, TEMPLATE_SPEC),
        });
      },
    },
  ];
}

/** As it will be read once Cluster API has given it a Cluster and bootstrap data. */
async function readAhead(cluster: Pick<Runtime, 'kube'>, api: MachineApi, object: KubeObject): Promise<MachineView> {
  let view = await readWithRelated(cluster, api, object);
  if (view.machine.cluster === '') {
    const { namespace, labels } = object.metadata;
    const [only, another] =
      (await cluster.kube.list({ ...CLUSTERS, namespace }, KubeObject).catch(noneIfNotServed)) ?? [];
    if (only && !another) {
      const metadata = { ...object.metadata, labels: { ...labels, [CLUSTER_NAME_LABEL]: only.metadata.name } };
      view = await readWithRelated(cluster, api, { ...object, metadata });
    }
  }
  return view.machine.awaiting ? { ...view, userData: () => Promise.resolve(undefined) } : view;
}
