import { existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Database from 'libsql';
import { beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { DAY, type History } from '../../shared/history/history.ts';
import { SqliteHistory, type SqliteHistoryOptions } from '../../shared/history/sqlite.ts';
import { MemoryHistory } from '../support/memory-history.ts';
import { VirtualClock } from '../support/virtual-clock.ts';
import { entry, historyContract, NOW } from './history.ts';

describe('in memory', () => historyContract((clock) => new MemoryHistory(clock)));

describe('in SQLite', () => {
  let stateDir: string, file: string, clock: VirtualClock;
  beforeEach(() => {
    stateDir = mkdtempSync(join(tmpdir(), 'machineq-history-'));
    file = join(stateDir, 'history.db');
    clock = new VirtualClock(NOW);
    return () => rmSync(stateDir, { recursive: true });
  });
  function open(options: Partial<SqliteHistoryOptions> = {}) {
    const history = new SqliteHistory({ stateDir, clock, ...options });
    onTestFinished(() => history.close());
    return history;
  }
  const ids = async (history: History) => (await history.find({ limit: 10_000 })).map(({ id }) => id);
  const rows = (table: string) => new Database(file).prepare(`SELECT id FROM ${table}`).all();

  historyContract((clock) => open({ clock, days: 30 }));

  test('a command makes no history', async () => {
    const refusal = { code: 'HistoryUnavailable', message: expect.stringContaining('the folder holds no history') };
    await expect(ids(open())).rejects.toMatchObject(refusal);
    await expect(open().add([entry('1')])).rejects.toMatchObject(refusal);
    expect(existsSync(file)).toBe(false);
  });

  test("a command goes by the controller's days, and only the controller prunes", async () => {
    const [controller, command] = [open({ days: 90 }), open()];
    await controller.add([entry('old', { serverId: 's1' })]);
    await clock.advance(60 * DAY);
    await command.add([entry('new', { at: clock.now() })]);
    expect(await ids(command)).toEqual(['new', 'old']);
    await clock.advance(31 * DAY);
    await command.add([]);
    expect([await ids(command), rows('entries').length]).toEqual([['new'], 2]);
    await controller.add([]);
    expect([rows('entries'), rows('servers')]).toEqual([[{ id: 'new' }], []]);
  });

  test('past its size, the oldest entries go', async () => {
    const history = open({ days: 30, maxBytes: 2 ** 20 });
    const numbered = (at: number) => entry(`${at}`, { at: NOW + at, message: 'x'.repeat(500) });
    for (let first = 0; first < 4000; first += 100)
      await history.add(Array.from({ length: 100 }, (_, index) => numbered(first + index)));
    const kept = await ids(history);
    expect(kept).toEqual(kept.map((_, index) => `${3999 - index}`));
    expect(kept.length).toBeGreaterThan(500);
    expect(kept.length).toBeLessThan(2000);
  });

  test("another process's lock is waited for by the clock, and not for ever", async () => {
    const history = open({ days: 30 });
    await history.add([]);
    const other = new Database(file);
    other.exec('BEGIN IMMEDIATE');
    const refused = history.add([entry('1')]).catch((error) => error.message);
    await clock.advance(2000);
    expect(await refused).toContain('database is locked');
    const added = history.add([entry('2')]);
    expect(await ids(history)).toEqual([]);
    other.exec('COMMIT');
    await clock.advance(100);
    await added;
    expect(await ids(history)).toEqual(['2']);
  });

  test('the controller replaces a file that is corrupt, or is deleted under it', async () => {
    const warnings: string[] = [];
    writeFileSync(file, 'not a database'.repeat(100));
    await expect(ids(open())).rejects.toMatchObject({ code: 'HistoryUnavailable' });
    const history = open({ days: 30, onWarning: (message) => warnings.push(message) });
    await history.add([entry('1')]);
    for (const name of readdirSync(stateDir)) rmSync(join(stateDir, name));
    await history.add([entry('2')]);
    expect(await ids(open())).toEqual(['2']);
    expect(warnings).toEqual([expect.stringContaining('is corrupt'), expect.stringContaining('was deleted')]);
  });
});
