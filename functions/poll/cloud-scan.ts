import { TransientError } from '../../shared/errors/errors.ts';
import type { Machine } from '../../shared/lifecycle/machine.ts';
import { stepOf } from '../../shared/lifecycle/route.ts';
import type { MachineApi } from '../../shared/machines/machine-api.ts';
import type { Server } from '../../shared/openstack/resources.ts';
import type { Session } from '../../shared/openstack/session.ts';
import { backoffMs } from '../../shared/platform/backoff.ts';
import { type Clock, HOUR, MINUTE, SECOND, steady } from '../../shared/platform/clock.ts';
import { allFinished, mapPooled } from '../../shared/platform/concurrency.ts';
import { IdleMap } from '../../shared/platform/idle-map.ts';
import { Semaphore } from '../../shared/platform/semaphore.ts';
import { openSession } from '../../shared/reconcile/credentials.ts';
import { type CloudScan, outgoing, type Tenant, wakeUp } from '../../shared/reconcile/messages.ts';
import type { Runtime } from '../../shared/reconcile/runtime.ts';
import { otherTenants } from '../../shared/reconcile/scan-requests.ts';
import { apiNotServed, leaveForAnother } from '../../shared/reconcile/unserved.ts';
import { type RotaMember, SecretRota } from './secret-rota.ts';
import { answers, ServerLists } from './server-lists.ts';
import { noteSight } from './sight.ts';
import { type Agreement, OVERLAP_MS, READS_AT_ONCE, Suspects } from './suspects.ts';

/** A process that remembers no scan looks back beyond the last full list. */
const FIRST_WINDOW_MS = 11 * MINUTE;
/** Less than the time between two scans at rest, so that none of them is skipped. */
const MAX_PAUSE_MS = 25 * SECOND;
const SECRETS_A_MINUTE = 15;
const FAILING_SECRETS_A_MINUTE = 60;
/** A cloud that fails takes all its tenants with it at once. Their calls to the cluster must leave room for other work. */
const FAILURES_AT_ONCE = 8;

/** Of one tenant. Forgetting it costs a read of its Secret and a longer list, and nothing else. */
interface Memory extends RotaMember {
  /** Where its own Secret last led. Nothing else admits it to a list. */
  access?: Session | TransientError;
  running: boolean;
  /** When the last list that served it began, in steady time. */
  lastAt?: number;
  owesFull: boolean;
  failures: number;
  /** The last scan was a full list, and failed. A list of changes may still work, so it goes in between. */
  fullFailed?: boolean;
  notBefore: number;
  /** The changes in the last window, which were dealt with. */
  handled?: ReadonlySet<string>;
  agreement?: Agreement;
}

/** One tenant's part in a request. */
interface Part {
  tenant: Tenant;
  memory: Memory;
  full: boolean;
  /** Its Secret was read for this request. */
  justRead?: boolean;
  released?: boolean;
}

interface Round {
  runtime: Runtime;
  api: MachineApi;
  requestAt: number;
  /** In steady time. */
  began: number;
}

/** One list for all the tenants with the same credentials. It wakes only the Machines whose servers differ from their records. */
export class CloudScanner {
  private readonly memories: IdleMap<Memory>;
  private readonly lists = new WeakMap<Session['credentials'], ServerLists>();
  private readonly working: SecretRota;
  private readonly failing: SecretRota;
  private readonly failures = new Semaphore(FAILURES_AT_ONCE);

  constructor(clock: Clock) {
    this.memories = new IdleMap(clock, HOUR);
    this.working = new SecretRota(clock, SECRETS_A_MINUTE);
    this.failing = new SecretRota(clock, FAILING_SECRETS_A_MINUTE);
  }

