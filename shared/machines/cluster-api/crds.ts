import type {
  V1CustomResourceColumnDefinition as Column,
  V1CustomResourceDefinition,
  V1JSONSchemaProps as Schema,
} from '@kubernetes/client-node';
import * as z from 'zod';
import { column, customResource } from '../../kubernetes/crds.ts';
import { CORE_GROUP, INFRA_GROUP, MACHINEQ_MACHINES, MACHINEQ_TEMPLATES, type NamedKind } from './kinds.ts';
import { MachineSpec } from './spec.ts';

const VERSION = 'v1beta2';

/** The name that clusterctl knows this provider by. */
export const PROVIDER_LABEL = { [`${CORE_GROUP}/provider`]: 'infrastructure-machineq' };

const LABELS = {
  ...PROVIDER_LABEL,
  // One version meets both of Cluster API's contracts.
  [`${CORE_GROUP}/v1beta1`]: VERSION,
  [`${CORE_GROUP}/v1beta2`]: VERSION,
  // Without it, `clusterctl move` would leave these objects behind.
  [`clusterctl.${CORE_GROUP}`]: '',
};

const Text = z.string().optional();
const TextMap = z.record(z.string(), z.string()).optional();

const MachineStatus = z.object({
  initialization: z.object({ provisioned: z.boolean().optional() }).optional(),
  ready: z.boolean().optional(),
  failureReason: Text,
  failureMessage: Text,
  instanceID: Text,
  instanceState: Text,
  failureDomain: Text,
  addresses: z.array(z.object({ type: z.string(), address: z.string() })).optional(),
  conditions: z
    .array(
      z.object({
        type: z.string(),
        status: z.enum(['True', 'False', 'Unknown']),
        reason: z.string(),
        message: z.string(),
        observedGeneration: z.int().optional(),
        lastTransitionTime: z.string(),
      }),
    )
    .optional(),
});

const TemplateSpec = z.object({
  template: z.object({ metadata: z.object({ labels: TextMap, annotations: TextMap }).optional(), spec: MachineSpec }),
});
const TemplateStatus = z.object({ capacity: TextMap, observedGeneration: z.int().optional(), gpusWritten: Text });

/** A default would rewrite what was applied, and an unbounded integer needs no bounds. */
function schemaOf(spec: z.ZodType, status: z.ZodType): Schema {
  const whole = z.object({ apiVersion: Text, kind: Text, spec, status: status.optional() });
  const schema = z.toJSONSchema(whole, {
    target: 'openapi-3.0',
    io: 'input',
    override: ({ jsonSchema }) => {
      delete jsonSchema.default;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  }) as Schema;
  return { ...schema, properties: { ...schema.properties, metadata: { type: 'object' } } };
}

function definition(
  { kind, plural }: NamedKind,
  shortName: string,
  schema: Schema,
  columns: Column[],
): V1CustomResourceDefinition {
  const names = { kind, plural, shortNames: [shortName], categories: ['cluster-api'] };
  return customResource({ group: INFRA_GROUP, version: VERSION, names, labels: LABELS, schema, columns });
}

export const machineqCrds: readonly V1CustomResourceDefinition[] = [
  definition(MACHINEQ_MACHINES, 'mqm', schemaOf(MachineSpec, MachineStatus), [
    column('Cluster', '.metadata.labels.cluster\\.x-k8s\\.io/cluster-name'),
    column('Ready', '.status.conditions[?(@.type=="Ready")].status'),
    column('Reason', '.status.conditions[?(@.type=="Reconciled")].reason'),
    column('State', '.status.instanceState'),
    column('Machine', '.metadata.ownerReferences[?(@.kind=="Machine")].name'),
    column('ProviderID', '.spec.providerID', 'string', 1),
  ]),
  definition(MACHINEQ_TEMPLATES, 'mqmt', schemaOf(TemplateSpec, TemplateStatus), [
    column('Flavor', '.spec.template.spec.flavor.filter.name'),
    column('CPU', '.status.capacity.cpu'),
    column('Memory', '.status.capacity.memory'),
  ]),
];
