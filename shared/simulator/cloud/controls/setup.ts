import { AddressPool } from '../address-pool.ts';
import type { Flavor, Image, Quotas } from '../model.ts';
import { addServerGroup } from '../nova/server-groups.ts';
import type { CloudState } from '../state.ts';
import { byIdOrName, DEMO, networkNamed, projectNamed, required, userNamed } from './lookup.ts';

export const DEFAULT_PASSWORD = 'lab-password';

interface NeutronOptions {
  project?: string;
  description?: string;
  tags?: string[];
}

export interface NetworkOptions extends NeutronOptions {
  /** Each becomes a subnet. An IPv4 and an IPv6 one make it dual stack. */
  cidrs?: string[];
  /** Whether floating IPs can reach those subnets. */
  routed?: boolean;
  external?: boolean;
  shared?: boolean;
  portSecurity?: boolean;
}

export interface SubnetOptions extends NeutronOptions {
  name?: string;
  routed?: boolean;
  ipv6Mode?: 'slaac' | 'dhcpv6-stateful' | 'dhcpv6-stateless';
}

/** What the cloud offers, and to whom. Whatever adds something returns its id; the project defaults to `demo`. */
export class Setup {
  private readonly state: CloudState;

  constructor(state: CloudState) {
    this.state = state;
  }

  private get cloud(): CloudState {
    return this.state.catchUp();
  }

  /** A project like `demo`: a user of the same name, two networks, two security groups and a key pair. */
  addProject(name: string): string {
    const { cloud } = this;
    const used = { instances: 0, cores: 0, ram: 0, gigabytes: 0 };
    const project = cloud.projects.add({ id: cloud.random.hex(32), name, quotas: {}, used });
    if (!cloud.users.first(name)) this.addUser(name, { projects: [name] });
    this.addApplicationCredential('lab', { user: name, project: name });
    this.addKeyPair('ops', name);
    this.addNetwork('machines', { project: name, cidrs: ['10.0.0.0/16'], routed: true });
    this.addNetwork('storage', { project: name, cidrs: ['10.1.0.0/16'] });
    this.addSecurityGroup('default', { project: name });
    this.addSecurityGroup('workers', { project: name });
    return project.id;
  }

  /** As in Keystone, its servers and ports stay behind. */
  removeProject(name: string): void {
    const { cloud } = this;
    const project = projectNamed(cloud, name);
    cloud.projects.remove(project);
    for (const credential of cloud.credentials.all()) {
      if (credential.project === project) cloud.credentials.remove(credential);
    }
    for (const token of cloud.tokens.values()) token.revoked ||= token.project === project;
  }

  addUser(name: string, { password = DEFAULT_PASSWORD, projects = [DEMO] } = {}): string {
    const { users, random } = this.cloud;
    return users.add({ id: random.hex(32), name, password, projects: new Set(projects), keyPairs: new Set() }).id;
  }

  /** Revokes the user's tokens, though services go on trusting those they have cached. */
  changePassword(password: string, user = DEMO): void {
    const owner = userNamed(this.cloud, user);
    owner.password = password;
    for (const token of this.cloud.tokens.values()) token.revoked ||= token.user === owner;
  }

  setDefaultProject(user: string, project: string): void {
    userNamed(this.cloud, user).defaultProject = project;
  }

  addApplicationCredential(name: string, { user = DEMO, project = DEMO, secret = DEFAULT_PASSWORD } = {}): string {
    const { cloud } = this;
    const owners = { user: userNamed(cloud, user), project: projectNamed(cloud, project) };
    return cloud.credentials.add({ id: cloud.random.hex(32), name, secret, ...owners }).id;
  }

  removeApplicationCredential(name = 'lab', user = DEMO): void {
    const { cloud } = this;
    const credential = required(cloud.credentials.first(`${userNamed(cloud, user).id}/${name}`), `credential ${name}`);
    cloud.credentials.remove(credential);
    for (const token of cloud.tokens.values()) token.revoked ||= token.credential === credential;
  }

  /** Changes only the quotas named. -1 is unlimited. */
  setQuotas(quotas: Quotas, project = DEMO): void {
    Object.assign(projectNamed(this.cloud, project).quotas, quotas);
  }

  addKeyPair(name: string, user = DEMO): void {
    userNamed(this.cloud, user).keyPairs.add(name);
  }

  removeKeyPair(name: string, user = DEMO): void {
    userNamed(this.cloud, user).keyPairs.delete(name);
  }

  addFlavor(name: string, details: Partial<Omit<Flavor, 'name'>> = {}): string {
    const { cloud } = this;
    return cloud.flavors.add({
      id: cloud.uuid(),
      name,
      vcpus: 1,
      ram: 2048,
      disk: 20,
      ephemeral: 0,
      extraSpecs: {},
      ...details,
    }).id;
  }

  removeFlavor(idOrName: string): void {
    const { flavors } = this.cloud;
    flavors.remove(byIdOrName(flavors.all(), idOrName, 'flavor'));
  }

