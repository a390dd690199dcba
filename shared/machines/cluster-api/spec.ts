import * as z from 'zod';
import { isObjectName } from '../../kubernetes/objects.ts';
import { isObject, type Json } from '../../text/json.ts';
import { limited, MAX_DISKS, MAX_PORTS, Name, PortTag, ServerTags } from '../server-limits.ts';

const Text = Name.optional();
const Flag = z.boolean().optional();
const Tags = z.array(Name).optional();
const Size = z
  .int()
  .min(1, 'must be at least 1.')
  .max(2 ** 31 - 1);

const Filter = z.object({
  name: Text,
  description: Text,
  projectID: Text,
  tags: Tags,
  tagsAny: Tags,
  notTags: Tags,
  notTagsAny: Tags,
});
const SubnetFilter = Filter.extend({
  cidr: Text,
  gatewayIP: Text,
  ipVersion: z.int().optional(),
  ipv6AddressMode: Text,
  ipv6RAMode: Text,
});
const Reference = z.object({ id: Text, filter: Filter.optional() });
export const SubnetReference = z.object({ id: Text, filter: SubnetFilter.optional() });
export type SubnetReference = z.infer<typeof SubnetReference>;
const ByName = z.object({ id: Text, filter: z.object({ name: Text }).optional() });

export const IdentityRef = z.object({
  name: z.string().refine(isObjectName, 'is not a valid Kubernetes name.'),
  cloudName: Name,
  region: Text,
  type: z.enum(['Secret', 'ClusterIdentity']).optional(),
});
export type IdentityRef = z.infer<typeof IdentityRef>;

const Volume = z.object({
  type: Text,
  availabilityZone: z.object({ from: z.enum(['Name', 'Machine']).optional(), name: Text }).optional(),
});
export type Volume = z.infer<typeof Volume>;

const Port = z.object({
  network: Reference.optional(),
  fixedIPs: limited(z.object({ subnet: SubnetReference.optional(), ipAddress: Text })),
  securityGroups: limited(Reference),
  enablePortSecurity: Flag,
  trunk: Flag,
  profile: z.object({ ovsHWOffload: Flag, trustedVF: Flag }).optional(),
  nameSuffix: Text,
  description: Text,
  tags: limited(PortTag),
  adminStateUp: Flag,
  macAddress: Text,
  allowedAddressPairs: limited(z.object({ ipAddress: Name, macAddress: Text })),
  hostID: Text,
  vnicType: Text,
  propagateUplinkStatus: Flag,
  valueSpecs: limited(z.object({ name: Name, key: Name, value: z.string().default('') })),
});
export type Port = z.infer<typeof Port>;
export const DEFAULT_PORT: Port = Port.parse({});

/** The `spec` of an OpenStackMachine in v1beta2, and of a MachineqMachine. */
export const MachineSpec = z.object({
  providerID: z.string().optional(),
  identityRef: IdentityRef.optional(),
  flavor: ByName,
  image: z.object({
    id: Text,
    filter: z.object({ name: Text, tags: Tags }).optional(),
    imageRef: z.object({ name: Name }).optional(),
  }),
  sshKeyName: Text,
  configDrive: Flag,
  trunk: Flag,
  tags: ServerTags.default([]),
  serverMetadata: limited(
    z.object({
      key: z.string().regex(/^[a-zA-Z0-9_:. -]{1,255}$/, 'takes 1 to 255 letters, digits, spaces and "-_:.".'),
      value: Name.default(''),
    }),
    1000,
  ),
  securityGroups: limited(Reference),
  ports: limited(Port, MAX_PORTS),
  rootVolume: Volume.extend({ sizeGiB: Size }).optional(),
  additionalBlockDevices: limited(
    z.object({
      name: z.string().regex(/^[^,/]{1,60}$/, 'takes 1 to 60 characters, without "," or "/".'),
      sizeGiB: Size,
      storage: z.object({ type: z.enum(['Local', 'Volume'], 'must be Volume or Local.'), volume: Volume.optional() }),
    }),
    MAX_DISKS,
  ),
  serverGroup: ByName.optional(),
  schedulerHintAdditionalProperties: limited(
    z.object({
      name: Name,
      value: z.object({
        type: z.enum(['Bool', 'String', 'Number']),
        bool: Flag,
        string: Text,
        number: z.int().optional(),
      }),
    }),
  ),
  floatingIPPoolRef: z.object({ apiGroup: Text, kind: Name, name: Name }).optional(),
});
export type MachineSpec = z.infer<typeof MachineSpec>;

/** A spec of either version in the v1beta2 form, so that an upgrade of the CRD does not look like an edit. */
export function upgraded(spec: unknown): unknown {
  if (!isObject(spec)) return spec;
  const { flavorID, ...rest } = spec;
  const flavor = flavorID
    ? { id: flavorID }
    : typeof spec.flavor === 'string'
      ? { filter: { name: spec.flavor } }
      : spec.flavor;
  return withPorts({ ...rest, ...(flavor !== undefined && { flavor }) }, 'disablePortSecurity', 'enablePortSecurity');
}

/** The v1beta1 form of a v1beta2 spec. */
export function downgraded(spec: Json): Json {
  const { flavor, ...rest } = spec;
  const { id, filter } = ByName.safeParse(flavor).data ?? {};
  return withPorts(
    { ...(id ? { flavorID: id } : { flavor: filter?.name }), ...rest },
    'enablePortSecurity',
    'disablePortSecurity',
  );
}

/** Replaces a flag of each port with its opposite. */
function withPorts(spec: Json, from: string, to: string): Json {
  if (!Array.isArray(spec.ports)) return spec;
  const ports = spec.ports.map((port: unknown) => {
    if (!isObject(port) || typeof port[from] !== 'boolean') return port;
    const { [from]: flag, ...others } = port;
    return { ...others, [to]: !flag };
  });
  return { ...spec, ports };
}
