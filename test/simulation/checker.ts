import type { HttpRequest, HttpResponse } from '../../shared/platform/transport.ts';
import { SAMPLE_NAMESPACE as NS } from '../../shared/simulator/samples.ts';
import { BoundChecks } from './checks/bounds.ts';
import { BuildChecks } from './checks/builds.ts';
import { ControlChecks } from './checks/controls.ts';
import { DrainChecks } from './checks/drains.ts';
import { NoticeChecks } from './checks/notices.ts';
import { RepairChecks } from './checks/repairs.ts';
import type { Loose, Parts, Shape, Wishes } from './dialects.ts';
import type { Stage } from './stage.ts';

/** What is known of one Machine from outside: what people did to it, and what they could see. Never its record. */
export interface Life {
  name: string;
  shape: Shape;
  floatingIp: string;
  wishes: Wishes;
  bornAt: number;
  editedFlavors: string[];
  /** A copy of another Machine, provider id and all. */
  copy?: boolean;
  deleting?: boolean;
  /** Being taken away and put back by hand. */
  moving?: boolean;
  serverId?: string;
  joinedAt?: number;
  nodeStopped?: boolean;
  failed?: boolean;
  /** Excuses for a failure. */
  badSpec?: boolean;
  errorAt?: number;
  serverDeleted?: boolean;
  /** A server that worked was deleted by hand. */
  lost?: boolean;
  portDeleted?: boolean;
  /** When someone first did what may fail it. */
  harmedAt?: number;
}

export interface Violation {
  promise: string;
  detail: string;
}

/** Checks the promises at every change to the cloud or the cluster. */
export class Checker {
  readonly lives = new Map<string, Life>();
  readonly strangers = new Set<string>();
  /** The names of the Machines that have shown as Failed. */
  readonly failures: string[] = [];
  violation: Violation | undefined;
  /** Grows whenever anything changes that could settle the history. */
  changes = 0;
  readonly controls: ControlChecks;
  readonly drains: DrainChecks;
  readonly bounds: BoundChecks;
  readonly builds: BuildChecks;
  readonly notices: NoticeChecks;
  readonly repairs: RepairChecks;
  /** The name that each resource was asked for under, whatever it is called now. */
  readonly firstNames = new Map<string, string>();
  private readonly stage: Stage;

  constructor(stage: Stage) {
    this.stage = stage;
    this.controls = new ControlChecks(stage);
    this.drains = new DrainChecks(stage);
    this.bounds = new BoundChecks(stage);
    this.builds = new BuildChecks(stage);
    this.notices = new NoticeChecks(stage);
    this.repairs = new RepairChecks(stage);
    stage.cluster.onChange(({ type, plural, object }: Loose) => {
      const life = plural === stage.dialect.plural ? this.lives.get(object.metadata.name) : undefined;
      if (!life || life.moving) return;
      this.changes++;
      if (type === 'DELETED') this.onGone(life);
      else this.onMachine(life, object);
    });
  }

  violate(promise: string, detail: string) {
    if (this.violation) return;
    this.violation = { promise, detail };
    this.stage.note(() => `VIOLATION of "${promise}": ${detail}`);
  }

  machine({ name }: Life): Loose {
    return this.stage.cluster.get(this.stage.dialect.plural, NS, name);
  }

  /** What the controller has made under this Machine's name. */
  holdings({ name, floatingIp }: Life) {
    const { cloud } = this.stage;
    const all = cloud.inventory();
    const its = (row: Loose) => {
      const named = this.firstNames.get(row.id) ?? row.name;
      return !this.strangers.has(row.id) && (named === name || named.startsWith(`${name}-`));
    };
    return {
      servers: all.servers.filter(its),
      ports: all.ports.filter(its),
      trunks: all.trunks.filter(its),
      volumes: all.volumes.filter(its),
      floatingIps: all.floatingIps.filter((ip) => ip.floating_ip_address === floatingIp),
      members: cloud.balancers.members().filter((member: Loose) => member.name.endsWith(`-${name}`)),
    };
  }

  /** The servers that could join the cluster: running, with all their ports and trunks. */
  workingServers(life: Life) {
    const { servers, trunks } = this.holdings(life);
    const parts: Parts = this.stage.dialect.parts(life.shape);
    return servers.filter(
      ({ status, taskState, portIds }) =>
        status === 'ACTIVE' &&
        taskState === null &&
        portIds.length === parts.ports &&
        trunks.filter((trunk) => portIds.includes(trunk.port_id)).length === parts.trunks,
    );
  }

  /** A call or a process is held up, and with it any change that it has begun. */
  onDelay(ms: number) {
    this.controls.onDelay(ms);
    this.repairs.onDelay(ms);
  }

