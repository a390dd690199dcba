import { LRUCache } from 'lru-cache';
import { TransientError } from '../../shared/errors/errors.ts';
import { currentRecord, type Machine } from '../../shared/lifecycle/machine.ts';
import { markOf } from '../../shared/lifecycle/marks.ts';
import { expectsServer, sameCredentials } from '../../shared/lifecycle/record.ts';
import { isOursToTouch, stepOf } from '../../shared/lifecycle/route.ts';
import { eachMachine } from '../../shared/machines/list.ts';
import type { MachineApi } from '../../shared/machines/machine-api.ts';
import { cloudOf } from '../../shared/openstack/cloud.ts';
import type { Server } from '../../shared/openstack/resources.ts';
import { backoffMs } from '../../shared/platform/backoff.ts';
import { MINUTE, SECOND, steady } from '../../shared/platform/clock.ts';
import { mapPooled } from '../../shared/platform/concurrency.ts';
import { obtain } from '../../shared/platform/obtain.ts';
import { openSession } from '../../shared/reconcile/credentials.ts';
import { MachineStore } from '../../shared/reconcile/machine-store.ts';
import { type CloudScan, outgoing, wakeUp } from '../../shared/reconcile/messages.ts';
import type { Runtime } from '../../shared/reconcile/runtime.ts';
import { apiNotServed, leaveForAnother } from '../../shared/reconcile/unserved.ts';
import { noteSight } from './sight.ts';
import { disagrees } from './suspicion.ts';

/** Nova sets `updated` before it commits, and its hosts' clocks differ. */
const OVERLAP_MS = 20 * SECOND;
/** A process that remembers no scan looks back beyond the last full list. */
const FIRST_WINDOW_MS = 11 * MINUTE;
/** A request's age rests on the sender's clock, so only a scan this recent may answer for it. */
const RECENT_MS = 20 * SECOND;
const MAX_PAUSE_MS = 30 * SECOND;
const NOVA_PAGE_SIZE = 1000;
const MIN_PAGE_SIZE = 25;
const MAX_SINGLE_READS = 500;
const READS_AT_ONCE = 20;
const MAX_CLOUDS = 1000;

interface Memory {
  running: boolean;
  /** When the last scan that succeeded began, in steady time. */
  lastAt?: number;
  owesFull: boolean;
  failures: number;
  /** The last scan was a full list, and failed. A list of changes may still work, so it goes in between. */
  fullFailed?: boolean;
  /** Absent until a full list has failed where a list of changes had just worked. */
  pageSize?: number;
  notBefore: number;
  /** The changes in the last window, which were dealt with. */
  handled: Set<string>;
}

/** One list for a whole cloud, which wakes only the Machines whose servers differ from their records. */
export class CloudScanner {
  // Only ever narrows the window. Forgetting it costs a longer list, and nothing else.
  private readonly memories = new LRUCache<string, Memory>({ max: MAX_CLOUDS });

  async handle(runtime: Runtime, request: CloudScan): Promise<void> {
    const { log, meter, random, apis } = runtime;
    const clock = steady(runtime.clock);
    const api = apis.find(({ name }) => name === request.api);
    // The next list of changes covers this one's too, but a full list is not asked for again so soon.
    if (!api) return request.full ? leaveForAnother(runtime, 'poll', request, apiNotServed(request.api)) : undefined;
    const key = JSON.stringify([request.api, request.namespace, request.credentials]);
    const memory = obtain(this.memories, key, () => ({
      running: false,
      owesFull: false,
      failures: 0,
      notBefore: 0,
      handled: new Set<string>(),
    }));
    const now = clock.now();
    memory.owesFull ||= request.full;
    const sinceLastMs = now - (memory.lastAt ?? -Infinity);
    const redundant = !memory.owesFull && sinceLastMs < Math.min(runtime.clock.now() - request.at, RECENT_MS);
    if (memory.running || now < memory.notBefore || redundant) return;

    const full = memory.owesFull && !memory.fullFailed;
    Object.assign(memory, { running: true, owesFull: memory.owesFull && !full, fullFailed: false });
    try {
      await this.scan(runtime, api, request, memory, full);
      Object.assign(memory, { lastAt: now, failures: 0 });
      meter.step('survey', 'done', clock.now() - now);
      if (!memory.owesFull) await noteSight(runtime, api, request);
    } catch (error) {
      memory.owesFull = true;
      if (!(error instanceof TransientError)) throw error;
      // The forwarder asks again soon, so a retry would only pile up behind the outage.
      const pause = Math.min(backoffMs(++memory.failures, random.fraction()), MAX_PAUSE_MS);
      memory.notBefore = clock.now() + Math.max(pause, Math.min(error.retryAfterMs ?? 0, 10 * MINUTE));
      log.warn(
        { namespace: request.namespace, secret: request.credentials.secret, code: error.code },
        `Cloud scan failed: ${error.message}`,
      );
      meter.step('survey', 'retry', clock.now() - now);
      if (full && memory.failures === 1)
        memory.pageSize = Math.max(MIN_PAGE_SIZE, Math.floor((memory.pageSize ?? NOVA_PAGE_SIZE) / 4));
      memory.fullFailed = full;
      await noteSight(runtime, api, request, { cause: error.cause, since: runtime.clock.now() - (clock.now() - now) });
    } finally {
      memory.running = false;
    }
  }

