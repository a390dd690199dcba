export interface Schema {
  type: 'object' | 'array' | 'string' | 'integer' | 'boolean';
  format?: string;
  enum?: string[];
  default?: unknown;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema;
  items?: Schema;
  description?: string;
  pattern?: string;
  minimum?: number;
  maximum?: number;
  minLength?: number;
  maxLength?: number;
  maxItems?: number;
  'x-kubernetes-preserve-unknown-fields'?: true;
}

export interface PrinterColumn {
  name: string;
  type: 'string' | 'integer' | 'date';
  jsonPath: string;
  /** Above 0, kubectl shows the column only with `-o wide`. */
  priority?: number;
}

export interface CustomResourceDefinition {
  apiVersion: 'apiextensions.k8s.io/v1';
  kind: 'CustomResourceDefinition';
  metadata: { name: string; labels?: Record<string, string> };
  spec: {
    group: string;
    scope: 'Namespaced' | 'Cluster';
    names: {
      kind: string;
      listKind: string;
      plural: string;
      singular: string;
      shortNames?: string[];
      categories?: string[];
    };
    versions: {
      name: string;
      served: boolean;
      storage: boolean;
      subresources?: { status?: object };
      additionalPrinterColumns?: PrinterColumn[];
      schema: { openAPIV3Schema: Schema };
    }[];
  };
}

const GROUP = 'machine.openshift.io';

const text: Schema = { type: 'string' };
const time: Schema = { type: 'string', format: 'date-time' };
const integer: Schema = { type: 'integer' };
const textMap: Schema = { type: 'object', additionalProperties: text };
const anyObject: Schema = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };

function object(properties: Record<string, Schema>, required?: string[]): Schema {
  return { type: 'object', properties, ...(required && { required }) };
}

function listOf(items: Schema): Schema {
  return { type: 'array', items };
}

function texts(...names: string[]): Record<string, Schema> {
  return Object.fromEntries(names.map((name) => [name, text]));
}

const embeddedMetadata = object({
  ...texts('name', 'generateName', 'namespace'),
  labels: textMap,
  annotations: textMap,
  ownerReferences: listOf(anyObject),
});
const hooks = listOf(object(texts('name', 'owner'), ['name', 'owner']));
const conditions = listOf(
  object({ ...texts('type', 'status', 'reason', 'message', 'severity'), lastTransitionTime: time }, [
    'type',
    'status',
    'lastTransitionTime',
  ]),
);

const machineSpec = object({
  providerSpec: object({ value: anyObject }),
  providerID: text,
  lifecycleHooks: object({ preDrain: hooks, preTerminate: hooks }),
  taints: listOf(object({ ...texts('key', 'value', 'effect'), timeAdded: time }, ['key', 'effect'])),
  metadata: embeddedMetadata,
  authoritativeAPI: { type: 'string', enum: ['MachineAPI', 'ClusterAPI'] },
});

const machineStatus = object({
  ...texts('phase', 'errorReason', 'errorMessage'),
  lastUpdated: time,
  conditions,
  addresses: listOf(object(texts('type', 'address'), ['type', 'address'])),
  nodeRef: object(texts('apiVersion', 'kind', 'name', 'namespace', 'uid', 'resourceVersion', 'fieldPath')),
  providerStatus: anyObject,
  authoritativeAPI: { type: 'string', enum: ['MachineAPI', 'ClusterAPI', 'Migrating'] },
});

const machineSetSpec = object({
  replicas: { ...integer, default: 1 },
  minReadySeconds: integer,
  deletePolicy: { type: 'string', enum: ['Random', 'Newest', 'Oldest'] },
  selector: object({
    matchLabels: textMap,
    matchExpressions: listOf(object({ ...texts('key', 'operator'), values: listOf(text) }, ['key', 'operator'])),
  }),
  template: object({ metadata: embeddedMetadata, spec: machineSpec }),
});

const machineSetStatus = object({
  ...texts('errorReason', 'errorMessage'),
  replicas: integer,
  readyReplicas: integer,
  availableReplicas: integer,
  fullyLabeledReplicas: integer,
  observedGeneration: integer,
  conditions,
});

function definition(kind: string, spec: Schema, status: Schema, columns: PrinterColumn[]): CustomResourceDefinition {
  const singular = kind.toLowerCase();
  const age: PrinterColumn = { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${singular}s.${GROUP}` },
    spec: {
      group: GROUP,
      scope: 'Namespaced',
      names: { kind, listKind: `${kind}List`, plural: `${singular}s`, singular },
      versions: [
        {
          name: 'v1beta1',
          served: true,
          storage: true,
          subresources: { status: {} },
          additionalPrinterColumns: [...columns, age],
          schema: {
            openAPIV3Schema: object({ ...texts('apiVersion', 'kind'), metadata: { type: 'object' }, spec, status }),
          },
        },
      ],
    },
  };
}

function markPath(map: 'labels' | 'annotations', name: string): string {
  return `.metadata.${map}.${GROUP.replaceAll('.', '\\.')}/${name}`;
}

/** Enough of OpenShift's Machine API to hold its objects on plain Kubernetes. OpenShift brings its own definitions. */
export const openShiftCrds: readonly CustomResourceDefinition[] = [
  definition('Machine', machineSpec, machineStatus, [
    { name: 'Phase', type: 'string', jsonPath: '.status.phase' },
    { name: 'Type', type: 'string', jsonPath: markPath('labels', 'instance-type') },
    { name: 'Zone', type: 'string', jsonPath: markPath('labels', 'zone') },
    { name: 'Node', type: 'string', jsonPath: '.status.nodeRef.name' },
    { name: 'State', type: 'string', jsonPath: markPath('annotations', 'instance-state') },
    { name: 'ProviderID', type: 'string', jsonPath: '.spec.providerID', priority: 1 },
  ]),
  definition('MachineSet', machineSetSpec, machineSetStatus, [
    { name: 'Desired', type: 'integer', jsonPath: '.spec.replicas' },
    { name: 'Current', type: 'integer', jsonPath: '.status.replicas' },
    { name: 'Ready', type: 'integer', jsonPath: '.status.readyReplicas' },
  ]),
];
