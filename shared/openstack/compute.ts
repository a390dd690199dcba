import * as z from 'zod';
import { timestamp } from '../platform/clock.ts';
import type { Json } from '../text/json.ts';
import { plain } from '../text/plain.ts';
import type { Lookup, Server } from './resources.ts';
import { type ServerAction, ServerActions } from './server-actions.ts';
import type { GroupPolicy } from './server-spec.ts';
import type { Call, Missing, Query, Session } from './session.ts';
import { readStamp } from './stamp.ts';

const NO_SERVER: Missing = { type: 'itemNotFound', words: /^Instance (\S+ )?could not be found/ };
const NOT_FOUND: Missing = { type: 'itemNotFound' };
const CELL_STUBS_MICROVERSION = 69;
/** libvirt gives 100 KiB at most, but another driver may give more. */
const MAX_LOG_CHARACTERS = 256 * 1024;

const POWER_REQUESTS = {
  start: { 'os-start': null },
  reboot: { reboot: { type: 'SOFT' } },
  'hard-reboot': { reboot: { type: 'HARD' } },
};
export type PowerCall = keyof typeof POWER_REQUESTS;

const NovaAddress = z.object({
  addr: z.string().max(64),
  'OS-EXT-IPS:type': z.string().optional(),
  'OS-EXT-IPS-MAC:mac_addr': z.string().optional(),
});
const NovaServer = z.object({
  id: z.string().max(64),
  name: z.string(),
  status: z.string(),
  description: z.string().nullish(),
  tags: z.array(z.string()).nullish(),
  created: z.string().nullish(),
  metadata: z.object({ openshiftClusterID: z.string().optional() }).nullish(),
  updated: z.string().default(''),
  flavor: z.object({ original_name: z.string().optional() }).nullish(),
  fault: z.object({ code: z.number().optional(), message: z.string() }).nullish(),
  addresses: z.record(z.string(), z.array(NovaAddress)).default({}),
  tenant_id: z.string().optional(),
  locked: z.boolean().nullish(),
  'OS-EXT-STS:task_state': z.string().nullish(),
  'OS-EXT-AZ:availability_zone': z.string().nullish(),
  'OS-SRV-USG:launched_at': z.string().nullish(),
  'os-extended-volumes:volumes_attached': z.array(z.object({ id: z.string().max(64) })).nullish(),
});
const OneServer = z.object({ server: NovaServer });
const Created = z.object({ server: z.object({ id: z.string().min(1).max(64) }) });
const ConsoleLog = z.object({ output: z.string().nullable() });
const Summaries = z.object({ servers: z.array(z.object({ status: z.string().optional() })) });
const Flavor = z.object({
  id: z.string(),
  name: z.string(),
  vcpus: z.number(),
  ram: z.number(),
  disk: z.number().default(0),
  /** Absent before microversion 2.61, and where the cloud's policy hides them. */
  extra_specs: z.record(z.string(), z.coerce.string()).optional().catch(undefined),
});
export type Flavor = z.infer<typeof Flavor>;
const OneFlavor = z.object({ flavor: Flavor });
const KeyPair = z.object({ keypair: z.object({ name: z.string() }) });
export const Zones = z.object({
  availabilityZoneInfo: z.array(z.object({ zoneName: z.string(), zoneState: z.object({ available: z.boolean() }) })),
});
const Group = z.object({ id: z.string(), name: z.string(), members: z.array(z.string()).optional() });
export type Group = z.infer<typeof Group>;
const OneGroup = z.object({ server_group: Group });
const Groups = z.object({ server_groups: z.array(Group) });

/** Nova. */
export class Compute {
  private readonly session: Session;

  constructor(session: Session) {
    this.session = session;
  }

  async server(id: string): Promise<Lookup<Server>> {
    const answer = await this.session.look(this.call('read a server', 'servers', id), OneServer, NO_SERVER);
    if (answer.kind === 'gone' || answer.value.server.status === 'DELETED') return { kind: 'gone' };
    return { kind: 'found', value: { ...this.toServer(answer.value.server), requestId: answer.requestId } };
  }

  /** Nova leaves out the servers of a cell that is down, and ignores filters it does not know. Check what comes back. */
  async servers(filter: {
    tag?: string;
    anyTag?: readonly string[];
    name?: string;
    changedSince?: number;
    pageSize?: number;
  }): Promise<Server[]> {
    const { tag, anyTag, name, changedSince, pageSize } = filter;
    const query: Query = {
      limit: pageSize?.toString(),
      tags: tag,
      'tags-any': anyTag?.join(),
      name: name && `^${name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}$`,
      'changes-since': changedSince === undefined ? undefined : timestamp(changedSince),
    };
    const servers = await this.session.list(
      { ...this.call('list servers', 'servers', 'detail'), query },
      'servers',
      NovaServer,
    );
    return servers.map((server) => this.toServer(server));
  }

  async boot(request: Json, userData: string | undefined): Promise<string> {
    const secrets = userData ? [userData] : [];
    const call: Call = { ...this.call('boot the server', 'servers'), method: 'POST', body: request, secrets };
    // Before 2.72, Nova refuses a port with a guaranteed minimum bandwidth. The request's form is that of 2.67.
    return (await this.session.ask({ ...call, newestMicroversion: 72 }, Created)).server.id;
  }

  async deleteServer({ id, status }: Server): Promise<void> {
    const call = this.call(`delete server ${id}`, 'servers', id);
    // A soft-deleted server keeps its ports and quota, and ignores another DELETE.
    const forced: Call = { ...call, method: 'POST', path: [...call.path, 'action'], body: { forceDelete: null } };
    await this.session.remove(status === 'SOFT_DELETED' ? forced : call, NO_SERVER);
  }