  private async scan(
    runtime: Runtime,
    api: MachineApi,
    request: CloudScan,
    memory: Memory,
    full: boolean,
  ): Promise<void> {
    const { clock, queues } = runtime;
    const session = await openSession(runtime, api, request.namespace, request.credentials, {
      evenIfDeleted: true,
    });
    // Logging in also learns the cloud's clock, which `changes-since` is measured on.
    const projectId = await session.projectId();
    const since = memory.lastAt === undefined ? steady(clock).now() - FIRST_WINDOW_MS : memory.lastAt - OVERLAP_MS;
    const startedAt = clock.now();
    const listed = await cloudOf(session).compute.servers(
      full ? { pageSize: memory.pageSize } : { changedSince: session.wire.cloudTime(since) },
    );

    const fingerprint = ({ id, status, going, updated }: Server): string => [id, status, going, updated].join();
    // What is still on its way in or out has nothing to tell yet.
    const news = (server: Server): boolean =>
      server.status !== 'BUILD' &&
      !(server.going && server.status === 'ACTIVE') &&
      !memory.handled.has(fingerprint(server));
    const fresh = full ? listed : listed.filter(news);
    const byId = new Map(fresh.map((server) => [server.id, server]));
    const byMark = new Map<string | undefined, Server[]>();
    for (const server of fresh.filter(({ stamp }) => stamp)) {
      byMark.set(server.stamp?.mark, [...(byMark.get(server.stamp?.mark) ?? []), server]);
    }

    const suspects: Machine[] = [];
    await this.eachNamed(runtime, api, request.namespace, full ? undefined : fresh, (machine) => {
      const record = currentRecord(machine);
      if (!record?.cloud || !sameCredentials(record.cloud.credentials, request.credentials) || !isOursToTouch(machine))
        return;
      // One that is backing off reads its server anyway, when its time comes.
      if (full && record.waitingOn?.tries) return;
      const own = byId.get(record.attempt?.serverId ?? '');
      const related = [...(own ? [own] : []), ...(byMark.get(markOf(record.owner)) ?? [])];
      const justBooted = (record.attempt?.bootAt ?? 0) > startedAt - OVERLAP_MS;
      const missing = full && !own && expectsServer(record) && (!justBooted || record.cloud.projectId !== projectId);
      if (missing || related.some((server) => disagrees(record, server))) suspects.push(machine);
    });
    await queues.send(suspects.map((machine) => outgoing(stepOf(machine), wakeUp(machine.ref, 'survey'))));
    memory.handled = new Set(full ? [] : listed.map(fingerprint));
  }

  /** The Machines named like these servers, or with no servers given, all of them. */
  private async eachNamed(
    runtime: Runtime,
    api: MachineApi,
    namespace: string,
    servers: Server[] | undefined,
    take: (machine: Machine) => void,
  ): Promise<void> {
    const names = new Set(servers?.map(({ name }) => name));
    if (servers && names.size <= MAX_SINGLE_READS) {
      await mapPooled(names, READS_AT_ONCE, async (name) => {
        const store = await MachineStore.open(runtime, api, { namespace, name });
        if (store) take(store.machine);
      });
      return;
    }
    await eachMachine(runtime, api, { namespace, selector: runtime.policy.selector }, ({ machine }) => {
      if (!servers || names.has(machine.ref.name)) take(machine);
    });
  }
}
