import { type Clock, MINUTE, SECOND, steady } from '../platform/clock.ts';
import type { Log } from '../platform/log.ts';
import type { Meter } from '../platform/meter.ts';
import { messageOf } from '../text/plain.ts';
import type { History, HistoryEntry } from './history.ts';

const MAX_WAITING = 10_000;
const BATCH = 100;
const WRITE_DEADLINE_MS = 15 * SECOND;
const PAUSE_MS = 30 * SECOND;
const GIVE_UP_MS = 5 * MINUTE;

export interface RecorderOptions {
  history?: History;
  clock: Clock;
  log: Log;
  meter: Meter;
}

/** Stands between the lifecycle and the history, so that no state of the store can fail a step or slow it. */
export class Recorder {
  private readonly options: RecorderOptions;
  private readonly clock: Clock;
  private waiting: { entry: HistoryEntry; since: number }[] = [];
  private writing: Promise<void> | undefined;
  /** A write that has outlasted one flush. No other waits for it. */
  private slow: Promise<void> | undefined;
  private cancel = new AbortController();
  private failedAt: number | undefined;

  constructor(options: RecorderOptions) {
    this.options = options;
    this.clock = steady(options.clock);
  }

  /** Returns at once, and never throws. After a failure it is also what tries again, even with nothing to add. */
  add(entries: readonly HistoryEntry[]): void {
    const { history } = this.options;
    if (!history) return;
    const since = this.clock.now();
    for (const entry of entries) this.waiting.push({ entry, since });
    this.lose(this.waiting.splice(MAX_WAITING).length);
    if (this.waiting.length > 0 && since >= (this.failedAt ?? -Infinity) + PAUSE_MS)
      this.writing ??= this.drain(history);
  }

  /** Waits a second at most for what was added. Never throws. */
  async flush(): Promise<void> {
    this.add([]);
    const { writing } = this;
    if (writing && writing !== this.slow)
      await this.within(SECOND, writing, new AbortController()).catch(() => void (this.slow = writing));
  }

  /** Gives up what is not written within a second, so that the process can end. */
  async close(): Promise<void> {
    await this.flush();
    this.cancel.abort();
    this.options.history?.close();
  }

  private async drain(history: History): Promise<void> {
    const { log } = this.options;
    // What the caller adds next can join this batch.
    await Promise.resolve();
    try {
      while (this.waiting.length > 0) {
        const batch = this.waiting.slice(0, BATCH).map(({ entry }) => entry);
        this.cancel = new AbortController();
        await this.within(WRITE_DEADLINE_MS, history.add(batch, this.cancel.signal), this.cancel);
        this.waiting.splice(0, batch.length);
        if (this.failedAt !== undefined) log.info({}, 'The history is being written again.');
        this.failedAt = undefined;
      }
    } catch (error) {
      if (this.failedAt === undefined)
        log.warn(
          { code: 'HistoryUnavailable' },
          `The history may get a gap. No Machine is affected. ${messageOf(error)}`,
        );
      const now = (this.failedAt = this.clock.now());
      const young = this.waiting.filter(({ since }) => now - since < GIVE_UP_MS);
      this.lose(this.waiting.length - young.length);
      this.waiting = young;
    }
    this.writing = undefined;
  }

  private async within(ms: number, work: Promise<void>, over: AbortController): Promise<void> {
    try {
      await new Promise<void>((resolve, reject) => {
        work.then(resolve, reject);
        void this.clock.sleep(ms, over.signal).then(() => {
          if (!over.signal.aborted) reject(new Error(`It did not answer within ${ms / SECOND} s.`));
        });
      });
    } finally {
      over.abort('over');
    }
  }

  private lose(entries: number): void {
    if (entries > 0) this.options.meter.historyLost?.(entries);
  }
}
