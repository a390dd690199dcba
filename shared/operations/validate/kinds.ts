import { KubeObject } from '../../kubernetes/objects.ts';
import type { MachineApi, Reading } from '../../machines/machine-api.ts';
import { openShiftApi, readProviderSpec } from '../../machines/openshift/api.ts';
import { machineSets } from '../../machines/openshift/machine-sets.ts';
import { noneIfNotServed } from '../../machines/related.ts';
import type { SpecReading } from '../../machines/spec-reader.ts';
import { readWithRelated } from '../../steps/readings.ts';
import type { Runtime } from '../../steps/runtime.ts';
import { CLUSTER_API_KINDS } from './cluster-api.ts';
import { machineFaults, machineSetFaults } from './openshift.ts';
import { type Fault, mapAt, type Path, valueAt } from './problems.ts';

/** All that `validate`, `doctor` and `orphans` know about a kind of object that describes servers. */
export interface CheckedKind {
  api: MachineApi;
  resource: MachineApi['resource'];
  /** Other providers' kinds are in its group, with specs in the same place, so only its name tells it from them. */
  sharesGroup?: boolean;
  specPath: Path;
  readSpec(spec: unknown, object: KubeObject): SpecReading<unknown>;
  /** Faults around the spec. It is given the object as it was written, so nothing in it can be relied on. */
  surroundings(object: unknown): Fault[];
  /** How many Machines it asks for. */
  replicas(object: KubeObject): number;
  /** Whether that object, of the same namespace, is one of those Machines. */
  standsFor(object: KubeObject, machine: KubeObject): boolean;
  /** One of those Machines, as the controller would read it. */
  reading(object: KubeObject, cluster: Pick<Runtime, 'kube'>): Promise<Reading>;
}

export const KINDS: readonly CheckedKind[] = [
  {
    api: openShiftApi,
    resource: openShiftApi.resource,
    specPath: ['spec', 'providerSpec', 'value'],
    readSpec: (spec, { metadata }) => readProviderSpec(metadata.name, spec),
    surroundings: machineFaults,
    replicas: () => 1,
    standsFor: (object, machine) => object.metadata.name === machine.metadata.name,
    reading: (object, cluster) => readWithRelated(cluster, openShiftApi, object),
  },
  {
    api: openShiftApi,
    resource: machineSets.resource,
    specPath: ['spec', 'template', 'spec', 'providerSpec', 'value'],
    readSpec: (spec, { metadata }) => readProviderSpec(generatedName(`${metadata.name}-`), spec),
    surroundings: machineSetFaults,
    replicas: (set) => Number(valueAt(set, ['spec', 'replicas']) ?? 1),
    standsFor: (set, { metadata: { ownerReferences = [] } }) =>
      ownerReferences.some(({ kind, name }) => kind === 'MachineSet' && name === set.metadata.name),
    reading: (set, cluster) => readWithRelated(cluster, openShiftApi, machineFromTemplate(set)),
  },
  ...CLUSTER_API_KINDS,
];

/** As long as the one that the API server would make up. */
export function generatedName(prefix: string): string {
  return `${prefix.slice(0, 58)}xxxxx`;
}

function machineFromTemplate(set: KubeObject): KubeObject {
  const { name, namespace, uid, resourceVersion } = set.metadata;
  const { labels, annotations } = mapAt(set, ['spec', 'template', 'metadata']);
  const metadata = { name: generatedName(`${name}-`), namespace, uid, resourceVersion };
  return KubeObject.parse({
    metadata: { ...metadata, labels: labels ?? {}, annotations: annotations ?? {} },
    spec: valueAt(set, ['spec', 'template', 'spec']),
  });
}

export interface Described {
  api: MachineApi;
  /** `Kind namespace/name`. */
  label: string;
  reading: Reading;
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
    if (resource === api.resource || !apis.some(({ name }) => name === api.name)) continue;
    const objects = await kube
      .list({ ...resource, namespace }, KubeObject, { labelSelector: policy.selector })
      .catch(noneIfNotServed);
    for (const object of objects ?? [])
      templates.push({ api, label: labelOf(resource.kind, object), reading: await kind.reading(object, runtime) });
  }
  return templates;
}
