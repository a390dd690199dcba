import type { Random } from '../../shared/platform/random.ts';

const WARM_UP_ROUNDS = 15;

/** The same seed gives the same draws. The generator is SFC32, whose 128-bit state keeps seeds from overlapping. */
export function seededRandom(seed: number): Random {
  if (!Number.isSafeInteger(seed)) throw new RangeError(`a seed must be a whole number, not ${seed}`);
  let a = 0;
  let b = seed | 0;
  let c = Math.floor(seed / 2 ** 32) | 0;
  let counter = 1;

  const next = (): number => {
    const result = (a + b + counter) | 0;
    counter = (counter + 1) | 0;
    a = b ^ (b >>> 9);
    b = (c + (c << 3)) | 0;
    c = (((c << 21) | (c >>> 11)) + result) | 0;
    return result >>> 0;
  };
  for (let round = 0; round < WARM_UP_ROUNDS; round++) next();

  return {
    fraction: () => next() / 2 ** 32,
    hex: (digits) => {
      let text = '';
      while (text.length < digits) text += (next() >>> 8).toString(16).padStart(6, '0');
      return text.slice(0, digits);
    },
  };
}
