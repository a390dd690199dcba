import * as z from 'zod';
import type { KubeClient } from '../../kubernetes/client.ts';
import { KubeObject, Metadata } from '../../kubernetes/objects.ts';
import { NVIDIA_GPU } from '../../openstack/gpus.ts';
import { digest } from '../../text/json.ts';
import { gpuFigures } from '../gpu-figures.ts';
import type { Size, Templates } from '../machine-api.ts';
import { noneIfNotServed } from '../related.ts';
import { readSpec } from '../spec-reader.ts';
import { GROUP } from './object.ts';
import { CloudRef, credentialsOf } from './provider-spec.ts';

const AUTOSCALER = 'capacity.cluster-autoscaler.kubernetes.io';
/** What the figures were looked up for, so that an edit of the flavor is noticed. */
const SOURCE_ANNOTATION = 'machineq.io/capacity-of';
/** The autoscaler's figures that we wrote, as `cpu=4,memory=8192Mi`. Any other value is someone's own, and stays. */
const WRITTEN_ANNOTATION = 'machineq.io/capacity-written';
// These two are the provider's: the stock controller overwrites them as well.
const VCPU = `${GROUP}/vCPU`;
const MEMORY_MB = `${GROUP}/memoryMb`;
const KEYS = [VCPU, MEMORY_MB, `${AUTOSCALER}/cpu`, `${AUTOSCALER}/memory`];
/** Apart from the two notes above, which an earlier release rewrites without knowing of GPUs. */
const GPUS_ANNOTATION = 'machineq.io/gpus-written';
const GPU_COUNT = `${AUTOSCALER}/gpu-count`;
const GPU_TYPE = `${AUTOSCALER}/gpu-type`;
const DRA_DRIVER = `${AUTOSCALER}/dra-driver`;
/** It has no type, and is taken for NVIDIA's. */
const OLD_GPU_COUNT = `${GROUP}/GPU`;
const GPU_KEYS = [GPU_COUNT, GPU_TYPE, DRA_DRIVER, OLD_GPU_COUNT];

const MachineSet = z.object({
  metadata: Metadata,
  spec: z.object({
    replicas: z.number().optional(),
    template: z.object({ spec: z.object({ providerSpec: z.object({ value: z.unknown() }) }) }),
  }),
  status: z.object({ authoritativeAPI: z.string().optional() }).optional(),
});
const Sized = CloudRef.extend({ flavor: z.string() });

export const machineSets: Templates = {
  resource: { apiVersion: `${GROUP}/v1beta1`, plural: 'machinesets', kind: 'MachineSet' },
  lacksCapacity: (object, aliases) => {
    const set = MachineSet.safeParse(object).data;
    const spec = set && readSpec(set.spec.template.spec.providerSpec.value, Sized, { scalarsAsText: true }).spec;
    if (!spec || set.metadata.deletionTimestamp || (set.status?.authoritativeAPI ?? 'MachineAPI') !== 'MachineAPI')
      return undefined;
    const { namespace = '', annotations = {} } = set.metadata;
    const source = digest(spec, 12);
    const shown = Object.entries(annotations).filter(([key]) => GPU_KEYS.includes(key));
    const gpus = gpuFigures(Object.fromEntries(shown), annotations[GPUS_ANNOTATION], source, aliases);
    if (annotations[SOURCE_ANNOTATION] === source && gpus.current && KEYS.every((key) => key in annotations))
      return undefined;
    return {
      flavor: { field: 'flavor', name: spec.flavor },
      credentials: () => Promise.resolve(credentialsOf(spec, namespace)),
      report: ({ vcpus, ram, resources }) => {
        const ours = Object.entries({ cpu: `${vcpus}`, memory: `${ram}Mi` }).filter(([name]) =>
          isOursToSet(name, annotations),
        );
        const { changes, note } = gpus.replacedBy(gpuAnnotations(resources, gpus.theirs));
        const sized = {
          [VCPU]: `${vcpus}`,
          [MEMORY_MB]: `${ram}`,
          ...Object.fromEntries(ours.map(([name, figure]) => [`${AUTOSCALER}/${name}`, figure])),
          [WRITTEN_ANNOTATION]: ours.map((pair) => pair.join('=')).join(','),
          [SOURCE_ANNOTATION]: source,
          ...changes,
          [GPUS_ANNOTATION]: note,
        };
        return { patch: { metadata: { annotations: sized } } };
      },
    };
  },
};

/** The provider spec of the Machines that the set makes. Undefined if it is gone, or makes none. */
export async function providerSpecOfSet(kube: KubeClient, namespace: string, name: string): Promise<unknown> {
  const object = await kube.get({ ...machineSets.resource, namespace, name }, KubeObject).catch(noneIfNotServed);
  const set = MachineSet.safeParse(object).data;
  return set && set.spec.replicas !== 0 && !set.metadata.deletionTimestamp
    ? set.spec.template.spec.providerSpec.value
    : undefined;
}

/** None of these may overrule what someone wrote under another of the keys. */
function gpuAnnotations(resources: Size['resources'], theirs: Record<string, string>): Record<string, string> {
  // The annotations have room for one resource.
  const names = [...resources.keys()];
  const name = names.find((one) => one === theirs[GPU_TYPE]) ?? names.find((one) => /gpu/i.test(one)) ?? names[0];
  if (name === undefined) return {};
  const type = DRA_DRIVER in theirs ? undefined : (theirs[GPU_TYPE] ?? name);
  const count = GPU_COUNT in theirs || OLD_GPU_COUNT in theirs ? undefined : `${resources.get(name)}`;
  return {
    ...(type && { [GPU_TYPE]: type }),
    ...(count && { [GPU_COUNT]: count }),
    ...(count && type === NVIDIA_GPU && { [OLD_GPU_COUNT]: count }),
  };
}

function isOursToSet(name: string, annotations: Record<string, string>): boolean {
  const present = annotations[`${AUTOSCALER}/${name}`];
  // Earlier releases kept no list, but always wrote the same figures under both kinds of key.
  const implied = SOURCE_ANNOTATION in annotations ? `cpu=${annotations[VCPU]},memory=${annotations[MEMORY_MB]}Mi` : '';
  return (
    present === undefined || (annotations[WRITTEN_ANNOTATION] ?? implied).split(',').includes(`${name}=${present}`)
  );
}
