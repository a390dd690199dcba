import { LRUCache } from 'lru-cache';
import type { Cloud } from '../openstack/cloud.ts';
import { kindOfBuildFault } from '../openstack/faults.ts';
import { type Clock, MINUTE, SECOND, steady } from '../platform/clock.ts';

const FIRST_WINDOW = 8;
const MAX_WINDOW = 64;
const LOOK_EVERY_MS = SECOND / 2;
const MAX_WAIT_MS = 2.5 * SECOND;
/** By then a cloud scan has seen a failed boot, and the shortage is on record if it is one. */
const GIVE_UP_MS = 15 * SECOND;
/** More than one is looked at, in turn, since any one may hang. */
const SCOUTS = 3;
const IDLE_MS = MINUTE;
const MAX_RAMPS = 3000;

interface Progress {
  booted: number;
  /** How many of those are known to have found a host. */
  placed: number;
  /** The last few servers, with the latest first. */
  scouts: string[];
  lastBootAt: number;
  foundNoRoom?: boolean;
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
    const progress = this.progressOf(key) ?? { booted: 0, placed: 0, scouts: [], lastBootAt: 0 };
    progress.booted++;
    progress.scouts = [serverId, ...progress.scouts].slice(0, SCOUTS);
    progress.lastBootAt = this.clock.now();
    this.byCandidate.set(key, progress);
  }

  /** Waits a moment at most. False if the boot should come back later. */
  async admits(key: string, { session, compute }: Cloud): Promise<boolean> {
    const until = this.clock.now() + MAX_WAIT_MS;
    for (let looks = 0; ; looks++) {
      const progress = this.progressOf(key);
      if (!progress || !isFull(progress)) return true;
      if (progress.foundNoRoom || this.clock.now() >= until) return false;
      const { booted, scouts } = progress;
      const back = looks % scouts.length;
      const id = scouts[back] ?? '';
      const found = await session.share('Nova', ['placed', id], () => compute.server(id), LOOK_EVERY_MS);
      // It can prove nothing any more, so the count starts over.
      if (found.kind === 'gone') {
        this.byCandidate.delete(key);
        return true;
      }
      const server = found.value;
      if (server.status === 'ERROR' && kindOfBuildFault(server.fault) === 'no-room') progress.foundNoRoom = true;
      else if (!server.scheduling) progress.placed = Math.max(progress.placed, booted - back);
      if (isFull(progress) && !progress.foundNoRoom) await this.clock.sleep(LOOK_EVERY_MS);
    }
  }

  /** Boots that find no host hold the others up only briefly. Then they start over. */
  private progressOf(key: string): Progress | undefined {
    const progress = this.byCandidate.get(key);
    const keepMs = progress && isFull(progress) ? GIVE_UP_MS : IDLE_MS;
    return progress && this.clock.now() - progress.lastBootAt < keepMs ? progress : undefined;
  }
}

function isFull({ booted, placed }: Progress): boolean {
  return booted - placed >= Math.min(FIRST_WINDOW + placed, MAX_WINDOW);
}
