import { KubeObject } from '../../kubernetes/objects.ts';
import { readWithRelated } from '../../machines/list.ts';
import type { MachineApi, MachineView } from '../../machines/machine-api.ts';
import { openShiftApi, readProviderSpec } from '../../machines/openshift/api.ts';
import { machineSets } from '../../machines/openshift/machine-sets.ts';
import { noneIfNotServed } from '../../machines/related.ts';
import type { Runtime } from '../../reconcile/runtime.ts';
import type { CheckedKind } from './checked-kind.ts';
import { CLUSTER_API_KINDS } from './cluster-api.ts';
import { machineFaults, machineSetFaults } from './openshift.ts';
import {
  CONTROL_PLANE_SPEC,
  CONTROL_PLANE_TEMPLATE,
  controlPlaneReplicas,
  controlPlaneSetFaults,
  inFailureDomains,
} from './control-plane-set.ts';
import { GROUP } from '../../machines/openshift/object.ts';
import { type Path, textsAt, valueAt } from './problems.ts';

export const KINDS: readonly CheckedKind[] = [
  {
    api: openShiftApi,
    resource: openShiftApi.resource,
    specPath: ['spec', 'providerSpec', 'value'],
    machineMetadata: ['metadata'],
    readSpec: (spec, { metadata }) => readProviderSpec(metadata.name, spec),
    surroundings: machineFaults,
    replicas: () => 1,
    standsFor: (object, machine) => object.metadata.name === machine.metadata.name,
    view: (object, cluster) => readWithRelated(cluster, openShiftApi, object),
  },
  {
    api: openShiftApi,
    resource: machineSets.resource,
    specPath: ['spec', 'template', 'spec', 'providerSpec', 'value'],
    machineMetadata: ['spec', 'template', 'metadata'],
    readSpec: (spec, { metadata }) => readProviderSpec(generatedName(`${metadata.name}-`), spec),
    surroundings: machineSetFaults,
    replicas: (set) => Number(valueAt(set, ['spec', 'replicas']) ?? 1),
    standsFor: (set, { metadata: { ownerReferences = [] } }) =>
      ownerReferences.some(({ kind, name }) => kind === 'MachineSet' && name === set.metadata.name),
    view: (set, cluster) => readWithRelated(cluster, openShiftApi, machineFromTemplate(set, ['spec', 'template'])),
  },
  {
    api: openShiftApi,
    resource: { apiVersion: `${GROUP}/v1`, plural: 'controlplanemachinesets', kind: 'ControlPlaneMachineSet' },
    onlyInFiles: true,
    specPath: CONTROL_PLANE_SPEC,
    machineMetadata: [...CONTROL_PLANE_TEMPLATE, 'metadata'],
    readSpec: (spec, { metadata }) => readProviderSpec(generatedName(`${metadata.name}-`), spec),
    surroundings: controlPlaneSetFaults,
    replicas: (set) => Number(controlPlaneReplicas(set)),
    placements: inFailureDomains,
    // By role, because an inactive set owns none of its Machines.
    standsFor: (_set, { metadata }) => metadata.labels?.[`${GROUP}/cluster-api-machine-role`] === 'master',
    view: (set, cluster) => readWithRelated(cluster, openShiftApi, machineFromTemplate(set, CONTROL_PLANE_TEMPLATE)),
  },
  ...CLUSTER_API_KINDS,
];

/** As long as the one that the API server would make up. */
export function generatedName(prefix: string): string {
  return `${prefix.slice(0, 58)}xxxxx`;
}

function machineFromTemplate(set: KubeObject, template: Path): KubeObject {
  const { name, namespace, uid, resourceVersion } = set.metadata;
  const [labels, annotations] = ['labels', 'annotations'].map((key) => textsAt(set, [...template, 'metadata', key]));
  const metadata = { name: generatedName(`${name}-`), namespace, uid, resourceVersion };
  return KubeObject.parse({
    metadata: { ...metadata, labels, annotations },
    spec: valueAt(set, [...template, 'spec']),
  });
}

export interface Described {
  api: MachineApi;
  /** `Kind namespace/name`. */
  label: string;
  view: MachineView;
}

export function labelOf(kind: string, { metadata }: KubeObject): string {
  return `${kind} ${metadata.namespace}/${metadata.name}`;
}

/** The cluster's MachineSets and their like, each read as a Machine that it would make. */
export async function listTemplates(runtime: Runtime): Promise<Described[]> {
  const { kube, apis, namespace, policy } = runtime;
  const templates: Described[] = [];
  for (const kind of KINDS) {
    const { api, resource } = kind;
    if (kind.onlyInFiles || resource === api.resource || !apis.some(({ name }) => name === api.name)) continue;
    const objects = await kube
      .list({ ...resource, namespace }, KubeObject, { labelSelector: policy.selector })
      .catch(noneIfNotServed);
    for (const object of objects ?? [])
      templates.push({ api, label: labelOf(resource.kind, object), view: await kind.view(object, runtime) });
  }
  return templates;
}