  async handle(runtime: Runtime, request: CloudScan): Promise<void> {
    const api = runtime.apis.find(({ name }) => name === request.api);
    // The next list of changes covers this one's too, but a full list is not asked for again so soon.
    if (!api) return request.full ? leaveForAnother(runtime, 'poll', request, apiNotServed(request.api)) : undefined;
    const others = otherTenants(request);
    if (!others) runtime.log.warn({ namespace: request.namespace }, 'Cannot read who else a cloud scan is for.');
    const round = { runtime, api, requestAt: request.at, began: steady(runtime.clock).now() };
    const parts = [request, ...(others ?? [])].flatMap((tenant) => this.partOf(round, tenant, request.full) ?? []);
    this.working.advance();
    this.failing.advance();

    // Nobody waits for another's Secret to be read.
    const unread = parts.filter(({ memory }) => memory.rereads);
    const known = parts.filter(({ memory }) => !memory.rereads);
    const release = (): void => parts.forEach((part) => this.release(part));
    await allFinished([
      this.scan(round, known),
      this.readSecrets(round, unread).then(() => this.scan(round, unread)),
    ]).finally(release);
  }

  private partOf({ runtime, api, requestAt, began }: Round, tenant: Tenant, asksFull: boolean): Part | undefined {
    const memory = this.memories.obtain(JSON.stringify([api.name, tenant.namespace, tenant.credentials]), () => ({
      rereads: true,
      running: false,
      owesFull: false,
      failures: 0,
      notBefore: 0,
    }));
    memory.owesFull ||= asksFull;
    const redundant = !memory.owesFull && answers(runtime, memory.lastAt ?? -Infinity, requestAt);
    if (memory.running || began < memory.notBefore || redundant) return undefined;
    const full = memory.owesFull && !memory.fullFailed;
    Object.assign(memory, { running: true, owesFull: memory.owesFull && !full, fullFailed: false });
    return { tenant, memory, full };
  }

  /** As soon as its own scan ends, however long the others in the request take. */
  private release(part: Part, { done = false } = {}): void {
    if (part.released) return;
    part.released = true;
    const { memory } = part;
    memory.running = false;
    memory.owesFull ||= !done;
    const [joins, leaves] = done ? [this.working, this.failing] : [this.failing, this.working];
    joins.join(memory);
    leaves.leave(memory);
  }

  private async readSecrets({ runtime, api }: Round, parts: readonly Part[]): Promise<void> {
    await mapPooled(parts, READS_AT_ONCE, async (part) => {
      const { tenant, memory } = part;
      const opening = openSession(runtime, api, tenant.namespace, tenant.credentials, {
        evenIfDeleted: true,
        protect: true,
      });
      memory.access = await opening.catch(transient);
      // A cluster that did not answer has said nothing about the Secret.
      memory.rereads = memory.access instanceof TransientError && memory.access.code === 'ClusterUnavailable';
      part.justRead = true;
    });
  }

  private async scan(round: Round, parts: readonly Part[]): Promise<void> {
    const groups = new Map<unknown, Part[]>();
    for (const part of parts) {
      const { access } = part.memory;
      const key = access instanceof TransientError ? access : access?.credentials;
      const group = groups.get(key) ?? [];
      groups.set(key, group);
      group.push(part);
    }
    const byKind = (group: Part[]): Part[][] => [true, false].map((kind) => group.filter(({ full }) => full === kind));
    await allFinished([...groups.values()].flatMap(byKind).map((group) => this.scanTogether(round, group)));
  }

