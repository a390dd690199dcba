import type { Clock } from '../../platform/clock.ts';
import type { Random } from '../../platform/random.ts';
import type { HttpRequest, HttpResponse } from '../../platform/transport.ts';
import { isObject } from '../../text/json.ts';
import { cinder } from './cinder.ts';
import { Admin } from './controls/admin.ts';
import { Balancers } from './controls/balancers.ts';
import { Faults } from './controls/faults.ts';
import { DEMO, projectNamed, required, userNamed } from './controls/lookup.ts';
import { Setup } from './controls/setup.ts';
import { glance } from './glance.ts';
import { type Call, fault, html, neutronError, Refusal, wrongUrl } from './http.ts';
import { type Inventory, inventoryOf, type ServerSummary, summaryOf } from './inventory.ts';
import { keystone } from './keystone.ts';
import type { Boot } from './model.ts';
import { neutron } from './neutron/api.ts';
import { nova } from './nova/api.ts';
import { octavia } from './octavia.ts';
import { placement } from './placement.ts';
import type { Mark, Service, Settings, Timings } from './settings.ts';
import { CloudState } from './state.ts';
import { DEFAULT_VOLUME_TYPE } from './volumes.ts';

export type { Boot, Inventory, ServerSummary, Service, Settings, Timings };

export interface SimulatedCloudOptions {
  clock: Clock;
  random: Random;
  /** Such as `https://cloud.test`, with no trailing slash. */
  origin: string;
  timings?: Partial<Timings>;
}

/** Requests received, whatever their answer. */
export type CallCounts = Record<'total' | 'logins' | Service, number>;

const SERVICES = new Map<string, [Service, (call: Call) => HttpResponse]>([
  ['identity', ['keystone', keystone]],
  ['compute', ['nova', nova]],
  ['network', ['neutron', neutron]],
  ['image', ['glance', glance]],
  ['volume', ['cinder', cinder]],
  ['load-balancer', ['octavia', octavia]],
  ['placement', ['placement', placement]],
]);

/**
 * Keystone, Nova, Neutron, Glance, Cinder, Octavia and Placement under one origin, seeded like the lab.
 * It has no timers: what takes time is applied when the cloud is next called or inspected.
 */
export class SimulatedCloud {
  readonly setup: Setup;
  readonly admin: Admin;
  readonly faults: Faults;
  readonly balancers: Balancers;
  readonly calls: CallCounts = {
    total: 0,
    logins: 0,
    keystone: 0,
    nova: 0,
    neutron: 0,
    glance: 0,
    cinder: 0,
    octavia: 0,
    placement: 0,
  };
  private readonly state: CloudState;

  constructor({ clock, random, origin, timings = {} }: SimulatedCloudOptions) {
    this.state = new CloudState(clock, random, origin, timings);
    this.setup = new Setup(this.state);
    this.admin = new Admin(this.state);
    this.faults = new Faults(this.state);
    this.balancers = new Balancers(this.state);
    this.seed();
  }

  get origin(): string {
    return this.state.origin;
  }

  set origin(origin: string) {
    this.state.origin = origin;
  }

  get settings(): Settings {
    return this.state.catchUp().settings;
  }

  get timings(): Timings {
    return this.state.catchUp().timings;
  }

  handle(request: HttpRequest): HttpResponse {
    const cloud = this.state.catchUp();
    this.calls.total++;
    const response = this.answer(request);
    response.headers.date = new Date(cloud.cloudTime).toUTCString();
    response.headers['x-openstack-request-id'] = `req-${cloud.uuid()}`;
    return response;
  }

  /** Has the clouds `openstack` (password) and `appcred` (application credential), with today's secrets. */
  cloudsYaml(project = DEMO): string {
    const { state } = this;
    const user = userNamed(state, project);
    const credential = state.credentials.first(`${user.id}/lab`);
    const entry = (name: string, type: string, auth: Record<string, string>): string[] => [
      `  ${name}:`,
      `    auth_type: ${type}`,
      '    auth:',
      `      auth_url: ${state.origin}/identity/v3`,
      ...Object.entries(auth).map(([key, value]) => `      ${key}: ${JSON.stringify(value)}`),
      `    region_name: ${state.settings.regions[0]}`,
      '    interface: public',
      '    identity_api_version: 3',
    ];
    const byPassword = entry('openstack', 'password', {
      username: user.name,
      password: user.password,
      project_name: project,
      user_domain_name: 'Default',
      project_domain_name: 'Default',
    });
    const byCredential = credential
      ? entry('appcred', 'v3applicationcredential', {
          application_credential_id: credential.id,
          application_credential_secret: credential.secret,
        })
      : [];
    return ['clouds:', ...byPassword, ...byCredential, ''].join('\n');
  }

