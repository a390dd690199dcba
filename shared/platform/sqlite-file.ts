import { accessSync, constants, mkdirSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import Database from 'libsql';

const MAX_TRIES = 3;

type Value = string | number | null;

export class Connection {
  private readonly database: Database.Database;
  private readonly statements = new Map<string, Database.Statement>();

  constructor(path: string, lockWaitMs: number) {
    this.database = new Database(path, { timeout: lockWaitMs });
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

export interface FileFormat {
  fileName: string;
  /** What it is, and what it holds, in the words of an error. */
  noun: string;
  contents: string;
  version: number;
  schema: string;
  /** The whole process stands still while it waits for another's lock. */
  lockWaitMs: number;
}

export interface SqliteFileOptions {
  stateDir: string;
  create: boolean;
  /** A suffix that no earlier corrupt file has. */
  uniqueSuffix: () => string;
  onWarning: (message: string) => void;
}

/** A file in the state folder. None holds the truth, so a lost or corrupt one is replaced, and work goes on. */
export class SqliteFile {
  readonly path: string;
  private readonly format: FileFormat;
  private readonly options: SqliteFileOptions;
  private connection: Connection | undefined;
  /** Tells the file that was opened from one that has since taken its name. */
  private openedFile: string | undefined;

  constructor(format: FileFormat, options: SqliteFileOptions) {
    this.format = format;
    this.options = options;
    this.path = resolve(options.stateDir, format.fileName);
  }

  /** Runs `work` on the file now at the path, and again if that file turned out to be lost or corrupt. */
  use<T>(work: (connection: Connection) => T): T {
    for (let tries = 1; ; tries++) {
      try {
        return work(this.current());
      } catch (error) {
        if (tries === MAX_TRIES || !this.recoverFrom(error)) {
          throw new Error(`cannot use the ${this.format.noun} in ${dirname(this.path)}: ${messageOf(error)}`, {
            cause: error,
          });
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
      this.options.onWarning(`${this.path} was deleted or replaced; the ${this.format.contents} it held are lost`);
    }
    const connection = (this.connection ??= this.open());
    // Checked on every use, since a newer machineq may upgrade the file under a running one.
    refuseNewer(versionOf(connection), this.format);
    return connection;
  }

  private open(): Connection {
    if (this.options.create) this.createIfMissing();
    this.openedFile = identify(this.path);
    if (!this.openedFile) throw new Error(`the folder holds no ${this.format.noun}`);
    accessSync(dirname(this.path), constants.W_OK);
    accessSync(this.path, constants.R_OK | constants.W_OK);
    const connection = new Connection(this.path, this.format.lockWaitMs);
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
    refuseNewer(version, this.format);
    if (version === 0 && !this.options.create) throw new Error(`the folder holds no ${this.format.noun}`);
    if (version === 0) {
      connection.transaction(() => {
        if (versionOf(connection) === 0)
          connection.execute(`${this.format.schema}; PRAGMA user_version = ${this.format.version}`);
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
    this.options.onWarning(
      `${this.path} is corrupt (${why}); moved it to ${aside} and started an empty ${this.format.noun}`,
    );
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

function refuseNewer(version: number, format: FileFormat): void {
  if (version <= format.version) return;
  throw new Error(
    `its format is version ${version}, and this machineq reads up to version ${format.version}. ` +
      'Upgrade machineq, or use another folder',
  );
}

/** Whether `use` failed only because another process held the lock. */
export function isBusy(error: unknown): boolean {
  return error instanceof Error && error.cause !== undefined && codeOf(error.cause).startsWith('SQLITE_BUSY');
}

function codeOf(error: unknown): string {
  return (error as NodeJS.ErrnoException).code ?? '';
}

function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
