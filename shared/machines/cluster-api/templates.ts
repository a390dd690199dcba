import * as z from 'zod';
import { TransientError } from '../../errors/errors.ts';
import { KubeObject, Metadata } from '../../kubernetes/objects.ts';
import type { CredentialsRef } from '../../lifecycle/record.ts';
import { gpuFigures } from '../gpu-figures.ts';
import type { ClusterReader, Templates } from '../machine-api.ts';
import { NOTHING_RELATED, withRelated } from '../related.ts';
import { credentialsOf } from './identity.ts';
import { MACHINEQ_TEMPLATES } from './kinds.ts';
import { readMachineSpec } from './server-spec.ts';
import { surroundingsOf } from './surroundings.ts';

const Template = KubeObject.extend({
  metadata: Metadata,
  spec: z.object({ template: z.object({ spec: z.unknown() }) }),
  status: z
    .object({
      observedGeneration: z.number().optional(),
      capacity: z.record(z.string(), z.coerce.string()).optional(),
      gpusWritten: z.string().optional(),
    })
    .optional(),
});

export const machineqTemplates: Templates = {
  resource: MACHINEQ_TEMPLATES,
  lacksCapacity: (object, aliases) => {
    const template = Template.safeParse(object).data;
    const spec = template && readMachineSpec(template.spec.template.spec).spec;
    const { metadata } = object;
    if (!spec || metadata.deletionTimestamp) return undefined;
    // It is new, or a ClusterClass's. A Cluster that takes it on changes it, which brings it here again.
    if (!spec.identityRef && surroundingsOf(metadata, NOTHING_RELATED).clusterName === undefined) return undefined;
    const { observedGeneration, capacity = {}, gpusWritten } = template.status ?? {};
    const extended = Object.entries(capacity).filter(([name]) => name.includes('/'));
    const gpus = gpuFigures(Object.fromEntries(extended), gpusWritten, metadata.generation, aliases);
    if (observedGeneration === metadata.generation && gpus.current) return undefined;

    const credentials = async ({ kube }: ClusterReader): Promise<CredentialsRef> => {
      const inherited = spec.identityRef
        ? undefined
        : await withRelated(kube, metadata.namespace, (related) => surroundingsOf(metadata, related));
      const found = credentialsOf(
        spec.identityRef ?? inherited?.infrastructure?.spec?.identityRef,
        metadata.namespace ?? '',
      );
      if (found) return found;
      if (!inherited?.infrastructure)
        throw new TransientError(
          'WaitingForClusterInfrastructure',
          "The template's Cluster has no OpenStackCluster yet.",
        );
      throw new TransientError(
        'CredentialsInvalid',
        'Neither the template nor its OpenStackCluster has an identityRef.',
      );
    };
    return {
      flavor: { field: 'flavor', id: spec.flavor.id, name: spec.flavor.filter?.name },
      credentials,
      report: ({ vcpus, ram, resources }) => {
        const { changes, note } = gpus.replacedBy(
          Object.fromEntries([...resources].map(([name, count]) => [name, `${count}`])),
        );
        const status = {
          capacity: { cpu: `${vcpus}`, memory: `${ram}Mi`, ...changes },
          observedGeneration: metadata.generation,
          gpusWritten: note,
        };
        return { subresource: 'status', patch: { status } };
      },
    };
  },
};
