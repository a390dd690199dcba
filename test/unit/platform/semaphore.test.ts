import { expect, test } from 'vitest';
import { Semaphore } from '../../../shared/platform/semaphore.ts';

const settle = () => new Promise(setImmediate);

/** Takes a slot if there is one. */
function hasRoom(slots: Semaphore) {
  const giveUp = new AbortController();
  const entering = slots.acquire(giveUp.signal);
  giveUp.abort();
  return entering;
}

test('admits as many as its size, and the rest in the order that they asked', async () => {
  const slots = new Semaphore(2);
  const admitted: string[] = [];
  const ask = (name: string) => void slots.acquire().then(() => admitted.push(name));
  [...'abcd'].forEach(ask);
  await settle();
  expect([admitted.join(''), await hasRoom(slots)]).toEqual(['ab', false]);

  slots.release();
  ask('e');
  await settle();
  expect(admitted.join('')).toBe('abc');
  for (let holder = 0; holder < 3; holder++) slots.release();
  await settle();
  expect([admitted.join(''), await hasRoom(slots)]).toEqual(['abcde', true]);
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
  expect(await hasRoom(slots)).toBe(true);
});

test('giving up after being admitted keeps the slot', async () => {
  const slots = new Semaphore(1);
  const giveUp = new AbortController();
  await slots.acquire();
  const entering = slots.acquire(giveUp.signal);
  slots.release();
  giveUp.abort();
  expect([await entering, await hasRoom(slots)]).toEqual([true, false]);
});

test('lines take turns', async () => {
  const slots = new Semaphore(1);
  await slots.acquire();
  const admitted: string[] = [];
  for (const name of ['a1', 'a2', 'a3', 'b1', 'b2'])
    void slots.acquire(undefined, name[0]).then(() => admitted.push(name));
  for (let holder = 0; holder < 5; holder++) slots.release();
  await settle();
  expect(admitted).toEqual(['a1', 'b1', 'a2', 'b2', 'a3']);
});
