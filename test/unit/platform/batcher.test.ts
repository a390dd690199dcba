import { expect, test } from 'vitest';
import { Batcher } from '../../../shared/platform/batcher.ts';

class BadKey extends Error {}

const turn = () => new Promise<void>((resolve) => setImmediate(resolve));

function batcherOf(answer = (keys: string[]) => keys) {
  const reads: string[][] = [];
  const read = async (keys: string[]) => {
    reads.push(keys);
    const found = answer(keys);
    await turn();
    return found;
  };
  const batcher = new Batcher(read, (error) => error instanceof BadKey, {
    clock: { sleep: turn },
    lullMs: 1,
    atMostMs: 3,
  });
  const askEach = (...asks: string[][]) => Promise.allSettled(asks.map((keys) => batcher.ask(keys)));
  return { batcher, reads, askEach };
}

test('those who ask together share a read, and those who ask during it share the next', async () => {
  const { reads, askEach } = batcherOf();
  const first = askEach(['a'], ['b']);
  while (reads.length === 0) await turn();
  const answers = await askEach(['b', 'c'], ['c', 'd'], []);
  expect(reads).toEqual([[...'ab'], [...'bcd']]);
  expect(await first).toMatchObject([{ value: [...'ab'] }, { value: [...'ab'] }]);
  expect(answers).toMatchObject([[...'bcd'], [...'bcd'], []].map((value) => ({ value })));
});

test('a steady trickle of callers holds a read back only for the longest wait', async () => {
  const { batcher, reads } = batcherOf();
  const asked = [];
  for (const key of 'abcdefgh') {
    const next = turn();
    asked.push(batcher.ask([key]));
    await next;
  }
  await Promise.all(asked);
  expect(reads[0]).toEqual([...'abcd']);
  expect(reads.flat()).toEqual([...'abcdefgh']);
});

test('nobody gets the answer to a read that was sent before they asked', async () => {
  let state = 'old';
  const { batcher, reads } = batcherOf(() => [state]);
  const first = batcher.ask(['a']);
  while (reads.length === 0) await turn();
  state = 'new';
  expect(await Promise.all([first, batcher.ask(['a'])])).toEqual([['old'], ['new']]);
});

test('splits a batch that would make too long a URL, but never one request', async () => {
  const { reads, askEach } = batcherOf();
  const keys = Array.from({ length: 100 }, (_, index) => `${index}`.padEnd(94, 'x'));
  await askEach(...keys.map((key) => [key]), keys);
  expect(reads.map(({ length }) => length)).toEqual([30, 30, 30, 10, 100]);
});

test('a key that is refused fails only its own caller', async () => {
  const { askEach } = batcherOf((keys) => {
    if (keys.includes('odd')) throw new BadKey();
    return keys;
  });
  const answers = await askEach(['a'], ['b'], ['odd'], ['c']);
  expect(answers).toMatchObject([{ value: ['a'] }, { value: ['b'] }, { status: 'rejected' }, { value: ['c'] }]);
});

test('an outage fails the whole batch with one read, and is then forgotten', async () => {
  let down = true;
  const { batcher, reads, askEach } = batcherOf((keys) => {
    if (down) throw new Error('down');
    return keys;
  });
  expect((await askEach(['a'], ['b'], ['c'])).map(({ status }) => status)).toEqual(Array(3).fill('rejected'));
  expect(reads).toHaveLength(1);
  down = false;
  expect(await batcher.ask(['b'])).toEqual(['b']);
});