  /** They have the same credentials, and want the same kind of list. */
  private async scanTogether(round: Round, parts: readonly Part[]): Promise<void> {
    const { runtime, api, requestAt, began } = round;
    const { memory: { access } = {}, full } = parts[0] ?? {};
    if (!access) return;
    if (access instanceof TransientError) return this.fail(round, parts, access);
    const lists = this.lists.get(access.credentials) ?? new ServerLists();
    this.lists.set(access.credentials, lists);
    const sinceOf = ({ memory: { lastAt } }: Part): number =>
      lastAt === undefined ? began - FIRST_WINDOW_MS : lastAt - OVERLAP_MS;
    const since = parts.reduce((earliest, part) => Math.min(earliest, sinceOf(part)), Infinity);
    const listing = await lists.list(runtime, access, requestAt, full ? undefined : since).catch(transient);
    if (listing instanceof TransientError) return this.recover(round, parts, access, listing);

    const finder = new Suspects(
      runtime,
      api,
      listing,
      parts.map(({ tenant }) => tenant),
    );
    const handled = new Set(full ? [] : listing.servers.map(fingerprint));
    const find = async (part: Part): Promise<Machine[]> => {
      const { tenant, memory } = part;
      if (full) {
        const { suspects, agreement } = await finder.amongAll(tenant, memory.agreement);
        memory.agreement = agreement;
        return suspects;
      }
      // The list may reach further back, for another tenant's sake.
      const from = sinceOf(part) > since ? access.wire.cloudTime(sinceOf(part)) - SECOND : -Infinity;
      return finder.amongChanges(
        tenant,
        (server) =>
          hasSettled(server) && !(Date.parse(server.updated) < from) && !memory.handled?.has(fingerprint(server)),
      );
    };
    const wake = (suspects: Machine[]): Promise<void> | undefined =>
      suspects.length > 0
        ? runtime.queues.send(suspects.map((machine) => outgoing(stepOf(machine), wakeUp(machine.ref, 'survey'))))
        : undefined;
    await mapPooled(parts, READS_AT_ONCE, async (part) => {
      const error = await find(part).then(wake).catch(transient);
      if (error) return this.fail(round, [part], error);
      Object.assign(part.memory, { lastAt: listing.at, failures: 0, handled });
      if (!part.memory.owesFull) await noteSight(runtime, part.tenant);
      this.release(part, { done: true });
    });
    runtime.meter.step('survey', 'done', steady(runtime.clock).now() - began);
  }

  /** What worked until now may have been rotated, so the Secrets are read before anything is called a failure. */
  private async recover(round: Round, parts: readonly Part[], tried: Session, error: TransientError): Promise<void> {
    const unread = parts.filter(({ memory, justRead }) => memory.failures === 0 && !justRead);
    await mapPooled(unread, READS_AT_ONCE, (part) => this.inTurn(part, () => this.readSecrets(round, [part])));
    const moved = ({ memory: { access } }: Part): boolean =>
      access instanceof TransientError || access?.credentials !== tried.credentials;
    await allFinished([
      this.fail(
        round,
        parts.filter((part) => !moved(part)),
        error,
      ),
      this.scan(round, parts.filter(moved)),
    ]);
  }

  private async fail({ runtime, began }: Round, parts: readonly Part[], error: TransientError): Promise<void> {
    const { log, meter, random } = runtime;
    const first = parts[0]?.tenant;
    if (!first) return;
    const now = steady(runtime.clock).now();
    const others = parts.length - 1 || undefined;
    log.warn(
      { namespace: first.namespace, secret: first.credentials.secret, others, code: error.code },
      `Cloud scan failed: ${error.message}`,
    );
    meter.step('survey', 'retry', now - began);
    const [jitter, since] = [random.fraction(), runtime.clock.now() - (now - began)];
    await mapPooled(parts, READS_AT_ONCE, async (part) => {
      const { tenant, memory, full } = part;
      // The forwarder asks again soon, so a retry would only pile up behind the outage.
      const pause = Math.min(backoffMs(++memory.failures, jitter), MAX_PAUSE_MS);
      memory.notBefore = now + Math.max(pause, Math.min(error.retryAfterMs ?? 0, 10 * MINUTE));
      memory.fullFailed = full;
      await this.inTurn(part, () => noteSight(runtime, tenant, { cause: error.cause, since }));
      this.release(part);
    });
  }

  /** Clouds take turns, so one tenant's rotated Secret is not read after a thousand others'. */
  private async inTurn({ memory: { access } }: Part, work: () => Promise<void>): Promise<void> {
    await this.failures.acquire(undefined, access instanceof TransientError ? '' : access?.credentials.authUrl);
    await work().finally(() => this.failures.release());
  }
}

function fingerprint({ id, status, going, updated }: Server): string {
  return [id, status, going, updated].join();
}

/** What is still on its way in or out has nothing to tell yet. */
function hasSettled({ status, going }: Server): boolean {
  return status !== 'BUILD' && !(going && status === 'ACTIVE');
}

function transient(error: unknown): TransientError {
  if (error instanceof TransientError) return error;
  throw error;
}
