import { TransientError } from '../../shared/errors/errors.ts';
import {
  DAY,
  DEFAULT_HISTORY_DAYS,
  entriesIn,
  type History,
  type HistoryEntry,
  type HistoryQuery,
  matches,
  newestFirst,
} from '../../shared/history/history.ts';
import type { Clock } from '../../shared/platform/clock.ts';

/** A history for a virtual clock. It passes the same contract as the real ones. */
export class MemoryHistory implements History {
  /** `down` refuses every call, and `hung` answers none. */
  fault: 'down' | 'hung' | undefined;
  /** Calls of `add`, whatever came of them. */
  writes = 0;
  private readonly texts = new Map<string, string>();
  private readonly clock: Clock;
  private readonly days: number;

  constructor(clock: Clock, days = DEFAULT_HISTORY_DAYS) {
    this.clock = clock;
    this.days = days;
  }

  async add(entries: readonly HistoryEntry[]) {
    this.writes++;
    await this.reach();
    for (const entry of entries) if (!this.texts.has(entry.id)) this.texts.set(entry.id, JSON.stringify(entry));
  }

  async find(query: HistoryQuery) {
    await this.reach();
    const kept = this.entries().filter(({ at }) => at >= this.clock.now() - this.days * DAY);
    return kept
      .filter((entry) => matches(entry, query))
      .sort(newestFirst)
      .slice(0, query.limit);
  }

  /** All of them, in the order in which they came. */
  entries() {
    return [...this.texts.values()].flatMap(entriesIn);
  }

  close() {}

  private async reach() {
    if (this.fault === 'hung') await new Promise(() => {});
    if (this.fault) throw new TransientError('HistoryUnavailable', 'Cannot use the history: it is down.');
  }
}