  /** A write leaves for the cluster. */
  onClusterWrite(request: HttpRequest) {
    if (/\/(nodes|pods)\//.test(request.url)) this.controls.onChange(request);
    this.drains.onClusterWrite(request);
    this.bounds.onClusterWrite(request);
  }

  /** A write leaves for the cloud. */
  onDeparture(request: HttpRequest) {
    const { method, url, body } = request;
    this.controls.onChange(request);
    if (method !== 'POST') return;
    this.repairs.onDeparture(request);
    const part = /\/(port|trunk|volume)s$/.exec(url)?.[1];
    const owner = part && this.lives.get(JSON.parse(body!)[part].name.split('-')[0]);
    if (owner && owner.serverId && this.stage.cloud.server(owner.serverId))
      this.violate('nothing is replaced', `a ${part} is made for ${owner.name}, which has its server`);
    if (!url.endsWith('/servers')) return;
    const { name } = JSON.parse(body!).server;
    const life = this.lives.get(name);
    if (life) this.builds.onBoot(life, request);
    if (life?.serverId || life?.lost)
      this.violate('no resurrection', `a server is booted for ${name}, which has had one`);
  }

  /** Call before the cloud handles a write. The result is for afterwards. */
  onArrival(request: HttpRequest) {
    const { method, url, body } = request;
    this.changes++;
    const stranger = [...this.strangers].find((id) => url.includes(id) || body?.includes(id));
    if (stranger) this.violate('hands off', `${method} ${url} touches ${stranger}, which is a stranger's`);
    const destroys = method === 'DELETE' || body?.includes('forceDelete');
    const victim = destroys
      ? [...this.lives.values()].find((life) => this.partsInUse(life).some((id) => url.includes(id)))
      : undefined;
    return (response: HttpResponse) => {
      const { status, body: answer } = response;
      if (url.endsWith('/servers')) this.builds.onBootAnswered(request, response);
      const rebooted =
        body?.startsWith('{"reboot"') &&
        [...this.lives.values()].find(({ serverId }) => serverId && url.includes(serverId));
      if (status < 300 && rebooted) this.repairs.onRebooted(rebooted);
      if (status < 300 && method === 'POST' && !destroys) this.onCreated(url, body!, answer);
      if (status < 300 && victim === undefined && destroys) this.drains.onDestroyed(url);
      if (victim && status < 300)
        this.violate('never destroy', `${method} ${url} harms ${victim.name}, which is in use`);
      for (const life of url.includes('/servers') ? this.lives.values() : []) this.checkOneServer(life);
    };
  }

  checkOneServer(life: Life) {
    const working = this.workingServers(life);
    if (working.length > 1) this.violate('one server', `${life.name} has ${working.length} servers that could join`);
  }

  private onCreated(url: string, order: string, answer: string) {
    const [[kind, made] = []] = Object.entries<Loose>(JSON.parse(answer || '{}'));
    if (!kind || !made.id) return;
    const { name, floating_ip_address: address } = JSON.parse(order)[kind] ?? {};
    if (name) this.firstNames.set(made.id, name);
    this.bounds.onCreated(`${kind} ${name ?? address} at ${url}`);
  }

  private partsInUse(life: Life) {
    const server = life.serverId && !life.deleting && !life.copy ? this.stage.cloud.server(life.serverId) : undefined;
    return server ? [server.id, ...server.portIds, ...server.volumeIds] : [];
  }

  private onMachine(life: Life, machine: Loose) {
    const { name } = life;
    const serverId = machine.spec.providerID?.split('/').at(-1);
    if (life.serverId && serverId !== life.serverId) this.violate('one server', `${name}'s provider id changed`);
    if (serverId && !life.serverId) {
      const booted = this.stage.cloud.history().find(({ id }) => id === serverId);
      if ((this.firstNames.get(serverId) ?? booted?.name) !== name || this.strangers.has(serverId))
        this.violate('hands off', `${name} claims server ${serverId}`);
      life.serverId = serverId;
      this.checkOneServer(life);
    }

    const failure = this.stage.dialect.failure(machine);
    if (failure === undefined || life.failed) return;
    life.failed = true;
    this.failures.push(name);
    if (!failure) this.violate('never silent', `${name} failed without a word`);
    const lostForGood = life.serverDeleted && (life.joinedAt === undefined || life.nodeStopped);
    const brokeFirst = life.errorAt !== undefined && life.errorAt <= (life.joinedAt ?? Infinity);
    this.controls.onFailure(life);
    if (!lostForGood && !brokeFirst && !(life.badSpec && !life.serverId)) this.builds.onFailure(life, failure);
  }

  private onGone(life: Life) {
    this.lives.delete(life.name);
    this.drains.onGone(life);
    const left = Object.entries(this.holdings(life)).flatMap(([kind, rows]) =>
      rows.map(({ id }: Loose) => `${kind} ${id}`),
    );
    if (this.stage.dialect.forget(this.stage.cluster, life.name)) left.push('its Node');
    if (left.length > 0) this.violate('deletion is honest', `${life.name} is gone, and left ${left.join(', ')}`);
  }
}
