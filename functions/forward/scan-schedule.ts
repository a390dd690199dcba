import { cloudLabel, type Controls } from '../../shared/lifecycle/controls.ts';
import { currentRecord, type Machine } from '../../shared/lifecycle/machine.ts';
import type { CredentialsRef, MachineRecord } from '../../shared/lifecycle/record.ts';
import { stepOf } from '../../shared/lifecycle/route.ts';
import { isWorrying, waitingSince, waitsForNova } from '../../shared/lifecycle/waits.ts';
import { type Clock, MINUTE, SECOND, steady } from '../../shared/platform/clock.ts';
import type { CloudScan, Tenant } from '../../shared/reconcile/messages.ts';
import { checksumOfRecord, clusterOfRecord, scanRequests, sumOf } from '../../shared/reconcile/scan-requests.ts';
import { digest, unique } from '../../shared/text/json.ts';
import { type Activity, ScanPace } from './scan-pace.ts';

/** Scans fall on whole ticks, so that tenants that are due together can share a message and a list. */
const TICK_MS = SECOND;
const REST_MS = 30 * SECOND;
const FULL_MS = 10 * MINUTE;
/** After a gap. With more tenants than this allows in 30 s, it goes faster. */
const FULL_LISTS_A_TICK = 10;
/** A build or deletion that has taken this long is not about to end. */
const BUSY_FOR_MS = 10 * MINUTE;
/** A tenant with more is sent as one whose clusters are unknown. */
const MAX_CLUSTERS = 50;

/** What the forwarder knows of a namespace's Leases. */
export interface Places {
  standsBy(api: string, namespace: string): boolean;
  controlsOf(api: string, namespace: string): Controls | undefined;
}

/** The Machines of one namespace that name the same credentials. */
interface Watched {
  id: string;
  api: string;
  namespace: string;
  credentials: CredentialsRef;
  /** As a record claims. It and `phase` choose only this tenant's own message and moment, so a lie harms no other. */
  authUrl: string;
  /** Its project's place in the rhythm. */
  phase: number;
  machines: Map<string, { cluster: string; inherited?: true; checksum: number }>;
  pace: ScanPace;
  lastAt: number;
  fullAt?: number;
  dueAt: number;
}

/** When to ask for each tenant's cloud scan. Times at rest are fixed on the clock, so a new forwarder keeps the rhythm. */
export class ScanSchedule {
  private readonly tenants = new Map<string, Watched>();
  private readonly tenantOf = new Map<string, Watched>();
  /** By tick. Nothing is further off than a scan at rest, so there are few. */
  private readonly due = new Map<number, Set<Watched>>();
  private readonly clock: Clock;

  constructor(clock: Clock) {
    this.clock = clock;
  }

  /** Without a Machine, forgets that key. Returns when its tenant is due, in steady time. */
  note(key: string, machine: Machine | undefined): number {
    const now = steady(this.clock).now();
    const record = machine && currentRecord(machine);
    const tenant = machine && record && this.tenantFor(machine, record, now);
    const before = this.tenantOf.get(key);
    if (before && before !== tenant) this.leave(key, before, now);
    if (!tenant) return before?.dueAt ?? Infinity;

    this.tenantOf.set(key, tenant);
    tenant.machines.set(key, {
      cluster: clusterOfRecord(record),
      inherited: record.inherited,
      checksum: checksumOfRecord(record),
    });
    tenant.pace.note(key, activityOf(machine, record, this.clock.now()), now);
    return this.plan(tenant);
  }

  askForFullLists(namespaces?: ReadonlySet<string>): void {
    const now = steady(this.clock).now();
    const chosen = [...this.tenants.values()].filter(({ namespace }) => namespaces?.has(namespace) ?? true);
    const spreadMs = Math.min(Math.ceil(chosen.length / FULL_LISTS_A_TICK) * TICK_MS, REST_MS);
    for (const tenant of chosen) {
      tenant.fullAt ??= Math.floor(now / TICK_MS) * TICK_MS + (tenant.phase % spreadMs);
      this.plan(tenant);
    }
  }

  /** In steady time. */
  nextAt(): number {
    return Math.min(...this.due.keys());
  }

