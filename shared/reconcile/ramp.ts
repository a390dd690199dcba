import { LRUCache } from 'lru-cache';
import type { Cloud } from '../openstack/cloud.ts';
import { type Clock, MINUTE, SECOND, steady } from '../platform/clock.ts';

const FIRST_WINDOW = 8;
const MAX_WINDOW = 64;
const LOOK_EVERY_MS = SECOND / 2;
/** Shorter than the limiter's patience with a pool that does not move. */
const MAX_WAIT_MS = 2.5 * SECOND;
/** By then a cloud scan has seen a failed boot, and the shortage is on record if it is one. */
const GIVE_UP_MS = 15 * SECOND;
const IDLE_MS = MINUTE;
const MAX_RAMPS = 3000;

interface Progress {
  booted: number;
  /** How many of those are known to have found a host. */
  placed: number;
  latest: { serverId: string; at: number; failed?: boolean };
}

/**
 * The only way to learn whether Nova has room is to boot. So this process sends a few boots, sees that the last has
 * found a host, and then sends twice as many. A full flavor costs a few boots, however many Machines want it.
 */
export class Ramp {
  private readonly clock: Clock;
  private readonly byCandidate = new LRUCache<string, Progress>({ max: MAX_RAMPS });

  constructor(clock: Clock) {
    this.clock = steady(clock);
  }

  noteBoot(key: string, serverId: string): void {
    const latest = { serverId, at: this.clock.now() };
    const progress = this.progressOf(key);
    if (progress) Object.assign(progress, { booted: progress.booted + 1, latest });
    else this.byCandidate.set(key, { booted: 1, placed: 0, latest });
  }

  /** Waits a moment at most. False if the boot should come back later. */
  async admits(key: string, { session, compute }: Cloud): Promise<boolean> {
    const until = this.clock.now() + MAX_WAIT_MS;
    for (let progress = this.progressOf(key); progress && isFull(progress); progress = this.progressOf(key)) {
      const { latest, booted } = progress;
      if (latest.failed || this.clock.now() >= until) return false;
      const { serverId } = latest;
      const found = await session.share('Nova', ['placed', serverId], () => compute.server(serverId), LOOK_EVERY_MS);
      if (found.kind === 'gone' || found.value.status === 'ERROR') latest.failed = true;
      else if (found.value.scheduling) await this.clock.sleep(LOOK_EVERY_MS);
      else progress.placed = Math.max(progress.placed, booted);
    }
    return true;
  }

  /** A boot that fails or hangs holds the others up only briefly. Then they start over. */
  private progressOf(key: string): Progress | undefined {
    const progress = this.byCandidate.get(key);
    const keepMs = progress && isFull(progress) ? GIVE_UP_MS : IDLE_MS;
    return progress && this.clock.now() - progress.latest.at < keepMs ? progress : undefined;
  }
}

function isFull({ booted, placed }: Progress): boolean {
  return booted - placed >= Math.min(FIRST_WINDOW + placed, MAX_WINDOW);
}
