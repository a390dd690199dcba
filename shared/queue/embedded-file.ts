import { accessSync, constants, mkdirSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import Database from 'libsql';

export const QUEUE_FILE_NAME = 'queues.db';
const FORMAT_VERSION = 1;
const LOCK_WAIT_MS = 5000;
const MAX_TRIES = 3;

const SCHEMA = `
  CREATE TABLE messages (
    id TEXT NOT NULL,
    queue TEXT NOT NULL,
    sent_at INTEGER NOT NULL,
    visible_at INTEGER NOT NULL,
    receive_count INTEGER NOT NULL DEFAULT 0,
    receipt TEXT,
    body TEXT NOT NULL
  );
  CREATE INDEX by_visibility ON messages (queue, visible_at);
  CREATE INDEX by_receipt ON messages (receipt) WHERE receipt IS NOT NULL;
  PRAGMA user_version = ${FORMAT_VERSION};`;

type Value = string | number;

export class Connection {
  private readonly database: Database.Database;
  private readonly statements = new Map<string, Database.Statement>();

  constructor(path: string) {
    this.database = new Database(path, { timeout: LOCK_WAIT_MS });
  }

  execute(sql: string): void {
    this.database.exec(sql);
  }

  run(sql: string, ...values: Value[]): void {
    this.prepared(sql).run(values);
  }

  rows<Row>(sql: string, ...values: Value[]): Row[] {
    return this.prepared(sql).all(values) as Row[];
  }

  /** Takes the write lock first, as SQLite does not wait for it on behalf of a transaction that has already read. */
  transaction<T>(work: () => T): T {
    this.execute('BEGIN IMMEDIATE');
    try {
      const result = work();
      this.execute('COMMIT');
      return result;
    } finally {
      if (this.database.inTransaction) this.execute('ROLLBACK');
    }
  }

  close(): void {
    this.statements.clear();
    this.database.close();
  }

  private prepared(sql: string): Database.Statement {
    const statement = this.statements.get(sql) ?? this.database.prepare(sql);
    this.statements.set(sql, statement);
    return statement;
  }
}

export interface QueueFileOptions {
  stateDir: string;
  create: boolean;
  /** A suffix that no earlier corrupt file has. */
  uniqueSuffix: () => string;
  onWarning: (message: string) => void;
}

/** The queues' SQLite file. Messages are only wake-ups, so a lost or corrupt file is replaced, and work goes on. */
export class QueueFile {
  readonly path: string;
  private readonly options: QueueFileOptions;
  private connection: Connection | undefined;
  /** Tells the file that was opened from one that has since taken its name. */
  private openedFile: string | undefined;

  constructor(options: QueueFileOptions) {
    this.options = options;
    this.path = resolve(options.stateDir, QUEUE_FILE_NAME);
    this.use(() => undefined);
  }

  /** Runs `work` on the file now at the path, and again if that file turned out to be lost or corrupt. */
  use<T>(work: (connection: Connection) => T): T {
    for (let tries = 1; ; tries++) {
      try {
        return work(this.current());
      } catch (error) {
        if (tries === MAX_TRIES || !this.recoverFrom(error)) {
          throw new Error(`cannot use the queue in ${dirname(this.path)}: ${messageOf(error)}`, { cause: error });
        }
      }
    }
  }

  close(): void {
    this.connection?.close();
    this.connection = undefined;
  }

  private current(): Connection {
    if (this.connection && this.wasReplaced()) {
      this.close();
      this.options.onWarning(`${this.path} was deleted or replaced; the messages it held are lost`);
    }
    const connection = (this.connection ??= this.open());
    // Checked on every use, since a newer machineq may upgrade the file under a running one.
    refuseNewer(versionOf(connection));
    return connection;
  }

  private open(): Connection {
    if (this.options.create) this.createIfMissing();
    this.openedFile = identify(this.path);
    if (!this.openedFile) throw new Error('the folder holds no queue');
    accessSync(dirname(this.path), constants.W_OK);
    accessSync(this.path, constants.R_OK | constants.W_OK);
    const connection = new Connection(this.path);
    try {
      this.prepare(connection);
      return connection;
    } catch (error) {
      connection.close();
      throw error;
    }
  }

  private createIfMissing(): void {
    mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
    try {
      // Exclusive, because closing a second descriptor of an existing file would drop this process's locks on it.
      writeFileSync(this.path, '', { flag: 'wx', mode: 0o600 });
    } catch (error) {
      if (codeOf(error) !== 'EEXIST') throw error;
    }
  }

  private prepare(connection: Connection): void {
    const version = versionOf(connection);
    refuseNewer(version);
    if (version === 0 && !this.options.create) throw new Error('the folder holds no queue');
    if (version === 0) {
      connection.transaction(() => {
        if (versionOf(connection) === 0) connection.execute(SCHEMA);
      });
    }
    // With a write-ahead log, NORMAL survives any crash of the process without waiting for the disk on each commit.
    connection.execute('PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL');
  }

  private recoverFrom(error: unknown): boolean {
    // Two processes that both switch a new file to WAL are refused without the usual wait.
    if (!this.connection && codeOf(error) === 'SQLITE_BUSY') return true;
    if (!this.options.create) return false;
    if (this.openedFile && this.wasReplaced()) return true;
    if (!/^SQLITE_(CORRUPT|NOTADB)/.test(codeOf(error))) return false;
    this.moveAside(messageOf(error));
    return true;
  }

  private moveAside(why: string): void {
    const aside = `${this.path}.corrupt-${this.options.uniqueSuffix()}`;
    // The database goes last, so that no other process pairs a new one with the old log.
    for (const part of ['-wal', '-shm', '']) {
      try {
        renameSync(this.path + part, aside + part);
      } catch (error) {
        if (codeOf(error) !== 'ENOENT') throw error;
      }
    }
    this.close();
    this.options.onWarning(`${this.path} is corrupt (${why}); moved it to ${aside} and started an empty queue`);
  }

  private wasReplaced(): boolean {
    return identify(this.path) !== this.openedFile;
  }
}

function identify(path: string): string | undefined {
  const file = statSync(path, { bigint: true, throwIfNoEntry: false });
  return file && `${file.dev}:${file.ino}`;
}

function versionOf(connection: Connection): number {
  return connection.rows<{ user_version: number }>('SELECT user_version FROM pragma_user_version')[0]!.user_version;
}

function refuseNewer(version: number): void {
  if (version <= FORMAT_VERSION) return;
  throw new Error(
    `its format is version ${version}, and this machineq reads up to version ${FORMAT_VERSION}. ` +
      'Upgrade machineq, or use another folder',
  );
}

function codeOf(error: unknown): string {
  return (error as NodeJS.ErrnoException).code ?? '';
}

function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