  take(places: Places): CloudScan[] {
    const now = steady(this.clock).now();
    const bundles = new Map<string, { api: string; full: boolean; tenants: Tenant[] }>();
    for (const tenant of [...this.due].flatMap(([at, tenants]) => (at <= now ? [...tenants] : []))) {
      const { api, namespace, authUrl } = tenant;
      const full = tenant.fullAt !== undefined || nextTurn(tenant, FULL_MS) <= now;
      Object.assign(tenant, { lastAt: now, fullAt: undefined });
      tenant.pace.spend();
      this.plan(tenant);
      if (places.standsBy(api, namespace)) continue;
      // One for each cloud, so that a cloud that hangs holds up no message but its own.
      const key = JSON.stringify([api, authUrl, full]);
      const bundle = bundles.get(key) ?? { api, full, tenants: [] };
      bundles.set(key, bundle);
      bundle.tenants.push(described(tenant, full, places.controlsOf(api, namespace)));
    }
    const at = this.clock.now();
    return [...bundles.values()].flatMap(({ tenants, ...common }) => scanRequests({ ...common, at }, tenants));
  }

  private tenantFor({ ref: { api, namespace } }: Machine, { cloud }: MachineRecord, now: number): Watched | undefined {
    if (!cloud) return undefined;
    const { secret, cloudName, region } = cloud.credentials;
    const credentials = { namespace: cloud.credentials.namespace, secret, cloudName, region };
    const id = JSON.stringify([api, namespace, credentials]);
    const tenant = this.tenants.get(id) ?? {
      ...{ id, api, namespace, credentials, authUrl: cloud.authUrl },
      phase: (parseInt(digest(cloud.projectId, 8), 16) * TICK_MS) % FULL_MS,
      ...{ machines: new Map(), pace: new ScanPace(), lastAt: now, dueAt: Infinity },
    };
    this.tenants.set(id, tenant);
    return tenant;
  }

  private leave(key: string, tenant: Watched, now: number): void {
    this.tenantOf.delete(key);
    tenant.machines.delete(key);
    tenant.pace.note(key, undefined, now);
    if (tenant.machines.size === 0) this.tenants.delete(tenant.id);
    this.plan(tenant);
  }

  private plan(tenant: Watched): number {
    const earlier = this.due.get(tenant.dueAt);
    if (earlier?.delete(tenant) && earlier.size === 0) this.due.delete(tenant.dueAt);
    if (tenant.machines.size === 0) return (tenant.dueAt = Infinity);
    const busyAt = Math.round(tenant.pace.nextAfter(tenant.lastAt) / TICK_MS) * TICK_MS;
    tenant.dueAt = Math.min(busyAt, nextTurn(tenant, REST_MS), tenant.fullAt ?? Infinity);
    this.due.set(tenant.dueAt, (this.due.get(tenant.dueAt) ?? new Set<Watched>()).add(tenant));
    return tenant.dueAt;
  }
}

function activityOf(machine: Machine, record: MachineRecord, now: number): Activity | undefined {
  const step = stepOf(machine);
  if (step === 'create' || record.attempt?.stage === 'booting')
    return isWorrying(record.waitingOn) ? undefined : 'preparing';
  if (!waitsForNova(machine, record) || now - (waitingSince(record) ?? 0) >= BUSY_FOR_MS) return undefined;
  return step === 'delete' ? 'deleting' : 'building';
}

function described({ namespace, credentials, machines }: Watched, full: boolean, controls?: Controls): Tenant {
  const all = [...machines.values()];
  const clusters = unique(all.map(({ cluster }) => cluster));
  const blind = controls?.blindClouds?.[cloudLabel(credentials)];
  return {
    namespace,
    credentials,
    clusters: clusters.length <= MAX_CLUSTERS ? clusters : undefined,
    inherited: all.some(({ inherited }) => inherited) || undefined,
    checksum: full ? sumOf(all.map(({ checksum }) => checksum)) : undefined,
    blind: controls && (blind ? { code: blind.cause.code, since: blind.since } : null),
  };
}

function nextTurn({ lastAt, phase }: Watched, period: number): number {
  return (Math.floor((lastAt - phase) / period) + 1) * period + phase;
}
