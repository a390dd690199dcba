import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { historyLines } from '../../cli/views/history.ts';
import { HISTORY_FILE, type HistoryEntry } from '../../shared/history/history.ts';
import { SqliteHistory } from '../../shared/history/sqlite.ts';
import { timestamp } from '../../shared/platform/clock.ts';
import { parseTime } from '../../shared/text/time.ts';
import { commandIn } from '../compatibility/command.ts';
import { queueFile } from '../compatibility/record/queue-file.ts';
import { ADAPTERS } from '../support/adapters.ts';
import { type Loose, NS, World } from '../support/world.ts';

/** The real command, on a state folder with the world's history so far, and `more`. */
async function terminal(world: World, flags: string[] = [], more: HistoryEntry[] = []) {
  await world.runFor({ seconds: 5 });
  const command = commandIn(world, await queueFile([]));
  const history = new SqliteHistory({ stateDir: command.folder, clock: world.clock, days: 30 });
  await history.add([...world.history.entries(), ...more]);
  history.close();
  const run = (...words: string[]) => command(...words, ...flags);
  const json = async (...words: string[]): Promise<Loose> => JSON.parse((await run(...words, '--json')).stdout);
  const codes = async (...words: string[]) => (await json('history', ...words)).entries.map(({ code }: Loose) => code);
  return { run, json, codes, folder: command.folder };
}

async function remove(world: World, name: string) {
  world.delete(name);
  await world.gone(name);
}

const entry = (world: World, id: string, facts: Partial<HistoryEntry>): HistoryEntry => ({
  ...{ v: 1, id, at: world.clock.now(), kind: 'transition', namespace: NS, code: 'Gone', message: 'It is gone.' },
  machine: { api: 'openshift', name: id, uid: id },
  ...facts,
});

describe.each([ADAPTERS[0]!, ADAPTERS.at(-1)!])('$name', ({ running, openShift }) => {
  const flags = openShift ? [] : ['--api', 'cluster-api'];

  test('explain finds a Machine by its name, its server or its address, also once it is gone', async () => {
    const world = await running(['kept', 'went']);
    const namesOf = (name: string) => {
      const { id, addresses } = world.server(name);
      return [`${NS}/${name}`, ` ${id.toUpperCase()}`, `openstack:///${id}`, addresses[0]!];
    };
    const [kept, went] = [namesOf('kept'), namesOf('went')];
    const { id: serverId } = world.server('went');
    await remove(world, 'went');
    const { run, json } = await terminal(world, flags);

    for (const name of kept)
      expect(await json('explain', name)).toMatchObject({ machine: `${NS}/kept`, cloud: { server: 'found' } });
    for (const name of went) {
      const gone = { at: expect.any(String), lastPhase: 'Running' };
      expect(await json('explain', name)).toMatchObject({ machine: `${NS}/went`, gone, recorded: { serverId } });
    }
    expect(await run('explain', 'went')).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/went is gone[^]*Attempt 1 made server[^]*Running/),
    });
    expect(await run('explain', '192.0.2.1')).toMatchObject({ code: 2, stderr: expect.stringContaining('192.0.2.1') });
  });

  test('history has a whole life, and what commands did, with who and why', async () => {
    const world = await running(['kept', 'went']);
    await remove(world, 'went');
    await world.runFor({ minutes: 2 });
    const { run, json, codes } = await terminal(world, flags);
    const life = ['Provisioning', 'Provisioned', 'Running', 'Deleting', 'Gone'];
    expect(await codes('went', '--kind', 'transition')).toEqual(life);
    expect(await json('history', 'went', '--limit', '1')).toMatchObject({ entries: [{ code: 'Gone' }], more: true });

    for (const words of ['freeze --dry-run', 'freeze --for 2h', 'unfreeze', 'release kept', 'release kept --undo']) {
      await world.runFor({ seconds: 1 });
      expect(await run(...words.split(' '), '--reason', 'INC-7', '--yes')).toMatchObject({ code: 0 });
    }
    await world.runFor({ seconds: 1 });
    await run('freeze', '--for', '150m', '--yes');
    expect((await run('status')).stdout).toMatch(/It\s+ends\s+in\s+2h/);
    expect((await json('history', '--since', '1m')).entries.slice(0, -1)).toMatchObject(
      ['freeze', 'unfreeze', 'release', 'take-back'].map((code) => ({ code, user: 'machineq', reason: 'INC-7' })),
    );
  });
});

