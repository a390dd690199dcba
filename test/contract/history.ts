import { expect, onTestFinished, test } from 'vitest';
import { DAY, type History, type HistoryEntry, type HistoryQuery } from '../../shared/history/history.ts';
import { type Clock, systemClock } from '../../shared/platform/clock.ts';

/** Far ahead, so that no store's own sweep takes the entries for expired. */
export const NOW = Date.UTC(2100, 0, 1);

export function entry(id: string, more: Partial<HistoryEntry> = {}): HistoryEntry {
  return { v: 1, id, at: NOW, kind: 'transition', namespace: 'a', code: 'Running', message: '', ...more };
}

const machine = (name: string) => ({ api: 'openshift', name, uid: `uid-of-${name}` });
const SAMPLES = [
  entry('1', { at: NOW - 5000, machine: machine('w1'), serverId: 's1', addresses: ['10.0.0.1', 'fd00::1'] }),
  entry('2', { at: NOW - 4000, machine: machine('w1'), kind: 'letter', serverId: 's1' }),
  entry('3', { at: NOW - 3000, machine: machine('w1'), namespace: 'b', addresses: ['10.0.0.1', '10.0.0.1'] }),
  entry('4', { at: NOW - 2000, machine: machine('w10'), kind: 'attempt', addresses: ['10.0.0.10'] }),
  entry('5', { at: NOW - 1000, namespace: 'c', kind: 'action', user: 'ann' }),
];

/** What every history does. `make` gives an empty one that keeps 30 days. */
export function historyContract(make: (clock: Clock) => History | Promise<History>) {
  async function open() {
    const time = { now: NOW };
    const history = await make({ ...systemClock, now: () => time.now });
    onTestFinished(() => history.close());
    const ids = async (query: Partial<HistoryQuery> = {}) =>
      (await history.find({ limit: 1000, ...query })).map(({ id }) => id);
    return { history, time, ids };
  }

  test('an entry comes back as it was added, with the keys of a later release', async () => {
    const { history, ids } = await open();
    await history.add([]);
    expect(await ids()).toEqual([]);
    const odd = { ...entry("o'#1", { message: '"); DROP TABLE entries; -- <b>é😀\0', reason: '' }), later: [1] };
    await history.add([odd]);
    expect(await history.find({ limit: 10 })).toEqual([odd]);
  });

  test('a query finds what matches all of it, newest first', async () => {
    const { history, ids } = await open();
    await history.add(SAMPLES);
    const many = ['b', 'c', ...Array.from({ length: 20 }, (_, index) => `empty-${index}`)];
    const cases: [Partial<HistoryQuery>, string][] = [
      [{}, '54321'],
      [{ limit: 2 }, '54'],
      [{ namespaces: ['a', 'a'] }, '421'],
      [{ namespaces: ['b', 'c'] }, '53'],
      [{ namespaces: many }, '53'],
      [{ namespaces: [] }, ''],
      [{ kinds: ['letter', 'action'] }, '52'],
      [{ kinds: [] }, ''],
      [{ machineName: 'w1' }, '321'],
      [{ machineName: '' }, ''],
      [{ machineName: 'w1', namespaces: ['a'], kinds: ['transition'], limit: 1 }, '1'],
      [{ server: 's1' }, '21'],
      [{ server: '10.0.0.1' }, '31'],
      [{ server: 'fd00::1' }, '1'],
      [{ server: '10.0.0.1', namespaces: ['a'], limit: 1 }, '1'],
      [{ server: 's1', machineName: 'w10' }, ''],
      [{ server: 'w1' }, ''],
      [{ server: 'x'.repeat(5000) }, ''],
      [{ since: NOW - 4000, until: NOW - 2000 }, '432'],
      [{ since: NOW, until: NOW - 2000 }, ''],
      [{ until: 0 }, ''],
    ];
    for (const [query, expected] of cases) expect((await ids(query)).join(''), JSON.stringify(query)).toBe(expected);
  });

  test('one entry is kept for each id, also when it is repeated later', async () => {
    const { history, ids } = await open();
    const first = entry('1', { at: NOW - 1000, serverId: 's1' });
    await history.add([first, first]);
    await history.add([{ ...first, at: NOW }]);
    expect([await ids(), await ids({ server: 's1' })]).toEqual([['1'], ['1']]);
  });

  test('many entries of one moment come by falling id, and the limit takes the first of them', async () => {
    const { history, ids } = await open();
    const all = Array.from({ length: 60 }, (_, index) => `${100 + index}`);
    await history.add(all.map((id, index) => entry(id, { kind: index % 3 ? 'action' : 'letter' })));
    expect(await ids({ limit: 50 })).toEqual(all.reverse().slice(0, 50));
  });

  test('nothing older than its days is found', async () => {
    const { history, time, ids } = await open();
    await history.add(SAMPLES);
    time.now = NOW + 30 * DAY - 3000;
    expect([await ids({ since: 0 }), await ids({ server: 's1' })]).toEqual([['5', '4', '3'], []]);
  });
}
