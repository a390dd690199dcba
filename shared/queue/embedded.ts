import { LRUCache } from 'lru-cache';
import { type Clock, MINUTE, SECOND, steady } from '../platform/clock.ts';
import type { Random } from '../platform/random.ts';
import { type Connection, type FileFormat, SqliteFile } from '../platform/sqlite-file.ts';
import { checkOutgoing, checkVisibility, DEAD_LETTER_RETENTION_MS } from './limits.ts';
import { Doorbell, longPoll } from './long-poll.ts';
import {
  type Delivery,
  type Depth,
  MAX_RECEIVES,
  type Outgoing,
  type QueueName,
  type Queues,
  type ReceiveOptions,
} from './queues.ts';
import { TENANT_SQL } from './tenant.ts';

/** Another process cannot ring the doorbell, so a waiting receiver looks this often. */
const LOOK_INTERVAL_MS = 200;
/** Sharing out turns reads every visible message, so it is done for this many at a time. A newcomer waits for them. */
const TURNS_AHEAD = 50;
const MAX_REPEATABLE = 50_000;

const FORMAT: FileFormat = {
  fileName: 'queues.db',
  noun: 'queue',
  contents: 'messages',
  version: 1,
  lockWaitMs: 5 * SECOND,
  schema: `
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
  CREATE INDEX by_receipt ON messages (receipt) WHERE receipt IS NOT NULL`,
};

/** One for the process, so that a send through any instance is heard. A ring for another folder costs one look. */
const doorbell = new Doorbell();

export interface EmbeddedQueuesOptions {
  stateDir: string;
  clock: Clock;
  random: Random;
  /** False refuses a folder that holds no queue, and never replaces a lost or corrupt one. */
  create?: boolean;
  /** Told when the file was lost or corrupt, and its messages with it. */
  onWarning?: (message: string) => void;
}

type Row = Omit<Delivery, 'receipt'> & { rowid: number };

/** The queues in one SQLite file, which any number of processes on this host may share. */
export class EmbeddedQueues implements Queues {
  private readonly clock: Clock;
  private readonly random: Random;
  private readonly file: SqliteFile;
  /** The rows to deliver next. Another process may have taken any of them since. */
  private readonly turns = new Map<QueueName, number[]>();
  /** The row of each repeatable message that this instance has sent, and not seen delivered. */
  private readonly waiting = new LRUCache<string, number>({ maxSize: MAX_REPEATABLE, sizeCalculation: () => 1 });
  private closed = false;
  /** When the oldest dead letter was sent, as last looked up. Any that has come since is younger. */
  private oldestLetter = { sentAt: -Infinity, seenAt: -Infinity };
  /** How far the clock had been set back when the file was last checked for that. */
  private knownSetBackMs = -Infinity;

  constructor({ stateDir, clock, random, create = true, onWarning = () => undefined }: EmbeddedQueuesOptions) {
    this.clock = clock;
    this.random = random;
    const uniqueSuffix = (): string => `${Math.floor(clock.now() / SECOND)}-${random.hex(6)}`;
    this.file = new SqliteFile(FORMAT, { stateDir, create, onWarning, uniqueSuffix });
    this.file.use(() => undefined);
  }

  send(messages: readonly Outgoing[]): Promise<void> {
    return this.whileOpen(() => {
      messages.forEach(checkOutgoing);
      if (messages.length === 0) return;
      this.file.use((db) => db.transaction(() => messages.forEach((message) => this.insert(db, message))));
    });
  }

  receive(queue: QueueName, options: ReceiveOptions): Promise<Delivery[]> {
    let earliest = Infinity;
    const take = (db: Connection): Delivery[] => {
      this.followClock(db);
      // An idle receiver only reads, and leaves the write lock to others.
      while ((earliest = earliestVisibleAt(db, queue)) <= this.clock.now()) {
        const deliveries = db.transaction(() => this.claim(db, queue, options));
        if (deliveries.length > 0) return deliveries;
      }
      return [];
    };
    const polled = {
      name: queue,
      isClosed: () => this.closed,
      take: () => this.file.use(take),
      nextLookAt: () => Math.min(earliest, this.clock.now() + LOOK_INTERVAL_MS),
    };
    return this.whileOpen(() => longPoll(this.clock, doorbell, polled, options));
  }

  remove(queue: QueueName, receipt: string): Promise<void> {
    return this.whileOpen(() => {
      this.file.use((db) =>
        db.run('DELETE FROM messages INDEXED BY by_receipt WHERE receipt = ? AND queue = ?', receipt, queue),
      );
    });
  }

  putBack(queue: QueueName, receipt: string, delaySeconds: number): Promise<void> {
    return this.whileOpen(() => {
      checkVisibility(delaySeconds);
      const now = this.clock.now();
      const visibleAt = now + delaySeconds * SECOND;
      const sql = `UPDATE messages INDEXED BY by_receipt SET visible_at = ?
        WHERE receipt = ? AND queue = ? AND visible_at > ?`;
      this.file.use((db) => db.run(sql, visibleAt, receipt, queue, now));
      doorbell.ring(queue, visibleAt);
    });
  }

  depth(queue: QueueName): Promise<Depth> {
    const sql = `SELECT
        count(*) FILTER (WHERE visible_at <= ?1) AS ready,
        count(*) FILTER (WHERE visible_at > ?1 AND receipt IS NULL) AS delayed,
        count(*) FILTER (WHERE visible_at > ?1 AND receipt IS NOT NULL) AS inFlight
      FROM messages WHERE queue = ?2 AND (queue != 'dead-letter' OR sent_at > ?3)`;
    const now = this.clock.now();
    return this.whileOpen(() =>
      this.file.use((db) => {
        this.followClock(db);
        return db.rows<Depth>(sql, now, queue, now - DEAD_LETTER_RETENTION_MS)[0]!;
      }),
    );
  }