  addImage(name: string, details: Partial<Omit<Image, 'name'>> = {}): string {
    const { cloud } = this;
    return cloud.images.add({ id: cloud.uuid(), name, status: 'active', tags: [], ...details }).id;
  }

  setImageStatus(idOrName: string, status: string): void {
    byIdOrName(this.cloud.images.all(), idOrName, 'image').status = status;
  }

  removeImage(idOrName: string): void {
    const { images } = this.cloud;
    images.remove(byIdOrName(images.all(), idOrName, 'image'));
  }

  addNetwork(name: string, options: NetworkOptions = {}): string {
    const { cloud } = this;
    const { id } = cloud.networks.add({
      ...cloud.newNeutronResource(projectNamed(cloud, options.project).id, options),
      name,
      status: 'ACTIVE',
      admin_state_up: true,
      mtu: 1450,
      subnets: [],
      shared: options.shared ?? false,
      'router:external': options.external ?? false,
      port_security_enabled: options.portSecurity ?? true,
    });
    for (const cidr of options.cidrs ?? [])
      this.addSubnet(id, cidr, { project: options.project, routed: options.routed });
    return id;
  }

  removeNetwork(idOrName: string, project = DEMO): void {
    const { cloud } = this;
    const network = networkNamed(cloud, idOrName, projectNamed(cloud, project));
    for (const subnetId of network.subnets) this.removeSubnet(subnetId);
    cloud.networks.remove(network);
  }

  /** A /30 has room for one port and a /29 for five. The first subnet of `nodes` is `nodes-subnet`, the next `nodes-subnet-2`. */
  addSubnet(network: string, cidr: string, options: SubnetOptions = {}): string {
    const { cloud } = this;
    const parent = networkNamed(cloud, network, projectNamed(cloud, options.project));
    const pool = new AddressPool(cidr);
    const suffix = parent.subnets.length > 0 ? `-${parent.subnets.length + 1}` : '';
    const { id } = cloud.subnets.add({
      ...cloud.newNeutronResource(parent.project_id, options),
      name: options.name ?? `${parent.name}-subnet${suffix}`,
      network_id: parent.id,
      cidr,
      ip_version: pool.version,
      gateway_ip: pool.gateway,
      enable_dhcp: true,
      ipv6_address_mode: options.ipv6Mode ?? null,
      ipv6_ra_mode: options.ipv6Mode ?? null,
    });
    parent.subnets.push(id);
    cloud.pools.set(id, pool);
    if (options.routed) cloud.routedSubnets.add(id);
    return id;
  }

  removeSubnet(idOrName: string): void {
    const { subnets, networks, pools } = this.cloud;
    const subnet = byIdOrName(subnets.all(), idOrName, 'subnet');
    const network = required(networks.get(subnet.network_id), `network ${subnet.network_id}`);
    network.subnets = network.subnets.filter((id) => id !== subnet.id);
    subnets.remove(subnet);
    pools.delete(subnet.id);
  }

  addSecurityGroup(name: string, options: NeutronOptions = {}): string {
    const { cloud } = this;
    const base = cloud.newNeutronResource(projectNamed(cloud, options.project).id, options);
    return cloud.securityGroups.add({ ...base, name }).id;
  }

  removeSecurityGroup(idOrName: string, project = DEMO): void {
    const { cloud } = this;
    const groups = cloud.securityGroups;
    const group = groups.get(idOrName) ?? groups.first(`${projectNamed(cloud, project).id}/${idOrName}`);
    groups.remove(required(group, `security group ${idOrName}`));
  }

  addServerGroup(name: string, { project = DEMO, policy = 'soft-anti-affinity' } = {}): string {
    const { cloud } = this;
    return addServerGroup(cloud, projectNamed(cloud, project), { name, policy, userId: userNamed(cloud, project).id })
      .id;
  }

  removeServerGroup(idOrName: string): void {
    const { serverGroups } = this.cloud;
    serverGroups.remove(byIdOrName(serverGroups.all(), idOrName, 'server group'));
  }

  /** Also changes whether an existing zone is available. */
  addZone(name: string, { available = true } = {}): void {
    this.cloud.zones.set(name, available);
  }

  removeZone(name: string): void {
    this.cloud.zones.delete(name);
  }

  addVolumeZone(name: string): void {
    this.cloud.volumeZones.add(name);
  }

  removeVolumeZone(name: string): void {
    this.cloud.volumeZones.delete(name);
  }

  addVolumeType(name: string): string {
    return this.cloud.volumeTypes.add({ id: this.cloud.uuid(), name }).id;
  }

  removeVolumeType(idOrName: string): void {
    const { volumeTypes } = this.cloud;
    volumeTypes.remove(byIdOrName(volumeTypes.all(), idOrName, 'volume type'));
  }

  addExtension(alias: string): void {
    this.cloud.extensions.add(alias);
  }

  removeExtension(alias: string): void {
    this.cloud.extensions.delete(alias);
  }
}