  projectId(project = DEMO): string {
    return projectNamed(this.state, project).id;
  }

  /** Of the first with that name. */
  idOf(table: 'networks' | 'subnets' | 'securityGroups' | 'flavors' | 'images', name: string): string {
    return required(
      this.state[table].all().find((row) => row.name === name),
      `${name} among the ${table}`,
    ).id;
  }

  flavorName(id: string): string {
    return required(this.state.flavors.get(id), `flavor ${id}`).name;
  }

  inventory(): Inventory {
    return inventoryOf(this.state.catchUp());
  }

  /** One server of the inventory, without the cost of the rest. */
  server(id: string): ServerSummary | undefined {
    const server = this.state.catchUp().servers.get(id);
    return server && server.status !== 'DELETED' ? summaryOf(this.state, server) : undefined;
  }

  /** Every server there has ever been, oldest first. The entries are live, not copies. */
  history(): readonly Readonly<Boot>[] {
    return this.state.catchUp().boots;
  }

  /** How many boots Nova has accepted, whatever became of them. `zone` is the one that was asked for. */
  bootCount({ flavor, zone }: { flavor?: string; zone?: string } = {}): number {
    return this.history().filter(
      (boot) =>
        boot.bootedBy === 'api' &&
        (flavor === undefined || boot.flavor.name === flavor) &&
        (zone === undefined || boot.askedZone === zone),
    ).length;
  }

  private answer({ method, url: href, headers, body }: HttpRequest): HttpResponse {
    const url = new URL(href);
    const [, prefix = '', path = ''] = /^\/([^/]*)(.*?)\/?$/.exec(url.pathname) ?? [];
    const [service, serve] = SERVICES.get(prefix) ?? [];
    if (!service || !serve) return wrongUrl({ headers });
    this.calls[service]++;
    if (service === 'keystone' && method === 'POST') this.calls.logins++;
    const turnedAway = this.turnAway(service);
    if (turnedAway) return turnedAway;
    try {
      this.checkPolicy(service, method, path);
      const kept = withoutMarks(parsed(body), path, this.state.settings.dropsMarks);
      return serve({ cloud: this.state, method, url, path, query: url.searchParams, headers, body: kept });
    } catch (error) {
      if (error instanceof Refusal) return error.response;
      throw error;
    }
  }

  private checkPolicy(service: Service, method: string, path: string): void {
    if (![...this.state.forbidden].some((rule) => rule.method === method && rule.path.test(path))) return;
    const words = "Policy doesn't allow this to be performed.";
    throw service === 'neutron' ? neutronError(403, 'PolicyNotAuthorized', words) : fault(403, words);
  }

  /** What the load balancer in front of a service answers in its place. */
  private turnAway(service: Service): HttpResponse | undefined {
    const { down, throttle, now } = this.state;
    if (down.has(service)) return html(503, 'No server is available to handle this request.');
    if (!throttle || now >= throttle.until || throttle.callsLeft <= 0) return undefined;
    if (throttle.service && throttle.service !== service) return undefined;
    throttle.callsLeft--;
    const response = html(429, 'You have sent too many requests in a given amount of time.');
    response.headers['retry-after'] = String(throttle.retryAfterSeconds);
    return response;
  }

  private seed(): void {
    const { setup, state } = this;
    const used = { instances: 0, cores: 0, ram: 0, gigabytes: 0 };
    state.projects.add({ id: state.random.hex(32), name: 'admin', quotas: {}, used });
    setup.addFlavor('m1.small', { vcpus: 1, ram: 2048, disk: 20 });
    setup.addFlavor('m1.large', { vcpus: 4, ram: 8192, disk: 80 });
    setup.addImage('rhcos');
    setup.addZone('nova');
    setup.addVolumeZone('nova');
    setup.addVolumeType(DEFAULT_VOLUME_TYPE);
    setup.addNetwork('public', { project: 'admin', external: true, cidrs: ['198.18.0.0/16'] });
    setup.addProject(DEMO);
  }
}

function parsed(body: string | undefined): unknown {
  try {
    return body ? JSON.parse(body) : undefined;
  } catch {
    return undefined;
  }
}

function withoutMarks(body: unknown, path: string, marks: readonly Mark[]): unknown {
  for (const mark of marks) {
    const [kind = '', field = ''] = mark.split('.');
    if (!isObject(body)) break;
    if (isObject(body[kind])) delete body[kind][field];
    if (field === 'tags' && path.includes(`/${kind}s/`) && path.endsWith('/tags')) body.tags = [];
  }
  return body;
}