  close(): void {
    this.closed = true;
    this.file.close();
    doorbell.ringAll();
  }

  /**
   * Processes share the file, so its times are the wall clock's. Once that is set back, what seems to be sent in the
   * future counts as sent now. No message comes early by that, and every process may do it.
   */
  private followClock(db: Connection): void {
    const setBackMs = steady(this.clock).now() - this.clock.now();
    if (setBackMs < this.knownSetBackMs + SECOND) return;
    const now = this.clock.now();
    const ahead = 'sent_at > ?1 + 1000';
    if (db.rows(`SELECT 1 FROM messages WHERE ${ahead} LIMIT 1`, now).length > 0)
      db.run(`UPDATE messages SET visible_at = visible_at - sent_at + ?1, sent_at = ?1 WHERE ${ahead}`, now);
    this.knownSetBackMs = setBackMs;
  }

  private insert(db: Connection, { queue, body, delaySeconds = 0, repeatable }: Outgoing): void {
    const now = this.clock.now();
    if (repeatable && this.isWaiting(db, queue, body, now)) return;
    const visibleAt = now + delaySeconds * SECOND;
    // Nobody may ever read the dead letters, so expiry cannot be left to receivers alone.
    if (queue === 'dead-letter') this.expireDeadLetters(db);
    const sql = 'INSERT INTO messages (id, queue, sent_at, visible_at, body) VALUES (?, ?, ?, ?, ?)';
    db.run(sql, this.random.hex(32), queue, now, visibleAt, body);
    if (repeatable) this.waiting.set(queue + body, db.rows<{ id: number }>('SELECT last_insert_rowid() AS id')[0]?.id);
    doorbell.ring(queue, visibleAt);
  }

  /** The file is asked, since another process may have taken it. */
  private isWaiting(db: Connection, queue: QueueName, body: string, now: number): boolean {
    const rowid = this.waiting.get(queue + body);
    const sql = 'SELECT 1 FROM messages WHERE rowid = ? AND queue = ? AND body = ? AND visible_at <= ?';
    return rowid !== undefined && db.rows(sql, rowid, queue, body, now).length > 0;
  }

  /** Delivers the next visible messages, except those that have been received too often. */
  private claim(db: Connection, queue: QueueName, { max, visibilitySeconds }: ReceiveOptions): Delivery[] {
    const now = this.clock.now();
    if (queue === 'dead-letter') this.expireDeadLetters(db);
    const visible = `SELECT rowid, id, body, sent_at AS sentAt, receive_count AS receiveCount FROM messages
      WHERE rowid = ? AND queue = ? AND visible_at <= ?`;
    const rows = this.nextTurns(db, queue, now, max).flatMap((rowid) => db.rows<Row>(visible, rowid, queue, now));
    return rows.flatMap(({ rowid, receiveCount, ...message }) => {
      this.waiting.delete(queue + message.body);
      if (queue !== 'dead-letter' && receiveCount >= MAX_RECEIVES) {
        db.run("UPDATE messages SET queue = 'dead-letter', receive_count = 0, receipt = NULL WHERE rowid = ?", rowid);
        doorbell.ring('dead-letter', now);
        return [];
      }
      const receipt = this.random.hex(32);
      const hide = 'UPDATE messages SET receipt = ?, visible_at = ?, receive_count = receive_count + 1 WHERE rowid = ?';
      db.run(hide, receipt, now + visibilitySeconds * SECOND, rowid);
      return [{ ...message, receipt, receiveCount: receiveCount + 1 }];
    });
  }

  /** Each tenant's oldest message, then each one's second, and so on. Dead letters keep their order. */
  private nextTurns(db: Connection, queue: QueueName, now: number, count: number): number[] {
    const turn =
      queue === 'dead-letter' ? '' : `row_number() OVER (PARTITION BY ${TENANT_SQL} ORDER BY visible_at, rowid),`;
    const sql = `SELECT rowid FROM messages WHERE queue = ? AND visible_at <= ? ORDER BY ${turn} visible_at, rowid LIMIT ?`;
    let turns = this.turns.get(queue) ?? [];
    if (turns.length < count)
      turns = db.rows<Row>(sql, queue, now, turn ? TURNS_AHEAD : count).map(({ rowid }) => rowid);
    this.turns.set(queue, turns.slice(count));
    return turns.slice(0, count);
  }

  private expireDeadLetters(db: Connection): void {
    const now = this.clock.now();
    const sentBy = now - DEAD_LETTER_RETENTION_MS;
    // This reads every letter, so it is not done for each one that comes or goes.
    if (sentBy < this.oldestLetter.sentAt && Math.abs(now - this.oldestLetter.seenAt) < MINUTE) return;
    db.run("DELETE FROM messages WHERE queue = 'dead-letter' AND sent_at <= ?", sentBy);
    const sql = "SELECT coalesce(min(sent_at), ?) AS sentAt FROM messages WHERE queue = 'dead-letter'";
    this.oldestLetter = { sentAt: db.rows<{ sentAt: number }>(sql, now)[0]?.sentAt ?? now, seenAt: now };
  }

  private async whileOpen<T>(work: () => T | Promise<T>): Promise<T> {
    if (this.closed) throw new Error('the queues are closed');
    return work();
  }
}

function earliestVisibleAt(db: Connection, queue: QueueName): number {
  const sql = 'SELECT min(visible_at) AS at FROM messages WHERE queue = ?';
  return db.rows<{ at: number | null }>(sql, queue)[0]?.at ?? Infinity;
}
