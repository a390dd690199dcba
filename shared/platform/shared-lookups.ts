import { LRUCache } from 'lru-cache';
import { type Clock, MINUTE, steady } from './clock.ts';

const MAX_ENTRIES = 10_000;

interface Entry {
  result: Promise<unknown>;
  until: number;
  underWay: boolean;
}

/**
 * Lets the Machines of one scale-up share their look-ups. A look-up that throws is forgotten at once, and every
 * verdict against a spec is thrown, so no verdict ever comes from here.
 */
export class SharedLookups {
  private readonly clock: Clock;
  private readonly usualKeepMs: number;
  // `max` would allocate it all at once, and each set of credentials has two of these.
  private readonly entries = new LRUCache<string, Entry>({ maxSize: MAX_ENTRIES, sizeCalculation: () => 1 });

  constructor(clock: Clock, usualKeepMs = MINUTE) {
    this.usualKeepMs = usualKeepMs;
    this.clock = steady(clock);
  }

  share<T>(key: unknown, look: () => Promise<T>, keepMs = this.usualKeepMs): Promise<T> {
    const text = JSON.stringify(key);
    const known = this.entries.get(text);
    if (known && this.clock.now() < known.until) return known.result as Promise<T>;
    const entry = { result: look(), until: this.clock.now() + keepMs, underWay: true };
    this.entries.set(text, entry);
    entry.result.then(
      () => (entry.underWay = false),
      () => Object.assign(entry, { underWay: false, until: 0 }),
    );
    return entry.result;
  }

  isUnderWay(key: unknown): boolean {
    return this.entries.get(JSON.stringify(key))?.underWay === true;
  }

  forget(): void {
    this.entries.clear();
  }
}
