import { expect, test } from 'vitest';
import { runSeed } from './random.ts';

test('the promises hold in a few random histories', async () => {
  for (const seed of [1, 2, 3, 4, 5]) {
    expect((await runSeed(seed)).violation, `npm run simulate -- --seed ${seed}`).toBeUndefined();
  }
});

test('a seed replays its history exactly, and another seed does not', async () => {
  const traceOf = async (seed: number) => (await runSeed(seed, { traced: true })).trace;
  const [first, other, again] = [await traceOf(7), await traceOf(8), await traceOf(7)];
  expect(first!.length).toBeGreaterThan(10);
  expect(again).toEqual(first);
  expect(other).not.toEqual(first);
});
