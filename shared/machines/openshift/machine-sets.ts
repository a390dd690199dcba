import * as z from 'zod';
import { Metadata } from '../../kubernetes/objects.ts';
import { digest } from '../../text/json.ts';
import type { Templates } from '../machine-api.ts';
import { readSpec } from '../spec-reader.ts';
import { GROUP } from './object.ts';
import { CloudRef, credentialsOf } from './provider-spec.ts';

const AUTOSCALER = 'capacity.cluster-autoscaler.kubernetes.io';
/** What the figures were looked up for, so that an edit of the flavor is noticed. */
const SOURCE_ANNOTATION = 'machineq.io/capacity-of';
const KEYS = [`${GROUP}/vCPU`, `${GROUP}/memoryMb`, `${AUTOSCALER}/cpu`, `${AUTOSCALER}/memory`];

const MachineSet = z.object({
  metadata: Metadata,
  spec: z.object({ template: z.object({ spec: z.object({ providerSpec: z.object({ value: z.unknown() }) }) }) }),
  status: z.object({ authoritativeAPI: z.string().optional() }).optional(),
});
const Sized = CloudRef.extend({ flavor: z.string() });

export const machineSets: Templates = {
  resource: { apiVersion: `${GROUP}/v1beta1`, plural: 'machinesets', kind: 'MachineSet' },
  lacksCapacity: (object) => {
    const set = MachineSet.safeParse(object).data;
    const spec = set && readSpec(set.spec.template.spec.providerSpec.value, Sized, { scalarsAsText: true }).spec;
    if (!spec || set.metadata.deletionTimestamp || (set.status?.authoritativeAPI ?? 'MachineAPI') !== 'MachineAPI')
      return undefined;
    const { namespace = '', annotations = {} } = set.metadata;
    const source = digest(spec, 12);
    if (annotations[SOURCE_ANNOTATION] === source && KEYS.every((key) => key in annotations)) return undefined;
    return {
      flavor: { field: 'flavor', name: spec.flavor },
      credentials: () => Promise.resolve(credentialsOf(spec, namespace)),
      report: ({ vcpus, ram }) => {
        const figures = [`${vcpus}`, `${ram}`, `${vcpus}`, `${ram}Mi`];
        const sized = Object.fromEntries(KEYS.map((key, index) => [key, figures[index]]));
        return { patch: { metadata: { annotations: { ...sized, [SOURCE_ANNOTATION]: source } } } };
      },
    };
  },
};
