import * as z from 'zod';
import type { Json } from '../text/json.ts';
import type { FloatingIp, Port, Trunk } from './resources.ts';
import type { Call, Query, Session } from './session.ts';
import { readStamp } from './stamp.ts';

const Base = z.object({
  id: z.string().max(64),
  name: z.string().nullish(),
  description: z.string().nullish(),
  tags: z.array(z.string()).nullish(),
  created_at: z.string().nullish(),
});
const NeutronPort = Base.extend({
  device_id: z.string().nullish(),
  mac_address: z.string().max(64),
  revision_number: z.number().optional(),
});
const NeutronTrunk = Base.extend({ port_id: z.string() });
const NeutronFloatingIp = Base.extend({
  floating_ip_address: z.string(),
  port_id: z.string().nullish(),
  revision_number: z.number().optional(),
});
const PortAddresses = z.object({ fixed_ips: z.array(z.object({ ip_address: z.string(), subnet_id: z.string() })) });
const OnePort = z.object({ port: NeutronPort });
const OneTrunk = z.object({ trunk: NeutronTrunk });
const OneFloatingIp = z.object({ floatingip: NeutronFloatingIp });
const Extension = z.object({ alias: z.string() });

const Network = Base.extend({
  subnets: z.array(z.string()).default([]),
  port_security_enabled: z.boolean().default(true),
});
const Subnet = Base.extend({ network_id: z.string(), cidr: z.string() });
const SecurityGroup = Base.extend({});
export type Network = z.infer<typeof Network>;
export type Subnet = z.infer<typeof Subnet>;
export type SecurityGroup = z.infer<typeof SecurityGroup>;

const COLLECTIONS = {
  port: { path: 'ports', missing: 'PortNotFound' },
  trunk: { path: 'trunks', missing: 'TrunkNotFound' },
  'floating-ip': { path: 'floatingips', missing: 'FloatingIPNotFound' },
};

/** Neutron. */
export class Networking {
  private readonly session: Session;

  constructor(session: Session) {
    this.session = session;
  }

  async hasExtension(alias: string): Promise<boolean> {
    const list = (): Promise<{ alias: string }[]> => this.list('extensions', Extension);
    return (await this.session.share('Neutron', 'extensions', list)).some((extension) => extension.alias === alias);
  }

  networks(query: Query): Promise<Network[]> {
    return this.list('networks', Network, query);
  }

  subnets(query: Query): Promise<Subnet[]> {
    return this.list('subnets', Subnet, query);
  }

  securityGroups(query: Query): Promise<SecurityGroup[]> {
    return this.list('security-groups', SecurityGroup, query);
  }

  async ports(query: Query): Promise<Port[]> {
    return (await this.list('ports', NeutronPort, query)).map(toPort);
  }

  /** The id of the subnet that each of a server's fixed addresses is on. */
  async subnetsByAddress(serverId: string): Promise<Map<string, string>> {
    const ports = await this.list('ports', PortAddresses, { device_id: serverId });
    return new Map(ports.flatMap(({ fixed_ips }) => fixed_ips.map((ip) => [ip.ip_address, ip.subnet_id])));
  }

  async trunks(query: Query): Promise<Trunk[]> {
    return (await this.list('trunks', NeutronTrunk, query)).map(toTrunk);
  }

  async floatingIps(query: Query): Promise<FloatingIp[]> {
    return (await this.list('floatingips', NeutronFloatingIp, query)).map(toFloatingIp);
  }

  /** One at a time: a bulk create that fails leaks addresses. */
  async createPort(port: Json): Promise<Port> {
    const call: Call = { ...this.call('create a port', 'ports'), method: 'POST', body: { port } };
    return toPort((await this.session.ask(call, OnePort)).port);
  }

  async createTrunk(trunk: Json): Promise<Trunk> {
    const call: Call = { ...this.call('create a trunk', 'trunks'), method: 'POST', body: { trunk } };
    return toTrunk((await this.session.ask(call, OneTrunk)).trunk);
  }

  async createFloatingIp(floatingip: Json): Promise<FloatingIp> {
    const call: Call = {
      ...this.call('allocate the floating IP', 'floatingips'),
      method: 'POST',
      body: { floatingip },
    };
    return toFloatingIp((await this.session.ask(call, OneFloatingIp)).floatingip);
  }

  /** Only as it was last seen: Neutron would take it from another port without a word. */
  async attachFloatingIp(id: string, portId: string, revision?: number): Promise<void> {
    const body = { floatingip: { port_id: portId } };
    await this.session.send({
      ...this.call('attach the floating IP', 'floatingips', id),
      method: 'PUT',
      headers: ifMatch(revision),
      body,
    });
  }

  async setTags({ kind, id }: Port | Trunk, tags: readonly string[]): Promise<void> {
    await this.session.send({
      ...this.call(`tag a ${kind}`, COLLECTIONS[kind].path, id, 'tags'),
      method: 'PUT',
      body: { tags },
    });
  }

  /** A port is deleted only as it was last seen: Neutron answers 412 if a server has taken it since. */
  async delete(resource: Port | Trunk | FloatingIp): Promise<void> {
    const { path, missing } = COLLECTIONS[resource.kind];
    const headers = ifMatch(resource.kind === 'port' ? resource.revision : undefined);
    await this.session.remove(
      { ...this.call(`delete ${resource.kind} ${resource.id}`, path, resource.id), headers },
      { type: missing },
    );
  }

  private list<T>(path: string, item: z.ZodType<T>, query?: Query): Promise<T[]> {
    return this.session.list({ ...this.call(`list ${path}`, path), query }, path.replace('-', '_'), item);
  }

  private call(doing: string, ...path: string[]): Call {
    return { service: 'Neutron', doing, path };
  }
}

function ifMatch(revision: number | undefined): Call['headers'] {
  return revision === undefined ? undefined : { 'if-match': `revision_number=${revision}` };
}

function marked({ id, name, description, tags, created_at }: z.infer<typeof Base>): Omit<Trunk, 'kind' | 'portId'> {
  return {
    id,
    name: name ?? '',
    description: description ?? '',
    tags: tags ?? [],
    stamp: readStamp(description ?? ''),
    created: created_at ?? undefined,
  };
}

function toPort(port: z.infer<typeof NeutronPort>): Port {
  return {
    kind: 'port',
    ...marked(port),
    deviceId: port.device_id || undefined,
    mac: port.mac_address,
    revision: port.revision_number,
  };
}

function toTrunk(trunk: z.infer<typeof NeutronTrunk>): Trunk {
  return { kind: 'trunk', ...marked(trunk), portId: trunk.port_id };
}

function toFloatingIp(ip: z.infer<typeof NeutronFloatingIp>): FloatingIp {
  const { floating_ip_address: address, port_id, revision_number: revision } = ip;
  return { kind: 'floating-ip', ...marked(ip), address, portId: port_id ?? undefined, revision };
}
