import type {
  V1CustomResourceColumnDefinition,
  V1CustomResourceDefinition,
  V1CustomResourceDefinitionNames,
  V1JSONSchemaProps,
} from '@kubernetes/client-node';

interface CustomResource {
  group: string;
  version: string;
  names: V1CustomResourceDefinitionNames;
  labels?: Record<string, string>;
  /** Spelt as on the wire (`enum`, not the model's `_enum`): the library's serializer renames nothing under `items`. */
  schema: V1JSONSchemaProps;
  columns: V1CustomResourceColumnDefinition[];
}

export const AGE = column('Age', '.metadata.creationTimestamp', 'date');

/** With a priority above 0, kubectl shows the column only with `-o wide`. */
export function column(
  name: string,
  jsonPath: string,
  type = 'string',
  priority?: number,
): V1CustomResourceColumnDefinition {
  return { name, type, jsonPath, priority };
}

/** A namespaced kind with one version and a status. */
export function customResource({
  group,
  version,
  names,
  labels,
  schema,
  columns,
}: CustomResource): V1CustomResourceDefinition {
  const { kind, plural, ...aliases } = names;
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}`, labels },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind, listKind: `${kind}List`, plural, singular: kind.toLowerCase(), ...aliases },
      versions: [
        {
          name: version,
          served: true,
          storage: true,
          subresources: { status: {} },
          additionalPrinterColumns: [...columns, AGE],
          schema: { openAPIV3Schema: schema },
        },
      ],
    },
  };
}
