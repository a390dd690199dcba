import { expect, test } from 'vitest';
import { Batcher } from '../../../shared/platform/batcher.ts';

class BadKey extends Error {}

function batcherOf(answer = (keys: string[]) => keys) {
  const reads: string[][] = [];
  const read = async (keys: string[]) => {
    reads.push(keys);
    const found = answer(keys);
    await new Promise(setImmediate);
    return found;
  };
  const batcher = new Batcher(read, (error) => error instanceof BadKey);
  const askEach = (...asks: string[][]) => Promise.allSettled(asks.map((keys) => batcher.ask(keys)));
  return { batcher, reads, askEach };
}

test('those who ask during a read share the next one', async () => {
  const { reads, askEach } = batcherOf();
  const answers = await askEach(['a'], ['b', 'c'], ['c', 'd'], []);
  expect(reads).toEqual([['a'], [...'bcd']]);
  expect(answers).toMatchObject([['a'], [...'bcd'], [...'bcd'], []].map((value) => ({ value })));
});

test('nobody gets the answer to a read that was sent before they asked', async () => {
  let state = 'old';
  const { batcher } = batcherOf(() => [state]);
  const first = batcher.ask(['a']);
  state = 'new';
  expect(await Promise.all([first, batcher.ask(['a'])])).toEqual([['old'], ['new']]);
});

test('splits a batch that would make too long a URL, but never one request', async () => {
  const { reads, askEach } = batcherOf();
  const keys = Array.from({ length: 100 }, (_, index) => `${index}`.padEnd(94, 'x'));
  await askEach(...keys.map((key) => [key]), keys);
  expect(reads.map(({ length }) => length)).toEqual([1, 30, 30, 30, 9, 100]);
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
  expect(reads).toHaveLength(2);
  down = false;
  expect(await batcher.ask(['b'])).toEqual(['b']);
});
