import * as z from 'zod';
import { currentRecord, type Machine } from '../../shared/lifecycle/machine.ts';
import { markOf } from '../../shared/lifecycle/marks.ts';
import { expectsServer, type MachineRecord, sameCredentials } from '../../shared/lifecycle/record.ts';
import { isOursToTouch } from '../../shared/lifecycle/route.ts';
import { isObjectName } from '../../shared/kubernetes/objects.ts';
import { eachMachine } from '../../shared/machines/list.ts';
import type { MachineApi } from '../../shared/machines/machine-api.ts';
import { noneIfNotServed } from '../../shared/machines/related.ts';
import type { Server } from '../../shared/openstack/resources.ts';
import { SECOND, steady } from '../../shared/platform/clock.ts';
import { mapPooled } from '../../shared/platform/concurrency.ts';
import { MachineStore } from '../../shared/reconcile/machine-store.ts';
import type { Tenant } from '../../shared/reconcile/messages.ts';
import type { Runtime } from '../../shared/reconcile/runtime.ts';
import { checksumOfRecord, checksumOfServer, clusterOfServer, sumOf } from '../../shared/reconcile/scan-requests.ts';
import { unique } from '../../shared/text/json.ts';
import type { Listing } from './server-lists.ts';
import { disagrees } from './suspicion.ts';

/** Nova sets `updated` before it commits, and its hosts' clocks differ. */
export const OVERLAP_MS = 20 * SECOND;
export const READS_AT_ONCE = 20;
/** Beyond this, a list of the namespace is cheaper. */
const MAX_SINGLE_READS = 500;

const Placed = z.object({ metadata: z.object({ namespace: z.string() }) });

/** A full list and a tenant's records that were found to agree, though their checksums differ. Adopted servers do that. */
export interface Agreement {
  serverIds: string[];
  records: number;
  servers: number;
}

/** Finds the Machines whose servers, in one list, differ from their records. It reads as few as it can. */
export class Suspects {
  private readonly runtime: Runtime;
  private readonly api: MachineApi;
  private readonly listing: Listing;
  private readonly tenants: readonly Tenant[];
  private readonly byId: Map<string, Server>;
  private readonly byMark: Map<string | undefined, Server[]>;
  private readonly byCluster: Map<string | undefined, Server[]>;
  /** Their stamps, if they have any, lead to none of the tenants. */
  private readonly unclaimed: Server[];
  private readonly homes = new Map<string, Promise<Set<string>>>();

  constructor(runtime: Runtime, api: MachineApi, listing: Listing, tenants: readonly Tenant[]) {
    this.runtime = runtime;
    this.api = api;
    this.listing = listing;
    this.tenants = tenants;
    this.byId = new Map(listing.servers.map((server) => [server.id, server]));
    this.byMark = grouped(listing.servers, ({ stamp }) => stamp?.mark);
    this.byCluster = grouped(listing.servers, clusterOfServer);
    const claimed = new Set<string | undefined>(tenants.flatMap(({ clusters }) => clusters ?? []));
    this.unclaimed = listing.servers.filter((server) => !claimed.has(clusterOfServer(server)));
  }

  async amongChanges(tenant: Tenant, isNews: (server: Server) => boolean): Promise<Machine[]> {
    const { runtime, api } = this;
    const { namespace } = tenant;
    const news = this.stampedFor(tenant).filter(isNews);
    for (const server of this.unclaimed)
      if (
        (!server.stamp || !tenant.clusters || tenant.inherited) &&
        isNews(server) &&
        (await this.mayBeIn(namespace, server.name))
      )
        news.push(server);

    const names = new Set(news.map(({ name }) => name));
    const suspects: Machine[] = [];
    const take = (machine: Machine): void => {
      const record = names.has(machine.ref.name) && recordFor(tenant, machine);
      if (record && this.relatedTo(record).some((server) => isNews(server) && disagrees(record, server)))
        suspects.push(machine);
    };
    if (names.size > MAX_SINGLE_READS) await this.eachMachineOf(tenant, take);
    else {
      await mapPooled(names, READS_AT_ONCE, async (name) => {
        const store = await MachineStore.open(runtime, api, { namespace, name });
        if (store) take(store.machine);
      });
    }
    return suspects;
  }

