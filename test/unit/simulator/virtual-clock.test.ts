import { getEventListeners } from 'node:events';
import { expect, test } from 'vitest';
import { seededRandom } from '../../support/seeded-random.ts';
import { VirtualClock } from '../../support/virtual-clock.ts';

test('sleepers wake at their time, and in order of registration among equals', async () => {
  const clock = new VirtualClock(0);
  const random = seededRandom(1);
  const sleepers = Array.from({ length: 5000 }, (_, index) => ({ index, at: Math.floor(random.fraction() * 100) }));
  const woken: typeof sleepers = [];
  for (const { index, at } of sleepers) void clock.sleep(at).then(() => woken.push({ index, at: clock.now() }));
  await clock.advance(500);
  expect(woken).toEqual(sleepers.toSorted((a, b) => a.at - b.at));
  expect(clock.now()).toBe(500);
});

test('however long a chain of promises is, it settles before time moves', async () => {
  const clock = new VirtualClock(0);
  const seen: number[] = [];
  void (async () => {
    for (let round = 0; round < 3; round++) {
      for (let hop = 0; hop < 1000; hop++) await Promise.resolve();
      seen.push(clock.now());
      await clock.sleep(10);
    }
  })();
  await clock.advance(20);
  expect(seen).toEqual([0, 10, 20]);
});

test('runUntil stops when the condition first holds, or at the limit', async () => {
  const clock = new VirtualClock(0);
  let done = false;
  void clock.sleep(70).then(() => (done = true));
  expect([await clock.runUntil(() => done, 50), clock.now()]).toEqual([false, 50]);
  expect([await clock.runUntil(() => done, 50), clock.now()]).toEqual([true, 70]);
});

test('an abort ends a sleep at once, and no sleep leaves a listener behind', async () => {
  const clock = new VirtualClock(0);
  const abort = new AbortController();
  void clock.sleep(1, abort.signal);
  await clock.advance(1);
  expect(getEventListeners(abort.signal, 'abort')).toEqual([]);
  const sleeping = clock.sleep(1000, abort.signal);
  abort.abort();
  await Promise.all([sleeping, clock.sleep(1000, abort.signal)]);
  expect(clock.now()).toBe(1);
});

test('two callers cannot run the clock at once', async () => {
  const clock = new VirtualClock();
  const first = clock.advance(1);
  await expect(clock.advance(1)).rejects.toThrow(/already running/);
  await first;
});
