import { expect, test } from 'vitest';
import { seededRandom } from '../../support/seeded-random.ts';

test('a seed decides the draws', () => {
  expect(seededRandom(7).hex(33)).toMatch(/^[0-9a-f]{33}$/);
  expect(seededRandom(7).hex(33)).toBe(seededRandom(7).hex(33));
  expect(new Set([0, 1, -1, 2 ** 32].map((seed) => seededRandom(seed).hex(16))).size).toBe(4);
});

test('the first draws of consecutive seeds are spread evenly', () => {
  const tenths = Array<number>(10).fill(0);
  for (let seed = 0; seed < 10_000; seed++) tenths[Math.floor(seededRandom(seed).fraction() * 10)]!++;
  expect(tenths).toHaveLength(10);
  for (const count of tenths) expect(Math.abs(count - 1000)).toBeLessThan(120);
});
