import { expect, test } from 'vitest';
import { Semaphore } from '../../../shared/platform/semaphore.ts';

const settle = () => new Promise(setImmediate);

test('admits as many as its size, and the rest in the order that they asked', async () => {
  const slots = new Semaphore(2);
  const admitted: string[] = [];
  const ask = (name: string) => void slots.acquire().then(() => admitted.push(name));
  [...'abcd'].forEach(ask);
  await settle();
  expect([admitted.join(''), slots.isFull, slots.waiters]).toEqual(['ab', true, 2]);

  slots.release();
  ask('e');
  await settle();
  expect(admitted.join('')).toBe('abc');
  for (let holder = 0; holder < 3; holder++) slots.release();
  await settle();
  expect([admitted.join(''), slots.isFull, slots.waiters]).toEqual(['abcde', false, 0]);
});

test('one who gives up leaves the line and takes no slot', async () => {
  const slots = new Semaphore(1);
  const giveUp = new AbortController();
  await slots.acquire();
  const [impatient, patient] = [slots.acquire(giveUp.signal), slots.acquire()];
  giveUp.abort();
  const late = slots.acquire(giveUp.signal);
  slots.release();
  expect(await Promise.all([impatient, patient, late])).toEqual([false, true, false]);
  slots.release();
  expect(slots.isFull).toBe(false);
});

test('giving up after being admitted keeps the slot', async () => {
  const slots = new Semaphore(1);
  const giveUp = new AbortController();
  await slots.acquire();
  const entering = slots.acquire(giveUp.signal);
  slots.release();
  giveUp.abort();
  expect([await entering, slots.isFull]).toEqual([true, true]);
});
