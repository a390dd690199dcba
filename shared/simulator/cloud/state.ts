import { type Clock, SECOND, timestamp } from '../../platform/clock.ts';
import type { Random } from '../../platform/random.ts';
import type { AddressPool } from './address-pool.ts';
import { Agenda } from './agenda.ts';
import type * as model from './model.ts';
import { DEFAULT_EXTENSIONS, DEFAULT_TIMINGS, defaultSettings, type Service, type Timings } from './settings.ts';
import { Table } from './table.ts';

export interface Throttle {
  service?: Service;
  retryAfterSeconds: number;
  until: number;
  callsLeft: number;
}

function neutronKeys(row: model.NeutronResource & { name?: string }): string[] {
  return [
    `project_id=${row.project_id}`,
    `name=${row.name ?? ''}`,
    `description=${row.description}`,
    ...row.tags.map((tag) => `tags=${tag}`),
  ];
}

/** Everything the cloud's services know, and their shared sense of time. */
export class CloudState {
  origin: string;
  readonly random: Random;
  readonly timings: Timings;
  readonly settings = defaultSettings();

  readonly projects = new Table<model.Project>((project) => [project.name]);
  readonly users = new Table<model.User>((user) => [user.name]);
  readonly credentials = new Table<model.ApplicationCredential>(({ user, name }) => [`${user.id}/${name}`]);
  readonly tokens = new Map<string, model.Token>();

  readonly flavors = new Table<model.Flavor>();
  readonly images = new Table<model.Image>();
  /** By name: whether the zone is available. */
  readonly zones = new Map<string, boolean>();
  readonly serverGroups = new Table<model.ServerGroup>((group) => [group.projectId]);
  /** Deleted servers stay until they are archived. */
  readonly servers = new Table<model.Server>((server) => [
    `project=${server.project.id}`,
    `name=${server.name}`,
    ...server.tags.map((tag) => `tag=${tag}`),
  ]);
  readonly boots: model.Boot[] = [];

  readonly extensions = new Set(DEFAULT_EXTENSIONS);
  readonly networks = new Table<model.Network>();
  readonly subnets = new Table<model.Subnet>();
  /** By subnet id. */
  readonly pools = new Map<string, AddressPool>();
  /** Ids of the subnets that a router joins to the external networks. */
  readonly routedSubnets = new Set<string>();
  readonly securityGroups = new Table<model.SecurityGroup>(({ project_id, name }) => [`${project_id}/${name}`]);
  readonly ports = new Table<model.Port>((port) => [
    ...neutronKeys(port),
    `device_id=${port.device_id}`,
    `mac_address=${port.mac_address}`,
  ]);
  /** By port id: its last binding, and the revision just before it. */
  readonly bindings = new Map<string, { at: number; earlierRevision: number }>();
  readonly trunks = new Table<model.Trunk>((trunk) => [
    ...neutronKeys(trunk),
    `port_id=${trunk.port_id}`,
    ...trunk.sub_ports.map(({ port_id }) => `sub_port=${port_id}`),
  ]);
  readonly floatingIps = new Table<model.FloatingIp>((ip) => [
    ...neutronKeys(ip),
    `port_id=${ip.port_id ?? ''}`,
    `floating_ip_address=${ip.floating_ip_address}`,
  ]);

  readonly volumeZones = new Set<string>();
  readonly volumeTypes = new Table<{ id: string; name: string }>((type) => [type.name]);
  readonly volumes = new Table<model.Volume>((volume) => [
    `project=${volume.project.id}`,
    `name=${volume.name ?? ''}`,
    ...Object.entries(volume.metadata).map(([key, value]) => `metadata=${key}=${value}`),
  ]);

  readonly balancers = new Table<model.Balancer>();

  readonly down = new Set<Service>();
  /** With no zones, it is the cell of every server. */
  downCell?: { zones: string[] };
  computeDownSince?: number;
  throttle?: Throttle;
  readonly forbidden = new Set<{ method: string; path: RegExp }>();
  readonly buildFailures: (model.BuildFailure & { remaining: number })[] = [];
  readonly bootRefusals: { status: number; message: string; remaining: number }[] = [];
  readonly rooms = new Set<model.Room>();
  readonly volumeFailures = { remaining: 0 };

  /** The injected clock's time. While a delayed effect is applied, the time at which that was due. */
  now: number;
  private readonly clock: Clock;
  private readonly agenda = new Agenda();
  private stalled: (() => void)[] = [];

  constructor(clock: Clock, random: Random, origin: string, timings: Partial<Timings>) {
    this.clock = clock;
    this.random = random;
    this.origin = origin;
    this.timings = { ...DEFAULT_TIMINGS, ...timings };
    this.now = clock.now();
  }

  /** Applies what has fallen due. Every way into the cloud starts here. */
  catchUp(): this {
    const now = this.clock.now();
    for (let due = this.agenda.takeDue(now); due; due = this.agenda.takeDue(now)) {
      this.now = due.at;
      due.run();
    }
    this.now = now;
    return this;
  }

  /** Runs `effect` after `ms`, or, if an outage is in its way by then, once that is over. */
  after(ms: number, effect: () => void, isBlocked: () => boolean = () => false): void {
    const attempt = (): void => {
      if (isBlocked()) this.stalled.push(attempt);
      else effect();
    };
    this.agenda.book(this.now + ms, attempt);
  }

  resumeStalled(): void {
    for (const attempt of this.stalled) this.agenda.book(this.now, attempt);
    this.stalled = [];
  }

  /** What the cloud's own clock reads, in whole seconds as it records them. */
  get cloudTime(): number {
    return Math.floor((this.now + this.settings.clockSkewMs) / SECOND) * SECOND;
  }

  uuid(): string {
    const hex = this.random.hex(30);
    return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-4${hex.slice(12, 15)}-8${hex.slice(15, 18)}-${hex.slice(18)}`;
  }

  newNeutronResource(projectId: string, given: { description?: string; tags?: string[] }): model.NeutronResource {
    const now = timestamp(this.cloudTime);
    return {
      id: this.uuid(),
      project_id: projectId,
      tenant_id: projectId,
      description: given.description ?? '',
      tags: [...(given.tags ?? [])],
      revision_number: 1,
      created_at: now,
      updated_at: now,
    };
  }

  revise<Row extends model.NeutronResource>(table: Table<Row>, row: Row, changes: Partial<Row>, revisions = 1): void {
    const revision_number = row.revision_number + revisions;
    table.update(row, { ...changes, revision_number, updated_at: timestamp(this.cloudTime) });
  }
}

/** Uses up one turn of the first in line that has any left. */
export function takeNext<Fault extends { remaining: number }>(line: Fault[]): Fault | undefined {
  const next = line.find(({ remaining }) => remaining > 0);
  if (next) next.remaining--;
  return next;
}

export function quotaOf(project: model.Project, name: model.QuotaName): number {
  return project.quotas[name] ?? -1;
}

export function exceedsQuota(project: model.Project, name: model.QuotaName, wanted: number): boolean {
  const limit = quotaOf(project, name);
  return limit >= 0 && wanted > limit;
}

/** Reads `lab_delay` or `lab_delete_delay`, which steer the simulator as they steer the lab. */
export function delayIn(metadata: Record<string, string>, key: 'lab_delay' | 'lab_delete_delay'): number {
  return Math.max(0, Number(metadata[key]) || 0) * SECOND;
}
