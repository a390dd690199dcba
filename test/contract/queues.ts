import { afterEach, beforeEach, expect, test } from 'vitest';
import { HOUR, SECOND } from '../../shared/platform/clock.ts';
import {
  DEAD_LETTER_RETENTION_DAYS,
  MAX_BODY_BYTES,
  MAX_RECEIVES,
  QUEUE_NAMES,
  type QueueName,
  type Queues,
  type ReceiveOptions,
} from '../../shared/queue/queues.ts';

export interface QueuesUnderTest {
  /** All five, empty. */
  queues: Queues;
  /** Lets that much of the queues' time go by. */
  pass(ms: number): Promise<void>;
}

/** What every implementation of Queues must do. `virtualTime` adds the tests that need days, or exact moments. */
export function queuesContract(
  make: () => QueuesUnderTest | Promise<QueuesUnderTest>,
  { virtualTime = true, exactReceipts = true } = {},
) {
  let queues: Queues;
  let pass: QueuesUnderTest['pass'];
  beforeEach(async () => void ({ queues, pass } = await make()));
  afterEach(() => queues.close());

  const receive = (queue: QueueName, options: Partial<ReceiveOptions> = {}) =>
    queues.receive(queue, { max: 10, waitSeconds: 0, visibilitySeconds: 30, ...options });
  const bodies = async (queue: QueueName, options?: Partial<ReceiveOptions>) =>
    (await receive(queue, options)).map(({ body }) => body);
  const empty = { ready: 0, delayed: 0, inFlight: 0 };

  test('each message arrives on its own queue, unchanged', async () => {
    await queues.send(QUEUE_NAMES.map((queue) => ({ queue, body: `${queue} "é" 🚀\n` })));
    for (const queue of QUEUE_NAMES) expect(await bodies(queue)).toEqual([`${queue} "é" 🚀\n`]);
  });

  test('any number can be sent at once, and a receive takes no more than it asks for', async () => {
    const sent = Array.from({ length: 25 }, (_, index) => `message ${index}`);
    await queues.send([]);
    await queues.send(sent.map((body) => ({ queue: 'poll', body })));
    const received = [];
    for (let batch; (batch = await receive('poll', { max: 4 })).length > 0; received.push(...batch)) {
      expect(batch.length).toBeLessThanOrEqual(4);
    }
    expect(received.map(({ body }) => body).sort()).toEqual(sent.sort());
    expect(new Set(received.map(({ id }) => id)).size).toBe(25);
  });

  test("one tenant's backlog does not hide another's message", async () => {
    const wake = (namespace: string, name: number) => JSON.stringify({ machine: { namespace, name } });
    const backlog = Array.from({ length: 30 }, (_, index) => wake('busy', index));
    const others = [wake('quiet', 0), JSON.stringify({ namespace: 'scanned' })];
    await queues.send([...backlog, ...others].map((body) => ({ queue: 'create', body })));
    const received = [];
    for (let batch; (batch = await bodies('create')).length > 0;) received.push(...batch);
    expect(received.toSorted()).toEqual([...backlog, ...others].sort());
    // SQS promises no order, and moto has no fair queues.
    if (virtualTime) expect(received).toEqual([backlog[0], ...others, ...backlog.slice(1)]);
  });

  test('a received message is hidden, then comes back with a new receipt, until it is removed', async () => {
    await queues.send([{ queue: 'create', body: 'a' }]);
    const [first] = await receive('create', { visibilitySeconds: 2 });
    expect(first!.receiveCount).toBe(1);
    expect(await bodies('create')).toEqual([]);
    await pass(2 * SECOND);
    const [second] = await receive('create', { visibilitySeconds: 2 });
    expect(second).toMatchObject({ id: first!.id, sentAt: first!.sentAt, receiveCount: 2 });
    expect(second!.receipt).not.toBe(first!.receipt);
    await queues.remove('create', second!.receipt);
    await pass(2 * SECOND);
    expect(await queues.depth('create')).toEqual(empty);
  });

  // SQS promises only that a stale receipt "may" do nothing.
  test.runIf(exactReceipts)('a stale receipt does nothing', async () => {
    await queues.send([{ queue: 'create', body: 'a' }]);
    const [stale] = await receive('create', { visibilitySeconds: 0 });
    await receive('create');
    await queues.putBack('create', stale!.receipt, 0);
    await queues.remove('create', stale!.receipt);
    expect(await queues.depth('create')).toEqual({ ...empty, inFlight: 1 });
  });

  test('a message that is put back returns after its delay', async () => {
    await queues.send([{ queue: 'retry', body: 'a' }]);
    const [delivery] = await receive('retry');
    await queues.putBack('retry', delivery!.receipt, 2);
    expect(await bodies('retry')).toEqual([]);
    await pass(2 * SECOND);
    expect(await bodies('retry')).toEqual(['a']);
  });

  test('depth tells ready, delayed and in-flight messages apart', async () => {
    await queues.send([0, 0, 0, 0, 60, 900].map((delaySeconds) => ({ queue: 'poll', body: 'a', delaySeconds })));
    await receive('poll', { max: 1 });
    expect(await queues.depth('poll')).toEqual({ ready: 3, delayed: 2, inFlight: 1 });
  });

  test('a work message that is never removed moves to the dead-letter queue, and stays', async () => {
    await queues.send([{ queue: 'delete', body: 'poison' }]);
    for (let count = 1; count <= MAX_RECEIVES; count++) {
      expect(await receive('delete', { visibilitySeconds: 0 })).toMatchObject([{ receiveCount: count }]);
    }
    expect(await bodies('delete')).toEqual([]);
    expect(await queues.depth('delete')).toEqual(empty);
    for (let count = 0; count < 2 * MAX_RECEIVES; count++) {
      expect(await bodies('dead-letter', { visibilitySeconds: 0 })).toEqual(['poison']);
    }
  });

  test('a send wakes a waiting receive', async () => {
    const waiting = bodies('poll', { waitSeconds: 20 });
    await pass(50);
    await queues.send([{ queue: 'poll', body: 'a' }]);
    expect(await waiting).toEqual(['a']);
  });

  test('one message goes to one of two waiting receivers, and the other waits its time out', async () => {
    const waiting = Promise.all([bodies('poll', { waitSeconds: 1 }), bodies('poll', { waitSeconds: 1 })]);
    await queues.send([{ queue: 'poll', body: 'a' }]);
    await pass(SECOND);
    expect((await waiting).flat()).toEqual(['a']);
  });

  test('an abort ends the wait with no messages', async () => {
    const abort = new AbortController();
    const waiting = bodies('poll', { waitSeconds: 20, signal: abort.signal });
    abort.abort();
    expect(await waiting).toEqual([]);
  });

  test('the largest body is carried', async () => {
    const body = 'é'.repeat(MAX_BODY_BYTES / 2);
    await queues.send([{ queue: 'poll', body }]);
    expect((await bodies('poll'))[0] === body).toBe(true);
  });

  test.each([
    ['an empty body', { body: '' }],
    ['an oversized body', { body: `${'é'.repeat(MAX_BODY_BYTES / 2)}a` }],
    ['a NUL', { body: 'a\0b' }],
    ['a negative delay', { delaySeconds: -1 }],
    ['a fractional delay', { delaySeconds: 0.5 }],
    ['a delay over 15 minutes', { delaySeconds: 901 }],
  ])('%s is refused', async (_, flaw) => {
    await expect(queues.send([{ queue: 'poll', body: 'a', ...flaw }])).rejects.toThrow();
    expect(await queues.depth('poll')).toEqual(empty);
  });

  test.each([{ max: 0 }, { max: 11 }, { waitSeconds: 21 }, { visibilitySeconds: -1 }])(
    'a receive with %o is refused',
    async (options) => {
      await expect(receive('poll', options)).rejects.toThrow();
    },
  );

  test.runIf(virtualTime)('a waiting receive gets a delayed message at the moment it is due', async () => {
    let received: string[] | undefined;
    void bodies('poll', { waitSeconds: 20 }).then((result) => (received = result));
    await pass(70);
    await queues.send([{ queue: 'poll', body: 'a', delaySeconds: 3 }]);
    await pass(3 * SECOND - 1);
    expect(received).toBeUndefined();
    await pass(1);
    expect(received).toEqual(['a']);
  });

  test.runIf(virtualTime)('dead letters are kept for 14 days', async () => {
    await queues.send([{ queue: 'dead-letter', body: 'a' }]);
    await pass(DEAD_LETTER_RETENTION_DAYS * 24 * HOUR - 1);
    expect(await bodies('dead-letter', { visibilitySeconds: 0 })).toEqual(['a']);
    await pass(1);
    expect(await queues.depth('dead-letter')).toEqual(empty);
    expect(await bodies('dead-letter')).toEqual([]);
  });

  test('closing ends a wait, and refuses further work', async () => {
    const waiting = bodies('poll', { waitSeconds: 20 });
    queues.close();
    expect(await waiting).toEqual([]);
    await expect(queues.send([{ queue: 'poll', body: 'a' }])).rejects.toThrow(/closed/);
  });
}
