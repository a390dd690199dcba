export type QuotaName =
  | 'instances'
  | 'cores'
  | 'ram'
  | 'server_groups'
  | 'server_group_members'
  | 'port'
  | 'trunk'
  | 'floatingip'
  | 'volumes'
  | 'gigabytes';

/** A missing quota, or -1, is unlimited. */
export type Quotas = Partial<Record<QuotaName, number>>;

export interface Project {
  id: string;
  name: string;
  quotas: Quotas;
  /** Running totals. What can be counted is counted in its table instead. */
  used: { instances: number; cores: number; ram: number; gigabytes: number };
}

export interface User {
  id: string;
  name: string;
  password: string;
  /** Names of the projects where the user has a role. */
  projects: Set<string>;
  defaultProject?: string;
  keyPairs: Set<string>;
}

export interface ApplicationCredential {
  id: string;
  name: string;
  secret: string;
  user: User;
  project: Project;
}

export interface Token {
  user: User;
  project?: Project;
  credential?: ApplicationCredential;
  expiresAt: number;
  cachedUntil: number;
  revoked: boolean;
}

export interface Flavor {
  id: string;
  name: string;
  vcpus: number;
  ram: number;
  disk: number;
  ephemeral: number;
  extraSpecs: Record<string, string>;
}

/** How many servers of one kind the hosts can hold. What is not named matches any. */
export interface Room {
  flavorId?: string;
  zone?: string;
  serverGroupId?: string;
  servers: number;
}

export interface Image {
  id: string;
  name: string;
  status: string;
  tags: string[];
}

export interface ServerGroup {
  id: string;
  name: string;
  policy: string;
  projectId: string;
  userId: string;
  members: Set<string>;
}

export interface BlockDevice {
  source_type: 'volume' | 'image' | 'blank' | 'snapshot';
  destination_type?: 'volume' | 'local';
  uuid?: string;
  boot_index?: number | null;
  volume_size?: number;
  volume_type?: string | null;
  delete_on_termination?: boolean;
  guest_format?: string;
  tag?: string;
}

/** What a server was booted with, and what became of it. It outlives the server's row. */
export interface Boot {
  id: string;
  name: string;
  description: string | null;
  project: string;
  tags: string[];
  metadata: Record<string, string>;
  flavor: Flavor;
  imageId: string;
  keyName: string | null;
  askedZone?: string;
  /** The one asked for, or that of its volumes if it may not differ. Without one, the scheduler chooses. */
  requiredZone?: string;
  zone: string;
  portIds: string[];
  blockDevices: BlockDevice[];
  serverGroupId?: string;
  /** Base64, as it was sent. */
  userData?: string;
  configDrive: boolean;
  bootedBy: Actor;
  /** Times are the injected clock's, without the cloud's skew. */
  bootedAt: number;
  activeAt?: number;
  /** When its build ended in ERROR, and in what words. */
  failure?: { at: number; message: string };
  /** Who first asked for its deletion. It may not be gone yet. */
  deletedBy?: Actor;
  goneAt?: number;
}

export type Actor = 'api' | 'admin';

export interface BuildFailure {
  message: string;
  /** `scheduling` fails before any port is bound; `spawning` fails on the host, which then cleans up. */
  stage: 'scheduling' | 'spawning';
}

export interface Server {
  id: string;
  /** Position in the order of creation. */
  serial: number;
  boot: Boot;
  project: Project;
  userId: string;
  name: string;
  tags: string[];
  metadata: Record<string, string>;
  status: string;
  taskState: string | null;
  fault?: { code: number; message: string; created: string };
  locked: boolean;
  /** A server that never got a host is not in the cell, and stays visible while that is down. */
  hasHost: boolean;
  /** Set while the host builds it, which a deletion has to wait for. */
  spawning: boolean;
  doomedBy?: BuildFailure;
  /** Nova's cache of its network, which is what `addresses` shows. */
  cachedPortIds: string[];
  attachments: { volumeId: string; deleteOnTermination: boolean }[];
  /** Newest first. */
  actions: { action: string; at: number; requestId: string; byNova?: boolean }[];
  consoleLog?: string;
  /** The cloud's time, in whole seconds. */
  created: number;
  updated: number;
}

export interface Volume {
  id: string;
  project: Project;
  name: string | null;
  description: string | null;
  metadata: Record<string, string>;
  size: number;
  status: string;
  type: string;
  zone: string;
  imageId?: string;
  bootable: boolean;
  serverId?: string;
  created: number;
}

// Neutron's resources are kept as it sends them, since its filters and `fields` work on any attribute.

export interface NeutronResource {
  id: string;
  project_id: string;
  tenant_id: string;
  description: string;
  tags: string[];
  revision_number: number;
  created_at: string;
  updated_at: string;
}

export interface Network extends NeutronResource {
  name: string;
  status: string;
  admin_state_up: boolean;
  mtu: number;
  subnets: string[];
  shared: boolean;
  'router:external': boolean;
  port_security_enabled: boolean;
}

export interface Subnet extends NeutronResource {
  name: string;
  network_id: string;
  cidr: string;
  ip_version: 4 | 6;
  gateway_ip: string;
  enable_dhcp: boolean;
  ipv6_address_mode: string | null;
  ipv6_ra_mode: string | null;
}

export interface SecurityGroup extends NeutronResource {
  name: string;
}

export interface FixedIp {
  subnet_id: string;
  ip_address: string;
}

export interface Port extends NeutronResource {
  name: string;
  network_id: string;
  mac_address: string;
  admin_state_up: boolean;
  status: string;
  device_id: string;
  device_owner: string;
  fixed_ips: FixedIp[];
  port_security_enabled: boolean;
  security_groups: string[];
  allowed_address_pairs: { ip_address: string; mac_address: string }[];
  'binding:vnic_type': string;
  'binding:profile'?: Record<string, unknown>;
}

export interface SubPort {
  port_id: string;
  segmentation_type: string;
  segmentation_id: number;
}

export interface Trunk extends NeutronResource {
  name: string;
  port_id: string;
  status: string;
  admin_state_up: boolean;
  sub_ports: SubPort[];
}

export interface FloatingIp extends NeutronResource {
  floating_ip_address: string;
  floating_network_id: string;
  port_id: string | null;
  fixed_ip_address: string | null;
  status: string;
}

export interface PoolMember {
  id: string;
  name: string;
  address: string;
  protocol_port: number;
  subnet_id: string | null;
  tags: string[];
  provisioning_status: 'PENDING_CREATE' | 'ACTIVE' | 'PENDING_DELETE' | 'ERROR';
}

export interface Pool {
  id: string;
  name: string;
  provisioning_status: 'ACTIVE' | 'PENDING_UPDATE' | 'ERROR';
  members: PoolMember[];
}

export interface Balancer {
  id: string;
  name: string;
  project_id: string;
  provisioning_status: string;
  vip_address: string;
  pools: Pool[];
  /** A new member ends in ERROR if its name contains this. */
  failingMembers?: string;
}
