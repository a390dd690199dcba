export const GROUP_POLICIES = ['anti-affinity', 'soft-anti-affinity', 'affinity', 'soft-affinity'] as const;
export type GroupPolicy = (typeof GROUP_POLICIES)[number];

/** A Neutron query, with the spec field it came from for error messages. */
export interface Selector {
  field: string;
  query: Record<string, string>;
}

export interface Named {
  field: string;
  id?: string;
  name?: string;
}

export interface AddressPair {
  ipAddress: string;
  macAddress?: string;
}

export interface PortSpec {
  field: string;
  name: string;
  description?: string;
  /** Absent: the network of the first subnet. */
  network?: Selector;
  /** An entry without a subnet needs the network to have exactly one. */
  fixedIps: { subnet?: Selector; address?: string }[];
  securityGroups: Selector[];
  addressPairs: AddressPair[];
  tags: string[];
  trunk: boolean;
  portSecurity?: boolean;
  /** Further attributes, under Neutron's own names. */
  attributes: Record<string, unknown>;
}

export interface DiskSpec {
  field: string;
  /** `root` is the disk that the server boots from. */
  name: string;
  sizeGiB: number;
  /** Absent: a blank local disk. */
  volume?: {
    type?: string;
    zone?: string;
    /** With no `zone`, use the server's if block storage has one of that name. */
    followServerZone: boolean;
  };
}

/** A server as any Machine API asks for it, before names are resolved. */
export interface ServerSpec {
  /** `orId`: if no flavor has that name, it is an id. */
  flavor: Named & { orId?: boolean };
  image: Named & { tags?: string[] };
  keyPair?: Named & { name: string };
  zone?: Named & { name: string };
  tags: string[];
  /** There is no stock controller that could take this server back. */
  withoutStockTags?: boolean;
  metadata: Record<string, string>;
  schedulerHints?: Record<string, unknown>;
  configDrive: boolean;
  ports: PortSpec[];
  disks: DiskSpec[];
  /** With a `policy`, the group is machineq's to make and to remove. */
  serverGroup?: Named & { createIfMissing: boolean; policy?: GroupPolicy };
  floatingIp?: { field: string; address: string };
  /** One that a pool lends. It is never allocated or released here. */
  lentIp?: { field: string; address: string };
}

export interface ResolvedPort {
  field: string;
  name: string;
  description?: string;
  tags: string[];
  trunk: boolean;
  /** The create request's attributes, under Neutron's own names. */
  attributes: Record<string, unknown>;
}

export interface ResolvedVolume {
  field: string;
  disk: string;
  name: string;
  description: string;
  sizeGiB: number;
  type?: string;
  zone?: string;
  imageId?: string;
}

/** A spec whose names were all found in the cloud. */
export interface ResolvedSpec {
  serverSpec: ServerSpec;
  flavorId: string;
  flavorName: string;
  imageId: string;
  ports: ResolvedPort[];
  volumes: ResolvedVolume[];
  /** Without an id, the group has yet to be created. */
  serverGroup?: { id?: string; name: string };
}

export function volumeName(machine: string, disk: string): string {
  return `${machine}-${disk}`;
}

export function volumeDescription(machine: string, disk: string): string {
  return disk === 'root' ? `Root volume for ${machine}` : `Additional block device for ${machine}`;
}
