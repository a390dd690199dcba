import * as z from 'zod';
import { isObjectName } from '../../kubernetes/objects.ts';
import { looksLikeMark } from '../../lifecycle/marks.ts';
import type { CredentialsRef } from '../../lifecycle/record.ts';
import { limited, MAX_DISKS, MAX_PORTS, Name, ServerMetadata, ServerTags } from '../server-limits.ts';
import { ineffective } from '../spec-reader.ts';

const Text = Name.optional();
const Flag = z.boolean().optional();
const Ip = z.union([z.ipv4(), z.ipv6()], 'must be an IP address.');
/** Neutron takes longer tags than Nova does. */
const PortTag = Name.min(1, 'is empty.').refine(
  (tag) => !looksLikeMark(tag),
  'looks like an ownership mark, which only machineq may set.',
);
/** In real files, and never acted on by any controller. */
const Inert = z.unknown().optional();
const IGNORED = ineffective('has no effect, as under the stock controller.');

const ObjectName = z.string().refine(isObjectName, 'is not a valid Kubernetes name.');
const SecretRef = z.object({ name: ObjectName, namespace: ObjectName.optional() });
export const CloudRef = z.object({ cloudsSecret: SecretRef, cloudName: Name });

export function credentialsOf(
  { cloudsSecret, cloudName }: z.infer<typeof CloudRef>,
  namespace: string,
): CredentialsRef {
  return { namespace: cloudsSecret.namespace ?? namespace, secret: cloudsSecret.name, cloudName };
}

const Filter = z.object({
  id: Text,
  name: Text,
  description: Text,
  projectId: Text,
  tenantId: Text,
  tags: z.string().optional(),
  tagsAny: z.string().optional(),
  notTags: z.string().optional(),
  notTagsAny: z.string().optional(),
  limit: IGNORED,
  marker: IGNORED,
  sortKey: IGNORED,
  sortDir: IGNORED,
});
const NetworkFilter = Filter.extend({ status: IGNORED, adminStateUp: IGNORED, shared: IGNORED });
const SubnetFilter = Filter.extend({
  ipVersion: z.int().optional(),
  gateway_ip: Text,
  cidr: Text,
  ipv6AddressMode: Text,
  ipv6RaMode: Text,
  networkId: IGNORED,
  subnetpoolId: IGNORED,
  enableDhcp: IGNORED,
});
export type AnyFilter = Partial<z.infer<typeof SubnetFilter>>;

const PortOptions = z.object({
  vnicType: Text,
  profile: z.record(z.string(), z.string()).optional(),
  portSecurity: Flag,
});
export type PortOptions = z.infer<typeof PortOptions>;

const Network = PortOptions.extend({
  uuid: Text,
  filter: NetworkFilter.optional(),
  subnets: limited(
    z.object({ uuid: Text, filter: SubnetFilter.optional(), portTags: limited(PortTag), portSecurity: IGNORED }),
    MAX_PORTS,
  ),
  noAllowedAddressPairs: Flag,
  portTags: limited(PortTag),
  fixedIp: ineffective('has no effect, as under the stock controller. Use ports[].fixedIPs.'),
});

const Port = PortOptions.extend({
  networkID: Text,
  nameSuffix: Text,
  description: Text,
  tags: limited(PortTag),
  adminStateUp: Flag,
  macAddress: Text,
  fixedIPs: limited(z.object({ subnetID: Text, ipAddress: Ip.optional() })),
  securityGroups: limited(Name.min(1, 'is empty.')),
  allowedAddressPairs: limited(z.object({ ipAddress: Name, macAddress: Text })),
  trunk: Flag,
  tenantID: IGNORED,
  projectID: IGNORED,
  hostID: IGNORED,
});

const BlockDevice = z.object({
  name: z.string().regex(/^[^,/]{1,60}$/, 'takes 1 to 60 characters, without "," or "/".'),
  sizeGiB: z.int().min(1, 'must be at least 1.'),
  storage: z.object({
    type: z.enum(['Volume', 'Local'], 'must be Volume or Local.'),
    volume: z.object({ type: Text, availabilityZone: Text }).optional(),
  }),
});

/** `spec.providerSpec.value`. Its apiVersion and kind are never checked, because old clusters spell them many ways. */
export const ProviderSpec = CloudRef.extend({
  apiVersion: Inert,
  kind: Inert,
  metadata: Inert,
  primarySubnet: Inert,
  sshUserName: Inert,
  userDataSecret: SecretRef.partial().optional(),
  flavor: Name,
  image: Text,
  keyName: Text,
  availabilityZone: Text,
  tags: ServerTags.default([]),
  serverMetadata: ServerMetadata.default({}),
  configDrive: Flag,
  trunk: Flag,
  securityGroups: limited(z.object({ uuid: Text, name: Text, filter: Filter.optional() })),
  networks: limited(Network, MAX_PORTS),
  ports: limited(Port, MAX_PORTS),
  serverGroupID: Text,
  serverGroupName: Text,
  rootVolume: z
    .object({
      sourceUUID: Text,
      diskSize: z.int().min(0, 'may not be negative.').optional(),
      volumeType: Text,
      availabilityZone: Text,
      sourceType: Inert,
      deviceType: Inert,
    })
    .optional(),
  additionalBlockDevices: limited(BlockDevice, MAX_DISKS),
  floatingIP: Ip.optional(),
});
export type ProviderSpec = z.infer<typeof ProviderSpec>;

/** Editing these changes nothing about the server. */
export const NOT_SERVER_FIELDS = [
  'apiVersion',
  'kind',
  'metadata',
  'primarySubnet',
  'sshUserName',
  'cloudsSecret',
  'cloudName',
];
