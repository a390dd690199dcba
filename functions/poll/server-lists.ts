import { cloudOf } from '../../shared/openstack/cloud.ts';
import type { Server } from '../../shared/openstack/resources.ts';
import type { Session } from '../../shared/openstack/session.ts';
import { SECOND, steady } from '../../shared/platform/clock.ts';
import type { Runtime } from '../../shared/reconcile/runtime.ts';

/** A request's age rests on the sender's clock, so only a list this recent may answer for it. */
const RECENT_MS = 20 * SECOND;
const NOVA_PAGE_SIZE = 1000;
const MIN_PAGE_SIZE = 25;

export interface Listing {
  /** When it began, in steady time. */
  at: number;
  projectId: string;
  servers: Server[];
}

interface Made {
  at: number;
  requestAt: number;
  since?: number;
  listing: Promise<Listing>;
}

/** Whether what began at this steady time came after the request. */
export function answers({ clock }: Runtime, at: number, requestAt: number): boolean {
  return steady(clock).now() - at < Math.min(clock.now() - requestAt, RECENT_MS);
}

/** The lists of one set of credentials. Requests that come together get the same one. */
export class ServerLists {
  private latest: Made | undefined;
  private lastWorked = true;
  /** Absent until a full list has failed where the list before it had worked. */
  private pageSize: number | undefined;

  /** Without `since`, a steady time, it is a full list. */
  list(runtime: Runtime, session: Session, requestAt: number, since?: number): Promise<Listing> {
    const { latest } = this;
    const at = steady(runtime.clock).now();
    if (latest && (since === undefined ? latest.since === undefined : (latest.since ?? Infinity) <= since)) {
      const sameRound = latest.requestAt === requestAt && at - latest.at < RECENT_MS;
      if (sameRound || answers(runtime, latest.at, requestAt)) return latest.listing;
    }
    this.latest = { at, requestAt, since, listing: this.ask(session.within({ signal: runtime.signal }), at, since) };
    return this.latest.listing;
  }

  private async ask(session: Session, at: number, since: number | undefined): Promise<Listing> {
    try {
      // Logging in also learns the cloud's clock, which `changes-since` is measured on.
      const projectId = await session.projectId();
      const servers = await cloudOf(session).compute.servers(
        since === undefined ? { pageSize: this.pageSize } : { changedSince: session.wire.cloudTime(since) },
      );
      this.lastWorked = true;
      return { at, projectId, servers };
    } catch (error) {
      if (since === undefined && this.lastWorked)
        this.pageSize = Math.max(MIN_PAGE_SIZE, Math.floor((this.pageSize ?? NOVA_PAGE_SIZE) / 4));
      this.lastWorked = false;
      throw error;
    }
  }
}
