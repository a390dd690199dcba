import { LRUCache } from 'lru-cache';
import type { Clock } from '../platform/clock.ts';
import { obtain } from '../platform/obtain.ts';
import { Semaphore } from '../platform/semaphore.ts';
import { digest } from '../text/json.ts';
import type { Credentials } from './clouds-yaml.ts';
import { Silence, type Turns } from './silence.ts';

/** Past this, the least used is forgotten, and starts afresh. */
const MAX_SITES = 5000;

/** What all the credentials that lead to one cloud share. It holds nothing that the cloud said to any of them. */
export interface Site {
  /** The cap on calls in flight to one of its hosts. */
  slotsAt(host: string): Semaphore;
  silence: Silence;
}

export class Sites {
  /** Set where a call that waits holds a whole invocation. */
  turns: Turns | undefined;
  private readonly clock: Clock;
  private readonly maxCalls: number;
  private readonly slots = new LRUCache<string, Semaphore>({ max: MAX_SITES });
  private readonly silences = new LRUCache<string, Silence>({ max: MAX_SITES });

  constructor(clock: Clock, maxCalls: number) {
    this.clock = clock;
    this.maxCalls = maxCalls;
  }

  of({ authUrl, endpoints }: Credentials): Site {
    // Two clouds may share a host name, but not Keystone's port as well.
    const { origin } = new URL(authUrl);
    // Whoever has a wrong path, region or override has an address of their own, and so silences nobody else.
    const address = digest([authUrl, endpoints], 16);
    return {
      slotsAt: (host) => obtain(this.slots, `${origin} ${host}`, () => new Semaphore(this.maxCalls)),
      silence: obtain(this.silences, address, () => new Silence(this.clock, address, () => this.turns)),
    };
  }
}