test('a name means its latest Machine, and an address that several have had means none', async () => {
  const world = await World.running(['again']);
  const { id: first } = world.server('again');
  await remove(world, 'again');
  world.apply('again');
  await world.reach('again', 'Provisioned');
  const had = ['a', 'b'].map((id) => entry(world, id, { serverId: `server-${id}`, addresses: ['2001:db8::1'] }));
  const { run, json } = await terminal(world, [], had);

  const living = await json('explain', 'again');
  expect(living).toMatchObject({ phase: 'Provisioned', warnings: [expect.stringContaining('1 other Machine')] });
  expect(JSON.stringify(living)).not.toContain(first);
  expect(await json('explain', first)).toMatchObject({ phase: 'Gone', recorded: { serverId: first } });
  expect(await run('explain', '[2001:DB8:0::1]')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/b with server server-b or .*a with server server-a/),
  });
});

test('a Machine that the history did not see go is not called gone', async () => {
  const world = new World({ start: false });
  const { run } = await terminal(world, [], [entry(world, 'other', { code: 'Running' })]);
  const { stdout } = await run('explain', 'other');
  expect(stdout).toContain('may still exist');
  expect(stdout).not.toContain('is gone. This');
});

test("history keeps to its namespace without -A, and prints others' text as text", async () => {
  const world = new World({ start: false });
  const text = 'a\x1b[2J\r\n\u009b\u202eb';
  const odd = entry(world, 'odd', { namespace: 'other', code: text, message: text, user: text, reason: text });
  const { run, json, codes } = await terminal(world, [], [odd]);
  expect(await codes()).toEqual([]);
  expect((await json('history', 'other/odd')).entries).toMatchObject([{ reason: text, at: timestamp(odd.at) }]);
  for (const words of ['history -A', 'history -A --json', 'explain -A odd']) {
    const { stdout } = await run(...words.split(' '));
    expect(stdout).toContain('[2J');
    expect(stdout.replaceAll('\n', '')).not.toMatch(/\p{C}/u);
  }
});

test('a damaged history fails only the command that is about it', async () => {
  const { run, json, folder } = await terminal(await World.running());
  for (const part of ['', '-wal']) writeFileSync(join(folder, HISTORY_FILE + part), 'no database'.repeat(1000));
  expect(await run('history')).toMatchObject({
    code: 3,
    stdout: '',
    stderr: expect.stringContaining('not a database'),
  });
  expect(await json('explain', 'worker-1')).toMatchObject({ phase: 'Running', historyError: expect.any(String) });
  expect((await run('explain', 'worker-2')).stderr).toMatch(/Did you mean.*Deleted Machines were not searched/);
  expect(await run('freeze', '--yes')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/Frozen:[^]*missing from the history/),
  });
});

test('on a narrow terminal, what happened gets lines of its own', () => {
  const message = 'Quota exceeded for cores: Requested 4, but already used 5 of 8 cores';
  const facts = { kind: 'letter', state: 'stuck', code: 'QuotaExceeded', message, requestId: 'req-1' };
  const entries = [{ ...entry(new World({ start: false }), 'a', facts), at: '2026-03-01T09:30:00Z' }];
  const lines = (width: number) =>
    historyLines({ width, colour: false, options: {}, namespace: NS, now: 0 }, { entries, more: false }, undefined);
  const row = '2026-03-01T09:30:00Z  a        letter';
  expect(lines(Infinity)[1]).toBe(`${row}  QuotaExceeded (stuck letter): ${message} (req-1)`);
  expect(lines(80).slice(1)).toEqual([row, expect.stringMatching(/^ {2}Quota/), expect.stringMatching(/req-1\)$/)]);
});

test("explain's timeline says a thing once, with its day if that is not today", async () => {
  const world = await World.running();
  world.kill();
  await world.runFor({ minutes: 25 * 60 });
  const { stdout } = await (await terminal(world)).run('explain', 'worker-1');
  expect(stdout.match(/ \d{4}-\S+Z +Created: /g)).toHaveLength(1);
  expect(world.events('worker-1')).toContainEqual(expect.objectContaining({ reason: 'Created' }));
});

test.each([
  ['', '--json', "no Machine's NAME"],
  ['10.0.0.3:22', '--json', "no server's id or address"],
  ['--since', '2', 'Give a duration'],
  ['--since', '2999-01-01', 'in the future'],
  ['--kind', 'event', 'Give one of transition'],
  ['--limit', '0', 'from 1 to'],
])('history %s %s is refused', async (flag, value, why) => {
  const refusal = await commandIn(new World({ start: false }))('history', flag, value);
  expect(refusal).toMatchObject({ code: 2, stderr: expect.stringContaining(why) });
});

test('a time is read as people type it', () => {
  const typed = ['2026-03-01 9:30', '2026-03-01T09:30:00Z', '2026-03-01 09:30 utc', '2026-03-01T11:30:00.000+0200'];
  expect(typed.map(parseTime)).toEqual(typed.map(() => Date.UTC(2026, 2, 1, 9, 30)));
  const bad = ['', '2026-02-30', '2026-13-01', '2026-03-01 25:00', '01/03/2026', '1772357400'];
  expect(bad.map(parseTime)).toEqual(bad.map(() => undefined));
});
