import * as z from 'zod';
import type { KubeObject } from '../../kubernetes/objects.ts';
import { readProviderSpec } from '../../machines/openshift/api.ts';
import { readSpec } from '../../machines/spec-reader.ts';
import type { Placement } from './checked-kind.ts';
import { bodyFaults, sharedAddressFaults } from './openshift.ts';
import { error, type Fault, mapAt, valueAt, warning } from './problems.ts';
import { mapFaults, metadataFaults, objectFaults, selectorFaults } from './surroundings.ts';

const MACHINE_TYPE = 'machines_v1beta1_machine_openshift_io';
export const CONTROL_PLANE_TEMPLATE = ['spec', 'template', MACHINE_TYPE];
export const CONTROL_PLANE_SPEC = [...CONTROL_PLANE_TEMPLATE, 'spec', 'providerSpec', 'value'];
const DOMAINS = [...CONTROL_PLANE_TEMPLATE, 'failureDomains'];

const FailureDomain = z
  .object({
    availabilityZone: z
      .string()
      .regex(/^[^: ]{1,63}$/, 'takes up to 63 characters, without ":" or spaces.')
      .optional(),
    rootVolume: z
      .object({
        availabilityZone: z
          .string()
          .regex(/^[^ ]{1,63}$/, 'takes up to 63 characters, without spaces.')
          .optional(),
        volumeType: z.string().max(255, 'is longer than 255 characters.'),
      })
      .optional(),
  })
  .refine((domain) => domain.availabilityZone ?? domain.rootVolume, 'needs an availabilityZone or a rootVolume.')
  .refine(({ availabilityZone, rootVolume }) => !availabilityZone || !rootVolume || rootVolume.availabilityZone, {
    path: ['rootVolume', 'availabilityZone'],
    message: 'is required, because the failure domain has an availabilityZone.',
  });
const FailureDomains = z
  .object({
    platform: z.literal('OpenStack', 'must be OpenStack.').optional(),
    openstack: z.array(FailureDomain).optional(),
  })
  .refine(({ platform, openstack }) => !platform === !openstack, 'needs both platform and openstack, or neither.');

export function controlPlaneReplicas(set: unknown): unknown {
  return valueAt(set, ['spec', 'replicas']) ?? 3;
}

export function controlPlaneSetFaults(set: unknown): Fault[] {
  const replicas = controlPlaneReplicas(set);
  const { errors, warnings } = readSpec(valueAt(set, DOMAINS) ?? {}, FailureDomains);
  return [
    ...objectFaults(set),
    ...mapFaults(set, ['spec'], ['replicas', 'selector', 'template', 'state', 'strategy', 'machineNamePrefix']),
    ...(replicas === 3 || replicas === 5 ? [] : [error(['spec', 'replicas'], 'must be 3 or 5.')]),
    ...mapFaults(set, ['spec', 'template'], ['machineType', MACHINE_TYPE]),
    ...mapFaults(set, CONTROL_PLANE_TEMPLATE, ['metadata', 'spec', 'failureDomains']),
    ...metadataFaults(set, [...CONTROL_PLANE_TEMPLATE, 'metadata']),
    ...selectorFaults(set, CONTROL_PLANE_TEMPLATE),
    ...bodyFaults(set, CONTROL_PLANE_TEMPLATE),
    ...sharedAddressFaults(set, CONTROL_PLANE_SPEC, replicas),
    ...errors.map(({ path, message }) => error([...DOMAINS, ...path], message)),
    ...warnings.map(({ path, message }) => warning([...DOMAINS, ...path], message)),
  ];
}

/** The set once for each failure domain, whose settings replace those of the provider spec. */
export function inFailureDomains(set: KubeObject): Placement[] {
  const domains = readSpec(valueAt(set, DOMAINS) ?? {}, FailureDomains).spec?.openstack ?? [];
  const { fields } = readProviderSpec('machine', valueAt(set, CONTROL_PLANE_SPEC));
  return domains.map(({ availabilityZone, rootVolume }, index) => {
    const replaced = {
      ...(availabilityZone && { availabilityZone }),
      // A failure domain gives no root volume to a spec that has none.
      ...(rootVolume && 'rootVolume' in fields && { rootVolume: { ...mapAt(fields, ['rootVolume']), ...rootVolume } }),
    };
    const object = structuredClone(set);
    mapAt(object, CONTROL_PLANE_SPEC.slice(0, -1)).value = { ...fields, ...replaced };
    const domain = [...DOMAINS, 'openstack', index];
    return { object, pathOf: (path) => [...(`${path[0]}` in replaced ? domain : CONTROL_PLANE_SPEC), ...path] };
  });
}
