import type { Clock } from './clock.ts';

/** Of all the keys in one request. A URL of twice this is refused by some clouds. */
const MAX_KEY_CHARACTERS = 3000;

/** Before each read, callers are awaited until none has come for `lullMs`, or for `atMostMs` in all. */
export interface Gathering {
  clock: Pick<Clock, 'sleep'>;
  lullMs: number;
  atMostMs: number;
}

interface Request<T> {
  keys: readonly string[];
  resolve(found: T[]): void;
  reject(error: unknown): void;
}

/**
 * Joins the reads that are asked for close together, or while an earlier one is under way. It is no cache: each
 * caller's read is sent after it asked. A caller gets the whole batch's answer, and picks its own from it.
 */
export class Batcher<T> {
  private readonly read: (keys: string[]) => Promise<T[]>;
  private readonly blamesAKey: (error: unknown) => boolean;
  private readonly gathering: Gathering;
  private readonly waiting: Request<T>[] = [];
  private running = false;

  constructor(read: (keys: string[]) => Promise<T[]>, blamesAKey: (error: unknown) => boolean, gathering: Gathering) {
    this.gathering = gathering;
    this.read = read;
    this.blamesAKey = blamesAKey;
  }

  ask(keys: readonly string[]): Promise<T[]> {
    if (keys.length === 0) return Promise.resolve([]);
    return new Promise((resolve, reject) => {
      this.waiting.push({ keys, resolve, reject });
      if (!this.running) void this.drain();
    });
  }

  private async drain(): Promise<void> {
    this.running = true;
    while (this.waiting.length > 0) {
      await this.gather();
      let characters = 0;
      const full = this.waiting.findIndex(
        ({ keys }) => (characters += keys.join('&name=').length + 6) > MAX_KEY_CHARACTERS,
      );
      await this.serve(this.waiting.splice(0, full < 0 ? Infinity : Math.max(full, 1)));
    }
    this.running = false;
  }

  private async gather(): Promise<void> {
    const { clock, lullMs, atMostMs } = this.gathering;
    for (let seen = 0, waitedMs = 0; seen < this.waiting.length && waitedMs < atMostMs; waitedMs += lullMs) {
      seen = this.waiting.length;
      await clock.sleep(lullMs);
    }
  }

  private async serve(batch: Request<T>[]): Promise<void> {
    try {
      const found = await this.read([...new Set(batch.flatMap(({ keys }) => keys))]);
      for (const request of batch) request.resolve(found);
    } catch (error) {
      // One Machine's odd name must not hold up the others.
      if (batch.length > 1 && this.blamesAKey(error)) await Promise.all(batch.map((request) => this.serve([request])));
      else for (const request of batch) request.reject(error);
    }
  }
}