  async amongAll(tenant: Tenant, earlier?: Agreement): Promise<{ suspects: Machine[]; agreement?: Agreement }> {
    if (tenant.clusters && tenant.checksum === this.checksumFor(tenant, [])) return { suspects: [] };
    if (
      earlier &&
      tenant.checksum === earlier.records &&
      this.checksumFor(tenant, earlier.serverIds) === earlier.servers
    )
      return { suspects: [], agreement: earlier };

    const { clock } = this.runtime;
    const { at, projectId } = this.listing;
    const startedAt = clock.now() - (steady(clock).now() - at);
    const suspects: Machine[] = [];
    const serverIds: string[] = [];
    const checksums: number[] = [];
    let agrees = true;
    await this.eachMachineOf(tenant, (machine) => {
      const record = recordFor(tenant, machine);
      if (!record) return;
      const id = record.attempt?.serverId ?? '';
      serverIds.push(id);
      checksums.push(checksumOfRecord(record));
      const differs = this.relatedTo(record).some((server) => disagrees(record, server));
      const missing = !this.byId.has(id) && expectsServer(record);
      agrees &&= !differs && !missing;
      // One that is backing off reads its server anyway, when its time comes.
      if (record.waitingOn?.tries) return;
      const justBooted = (record.attempt?.bootAt ?? 0) > startedAt - OVERLAP_MS;
      if (differs || (missing && (!justBooted || record.cloud?.projectId !== projectId))) suspects.push(machine);
    });
    if (!agrees) return { suspects };
    return {
      suspects,
      agreement: { serverIds, records: sumOf(checksums), servers: this.checksumFor(tenant, serverIds) },
    };
  }

  private checksumFor(tenant: Tenant, serverIds: readonly string[]): number {
    const recorded = serverIds.flatMap((id) => this.byId.get(id) ?? []);
    // With no clusters to go by, a stray is known by sharing a recorded server's mark.
    const alike = recorded.flatMap(({ stamp }) => (stamp && this.byMark.get(stamp.mark)) ?? []);
    return sumOf(unique([...this.stampedFor(tenant), ...recorded, ...alike]).map(checksumOfServer));
  }

  private stampedFor({ clusters = [] }: Tenant): Server[] {
    return clusters.flatMap((cluster) => this.byCluster.get(cluster) ?? []);
  }

  private relatedTo({ attempt, owner }: MachineRecord): Server[] {
    const own = this.byId.get(attempt?.serverId ?? '');
    return [...(own ? [own] : []), ...(this.byMark.get(markOf(owner)) ?? [])];
  }

  /** One question to the cluster for all the tenants, where each would otherwise need a read. */
  private async mayBeIn(namespace: string, name: string): Promise<boolean> {
    const { kube, namespace: only } = this.runtime;
    if (!isObjectName(name)) return false;
    if (this.tenants.length === 1 || only !== undefined) return true;
    const ask = async (): Promise<Set<string>> => {
      // From the API server's cache: a Machine is older than its server, and etcd would be read from end to end.
      const query = { fieldSelector: `metadata.name=${name}`, resourceVersion: '0' };
      const found = await kube.list(this.api.resource, Placed, query).catch(noneIfNotServed);
      return new Set(found?.map(({ metadata }) => metadata.namespace));
    };
    const homes = this.homes.get(name) ?? ask();
    this.homes.set(name, homes);
    return (await homes).has(namespace);
  }

  private eachMachineOf({ namespace }: Tenant, take: (machine: Machine) => void): Promise<void> {
    const { runtime, api } = this;
    return eachMachine(runtime, api, { namespace, selector: runtime.policy.selector }, ({ machine }) => take(machine));
  }
}

function recordFor({ credentials }: Tenant, machine: Machine): MachineRecord | undefined {
  const record = currentRecord(machine);
  return sameCredentials(record?.cloud?.credentials, credentials) && isOursToTouch(machine) ? record : undefined;
}

function grouped<Key>(servers: readonly Server[], keyOf: (server: Server) => Key): Map<Key, Server[]> {
  const groups = new Map<Key, Server[]>();
  for (const server of servers) {
    const group = groups.get(keyOf(server)) ?? [];
    groups.set(keyOf(server), group);
    group.push(server);
  }
  return groups;
}
