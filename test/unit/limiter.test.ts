import { expect, test } from 'vitest';
import type { Machine } from '../../shared/lifecycle/machine.ts';
import { MINUTE, SECOND } from '../../shared/platform/clock.ts';
import { consume, MAX_IN_HAND } from '../../shared/reconcile/consumer.ts';
import { Limiter, MAX_WAITERS_IN_POOL } from '../../shared/reconcile/limiter.ts';
import type { QueueHandler } from '../../shared/reconcile/queue-handler.ts';
import { VirtualClock } from '../support/virtual-clock.ts';
import { World } from '../support/world.ts';

const machine = (uid: string, createdAt = 0) => ({ uid, createdAt, credentials: { secret: 'one' } }) as Machine;

/** A pool of one, in which each step takes `stepMs`. */
function pool(stepMs: number) {
  const clock = new VirtualClock();
  const limiter = new Limiter(clock, 1);
  const [ran, sentBack]: [string[], string[]] = [[], []];
  const ask = (uid: string, createdAt?: number) =>
    void limiter.enter(machine(uid, createdAt), 'create').then(async (slot) => {
      (slot ? ran : sentBack).push(uid);
      await clock.sleep(stepMs);
      slot?.leave();
    });
  return { clock, limiter, ran, sentBack, ask };
}

test('the oldest Machine goes first, then the first to ask, and slow steps send nobody back', async () => {
  const { clock, limiter, ran, ask } = pool(20 * SECOND);
  for (const [uid, createdAt] of Object.entries({ a: 9, d: 5, b: 1, e: 5, c: 1 })) ask(uid, createdAt);
  expect(limiter.isUnderWay(machine('e'))).toBe(true);
  await clock.advance(2 * MINUTE);
  expect(ran.join('')).toBe('abcde');
  expect(limiter.isUnderWay(machine('e'))).toBe(false);
});

test('a full line sends back its youngest, and nobody waits more than two minutes', async () => {
  const { clock, ran, sentBack, ask } = pool(3 * MINUTE);
  ask('running');
  for (let age = 1; age <= MAX_WAITERS_IN_POOL; age++) ask(`waiter-${age}`, age);
  ask('oldest');
  await clock.advance(SECOND);
  expect(sentBack).toEqual([`waiter-${MAX_WAITERS_IN_POOL}`]);
  await clock.advance(3 * MINUTE);
  expect(sentBack).toHaveLength(MAX_WAITERS_IN_POOL + 1);
  ask('later');
  await clock.advance(0);
  expect(ran).toEqual(['running', 'later']);
});

test('a process that stops sends back whoever waits', async () => {
  const { clock, limiter, ran, sentBack, ask } = pool(MINUTE);
  ask('running');
  ask('waiting');
  limiter.close();
  ask('late');
  await clock.advance(0);
  expect([ran, sentBack.sort()]).toEqual([['running'], ['late', 'waiting']]);
});

test.each([
  ['work', 4, 0],
  ['step aside', MAX_IN_HAND, 1],
])('of deliveries that %s, a consumer holds %i', async (doing, most, warnings) => {
  const world = new World({ start: false });
  let held = 0;
  const handler: QueueHandler = (_event, { stepAside }) => {
    held++;
    if (doing === 'step aside') stepAside?.();
    return new Promise(() => undefined);
  };
  await world.queues.send(Array.from({ length: MAX_IN_HAND + 5 }, () => ({ queue: 'poll' as const, body: 'x' })));
  void consume(world.runtime(), 'poll', handler, 4, new AbortController().signal);
  await world.runFor({ seconds: 1 });
  expect(held).toBe(most);
  expect(world.logs.filter(({ level }) => level === 'warn')).toHaveLength(warnings);
});

test('a delivery that waits for half an hour is not delivered again', async () => {
  const world = new World({ start: false });
  let deliveries = 0;
  const handler: QueueHandler = async () => {
    deliveries++;
    await world.clock.sleep(30 * MINUTE);
    return { batchItemFailures: [] };
  };
  await world.queues.send([{ queue: 'poll', body: 'x' }]);
  void consume(world.runtime(), 'poll', handler, 4, new AbortController().signal);
  await world.runFor({ minutes: 40 });
  expect([deliveries, world.queues.peek('poll'), world.queues.peek('dead-letter')]).toEqual([1, [], []]);
});
