import { TransientError } from '../errors/errors.ts';
import { type Clock, SECOND } from '../platform/clock.ts';
import { type Connection, type FileFormat, isBusy, SqliteFile } from '../platform/sqlite-file.ts';
import { messageOf } from '../text/plain.ts';
import {
  DAY,
  entriesIn,
  type History,
  HISTORY_FILE,
  type HistoryEntry,
  type HistoryQuery,
  serverNamesOf,
} from './history.ts';

const MAX_BYTES = 256 * 2 ** 20;
const LOCK_PAUSE_MS = 20;
const LOCK_TRIES = 100;
/** At one time, so that a shortened retention does not hold up the process. It is more than one write adds. */
const MAX_PRUNED = 500;

const FORMAT: FileFormat = {
  fileName: HISTORY_FILE,
  noun: 'history',
  contents: 'entries',
  version: 1,
  lockWaitMs: 0,
  schema: `
    CREATE TABLE retention (days INTEGER NOT NULL);
    CREATE TABLE entries (
      id TEXT PRIMARY KEY,
      at INTEGER NOT NULL,
      kind TEXT NOT NULL,
      namespace TEXT NOT NULL,
      machine TEXT,
      body TEXT NOT NULL
    );
    CREATE INDEX by_time ON entries (at, id, kind, namespace);
    CREATE INDEX by_machine ON entries (machine, at);
    CREATE TABLE servers (
      id TEXT NOT NULL REFERENCES entries ON DELETE CASCADE,
      name TEXT NOT NULL,
      PRIMARY KEY (id, name)
    ) WITHOUT ROWID;
    CREATE INDEX by_name ON servers (name)`,
};

export interface SqliteHistoryOptions {
  stateDir: string;
  clock: Clock;
  /** Only a controller gives it. Without it, the file is never made, replaced or pruned, and says how long it keeps. */
  days?: number;
  maxBytes?: number;
  /** Told when the file was lost or corrupt, and its entries with it. */
  onWarning?: (message: string) => void;
}

/** The history in one SQLite file, which any number of processes on this host may share. Its first use opens it. */
export class SqliteHistory implements History {
  private readonly options: SqliteHistoryOptions;
  private readonly file: SqliteFile;
  private closed = false;

  constructor(options: SqliteHistoryOptions) {
    const { stateDir, clock, days, onWarning = () => undefined } = options;
    const uniqueSuffix = (): string => `${Math.floor(clock.now() / SECOND)}-${process.pid}`;
    this.options = options;
    this.file = new SqliteFile(FORMAT, { stateDir, create: days !== undefined, onWarning, uniqueSuffix });
  }

  /** A controller that adds nothing still makes the file, and prunes it. */
  add(entries: readonly HistoryEntry[]): Promise<void> {
    return this.use((db) =>
      db.transaction(() => {
        if (this.options.days !== undefined) this.prune(db, this.options.days);
        for (const entry of entries) {
          const { id, at, kind, namespace, machine } = entry;
          const row = [id, at, kind, namespace, machine?.name ?? null, JSON.stringify(entry)];
          if (db.rows('INSERT OR IGNORE INTO entries VALUES (?, ?, ?, ?, ?, ?) RETURNING id', ...row).length === 0)
            continue;
          for (const name of serverNamesOf(entry)) db.run('INSERT INTO servers VALUES (?, ?)', id, name);
        }
      }),
    );
  }

  find({ namespaces, machineName, server, kinds, since = 0, until, limit }: HistoryQuery): Promise<HistoryEntry[]> {
    return this.use((db) => {
      const days = this.options.days ?? storedDays(db) ?? Infinity;
      const filters: [string, string | number | undefined][] = [
        ['at >= ?', Math.max(since, this.options.clock.now() - days * DAY)],
        ['at <= ?', until],
        ['machine = ?', machineName],
        ['id IN (SELECT id FROM servers WHERE name = ?)', server],
        ['namespace IN (SELECT value FROM json_each(?))', namespaces && JSON.stringify(namespaces)],
        ['kind IN (SELECT value FROM json_each(?))', kinds && JSON.stringify(kinds)],
      ];
      const given = filters.flatMap(([sql, value]) => (value === undefined ? [] : [{ sql, value }]));
      const where = given.map(({ sql }) => sql).join(' AND ');
      const sql = `SELECT body FROM entries WHERE ${where} ORDER BY at DESC, id DESC LIMIT ?`;
      const rows = db.rows<{ body: string }>(sql, ...given.map(({ value }) => value), limit);
      return rows.flatMap(({ body }) => entriesIn(body));
    });
  }

  close(): void {
    this.closed = true;
    this.file.close();
  }

  private prune(db: Connection, days: number): void {
    const { clock, maxBytes = MAX_BYTES } = this.options;
    if (storedDays(db) !== days) db.run('REPLACE INTO retention (rowid, days) VALUES (1, ?)', days);
    const used = `SELECT (page_count - freelist_count) * page_size AS bytes
      FROM pragma_page_count, pragma_freelist_count, pragma_page_size`;
    const isFull = db.rows<{ bytes: number }>(used)[0]!.bytes > maxBytes;
    const before = isFull ? Number.MAX_SAFE_INTEGER : clock.now() - days * DAY;
    db.run(
      'DELETE FROM entries WHERE id IN (SELECT id FROM entries WHERE at < ? ORDER BY at LIMIT ?)',
      before,
      MAX_PRUNED,
    );
  }

  /** Waits for a lock by the clock: SQLite's own wait would stop the lifecycle too. */
  private async use<T>(work: (db: Connection) => T): Promise<T> {
    for (let tries = 1; ; tries++) {
      try {
        if (this.closed) throw new Error('the history is closed');
        return this.file.use(work);
      } catch (error) {
        if (!isBusy(error) || tries === LOCK_TRIES)
          throw new TransientError('HistoryUnavailable', `${messageOf(error).replace(/^./, (c) => c.toUpperCase())}.`);
      }
      await this.options.clock.sleep(LOCK_PAUSE_MS);
    }
  }
}

function storedDays(db: Connection): number | undefined {
  return db.rows<{ days: number }>('SELECT days FROM retention')[0]?.days;
}
