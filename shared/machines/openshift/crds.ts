import type {
  V1CustomResourceColumnDefinition as Column,
  V1CustomResourceDefinition,
  V1JSONSchemaProps as Schema,
} from '@kubernetes/client-node';
import { column, customResource } from '../../kubernetes/crds.ts';

const GROUP = 'machine.openshift.io';

const text: Schema = { type: 'string' };
const time: Schema = { type: 'string', format: 'date-time' };
const integer: Schema = { type: 'integer' };
const oneByDefault = { ...integer, default: 1 };
const textMap: Schema = { type: 'object', additionalProperties: text };
const anyObject = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };

function object(properties: Record<string, Schema>, required?: string[]): Schema {
  return { type: 'object', properties, ...(required && { required }) };
}

function listOf(items: Schema): Schema {
  return { type: 'array', items };
}

function choice(...values: string[]): Schema & { enum: string[] } {
  return { type: 'string', enum: values };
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
  authoritativeAPI: choice('MachineAPI', 'ClusterAPI'),
});

const machineStatus = object({
  ...texts('phase', 'errorReason', 'errorMessage'),
  lastUpdated: time,
  conditions,
  addresses: listOf(object(texts('type', 'address'), ['type', 'address'])),
  nodeRef: object(texts('apiVersion', 'kind', 'name', 'namespace', 'uid', 'resourceVersion', 'fieldPath')),
  providerStatus: anyObject,
  authoritativeAPI: choice('MachineAPI', 'ClusterAPI', 'Migrating'),
});

const machineSetSpec = object({
  replicas: oneByDefault,
  minReadySeconds: integer,
  deletePolicy: choice('Random', 'Newest', 'Oldest'),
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

function definition(kind: string, spec: Schema, status: Schema, columns: Column[]): V1CustomResourceDefinition {
  const names = { kind, plural: `${kind.toLowerCase()}s` };
  const schema = object({ ...texts('apiVersion', 'kind'), metadata: { type: 'object' }, spec, status });
  return customResource({ group: GROUP, version: 'v1beta1', names, schema, columns });
}

function markPath(map: 'labels' | 'annotations', name: string): string {
  return `.metadata.${map}.${GROUP.replaceAll('.', '\\.')}/${name}`;
}

/** Enough of OpenShift's Machine API to hold its objects on plain Kubernetes. OpenShift brings its own definitions. */
export const openShiftCrds: readonly V1CustomResourceDefinition[] = [
  definition('Machine', machineSpec, machineStatus, [
    column('Phase', '.status.phase'),
    column('Type', markPath('labels', 'instance-type')),
    column('Zone', markPath('labels', 'zone')),
    column('Node', '.status.nodeRef.name'),
    column('State', markPath('annotations', 'instance-state')),
    column('ProviderID', '.spec.providerID', 'string', 1),
  ]),
  definition('MachineSet', machineSetSpec, machineSetStatus, [
    column('Desired', '.spec.replicas', 'integer'),
    column('Current', '.status.replicas', 'integer'),
    column('Ready', '.status.readyReplicas', 'integer'),
  ]),
];