  /** Nova takes a repeated reboot as a new one. Its answer says nothing of whether the host has heard. */
  async power(id: string, how: PowerCall): Promise<void> {
    const call = this.call(`${how} server ${id}`, 'servers', id, 'action');
    await this.session.send({ ...call, method: 'POST', body: POWER_REQUESTS[how] });
  }

  /** The guest writes this. It may hold secrets, so it must never be stored or logged. */
  async consoleLog(id: string, lines: number | undefined, hostTimeoutMs: number): Promise<string> {
    const call = this.call("read a server's console log", 'servers', id, 'action');
    const body = { 'os-getConsoleOutput': { length: lines } };
    const { output } = await this.session.ask({ ...call, method: 'POST', body, hostTimeoutMs }, ConsoleLog);
    return (output ?? '').slice(-MAX_LOG_CHARACTERS);
  }

  /** Newest first. Nova keeps a deleted server's for its own project only, until an operator archives them. */
  async actions(id: string): Promise<ServerAction[]> {
    const call = this.call("read a server's history", 'servers', id, 'os-instance-actions');
    const answer = await this.session.look(call, ServerActions, NOT_FOUND);
    return answer.kind === 'found' ? answer.value.instanceActions : [];
  }

  /** Only a list with no parameters at all admits that a cell is down. An older Nova cannot tell. */
  async hidesServers(): Promise<boolean> {
    if ((await this.session.microversions()).max < CELL_STUBS_MICROVERSION) return false;
    const headers = { 'openstack-api-version': `compute 2.${CELL_STUBS_MICROVERSION}` };
    const { servers } = await this.session.ask({ ...this.call('list servers', 'servers'), headers }, Summaries);
    return servers.some(({ status }) => status === 'UNKNOWN');
  }

  flavors(): Promise<Flavor[]> {
    return this.session.list(this.call('list flavors', 'flavors', 'detail'), 'flavors', Flavor);
  }

  async flavor(id: string): Promise<Flavor | undefined> {
    const answer = await this.session.look(this.call('read a flavor', 'flavors', id), OneFlavor, NOT_FOUND);
    return answer.kind === 'found' ? answer.value.flavor : undefined;
  }

  async hasKeyPair(name: string): Promise<boolean> {
    return (
      (await this.session.look(this.call('read a key pair', 'os-keypairs', name), KeyPair, NOT_FOUND)).kind === 'found'
    );
  }

  async zones(): Promise<z.infer<typeof Zones>['availabilityZoneInfo']> {
    return (await this.session.ask(this.call('list zones', 'os-availability-zone'), Zones)).availabilityZoneInfo;
  }

  async serverGroups(): Promise<Group[]> {
    return (await this.session.ask(this.call('list server groups', 'os-server-groups'), Groups)).server_groups;
  }

  async createServerGroup(name: string, policy: GroupPolicy = 'soft-anti-affinity'): Promise<Group> {
    const call = this.call('create a server group', 'os-server-groups');
    // The form of this request changes at 2.64. The older one works everywhere.
    const headers = { 'openstack-api-version': 'compute 2.52' };
    const body = { server_group: { name, policies: [policy] } };
    return (await this.session.ask({ ...call, method: 'POST', headers, body }, OneGroup)).server_group;
  }

  async deleteServerGroup(id: string): Promise<void> {
    await this.session.remove(this.call(`delete server group ${id}`, 'os-server-groups', id), NOT_FOUND);
  }

  /** Nova takes this only while the server is ACTIVE, SHUTOFF, PAUSED or SUSPENDED. */
  async addTag(id: string, tag: string): Promise<void> {
    await this.session.send({ ...this.call(`tag server ${id}`, 'servers', id, 'tags', tag), method: 'PUT' });
  }

  private call(doing: string, ...path: string[]): Call {
    return { service: 'Nova', doing, path };
  }

  private toServer(server: z.infer<typeof NovaServer>): Server {
    const { id, name, updated, fault } = server;
    const [tags, description] = [server.tags ?? [], server.description ?? ''];
    return {
      kind: 'server',
      id,
      name,
      description,
      tags,
      // A deleted server loses its tags, but keeps its description.
      stamp: tags.map(readStamp).find(Boolean) ?? readStamp(description),
      status: plain(server.status, 40),
      going: server['OS-EXT-STS:task_state'] === 'deleting',
      installerId: server.metadata?.openshiftClusterID,
      scheduling: server['OS-EXT-STS:task_state'] === 'scheduling',
      task: plain(server['OS-EXT-STS:task_state'] ?? '', 40) || undefined,
      projectId: server.tenant_id,
      locked: server.locked || undefined,
      flavor: plain(server.flavor?.original_name ?? '', 255) || undefined,
      everActive: Boolean(server['OS-SRV-USG:launched_at']),
      volumeIds: server['os-extended-volumes:volumes_attached']?.map((volume) => volume.id) ?? [],
      fault: fault
        ? plain(`${this.session.redact(fault.message)}${fault.code ? ` (code ${fault.code})` : ''}`, 600)
        : undefined,
      zone: plain(server['OS-EXT-AZ:availability_zone'] ?? '', 255) || undefined,
      addresses: Object.entries(server.addresses).flatMap(([network, addresses]) =>
        addresses.map((address) => ({
          network,
          ip: plain(address.addr),
          mac: address['OS-EXT-IPS-MAC:mac_addr'],
          floating: address['OS-EXT-IPS:type'] === 'floating' || undefined,
        })),
      ),
      created: server.created ?? undefined,
      updated,
    };
  }
}
