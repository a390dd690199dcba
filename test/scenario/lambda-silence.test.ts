import { expect, test, vi } from 'vitest';
import { forwardHandler } from '../../functions/forward/handler.ts';
import { CloudWatchMeter } from '../../functions/lambda/cloudwatch-meter.ts';
import { pollHandler } from '../../functions/poll/handler.ts';
import { HOUR } from '../../shared/platform/clock.ts';
import { silentLog } from '../../shared/platform/log.ts';
import { noMeter } from '../../shared/platform/meter.ts';
import { withSend } from '../../shared/queue/queues.ts';
import { consume } from '../../shared/reconcile/consumer.ts';
import { wakeUp } from '../../shared/reconcile/messages.ts';
import { queueHandler } from '../../shared/reconcile/queue-handler.ts';
import { NS, World } from '../support/world.ts';

test('a scheduled forwarder that cannot reach SQS makes no Heartbeats metric, until it can', async () => {
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  const written = (metric: string) => write.mock.calls.some(([line]) => String(line).includes(`"${metric}"`));
  const world = new World({ start: false });
  const meter = new CloudWatchMeter('sample', world.clock);
  let reachable = false;
  const queues = withSend(world.queues, (messages) =>
    reachable ? world.queues.send(messages) : Promise.reject(new Error('no route')),
  );
  const stop = new AbortController();
  void consume(world.runtime(), 'poll', pollHandler(world.runtime({ meter })), 1, stop.signal);
  void forwardHandler(world.runtime({ meter, queues, log: silentLog }))({ seconds: 370 }, { signal: stop.signal });

  await world.runFor({ minutes: 3 });
  meter.flush();
  expect([written('OpenProblems'), written('Heartbeats')]).toEqual([true, false]);
  reachable = true;
  await world.runFor({ minutes: 1 });
  stop.abort();
  expect(written('Heartbeats')).toBe(true);
});

test('a time-out fails only the records that had not finished, and each failure is counted', async () => {
  const deliveryFailed = vi.fn();
  const runtime = new World({ start: false }).runtime({ meter: { ...noMeter, deliveryFailed }, log: silentLog });
  const handler = queueHandler(runtime, 'create', {
    wake: async (_, { machine: { name } }) => {
      if (name === 'crashes') throw new Error('a bug');
      if (name === 'hangs') await new Promise(() => undefined);
    },
  });
  const failuresOf = async (names: string[], remainingMs: number) => {
    const Records = names.map((name) => ({
      messageId: name,
      body: JSON.stringify(wakeUp({ api: 'openshift', namespace: NS, name }, 'change')),
    }));
    const { batchItemFailures } = await handler({ Records }, { getRemainingTimeInMillis: () => remainingMs });
    return batchItemFailures.map(({ itemIdentifier }) => itemIdentifier);
  };

  expect(await failuresOf(['first', 'hangs', 'crashes', 'last'], 2001)).toEqual(['hangs', 'crashes']);
  expect(deliveryFailed.mock.calls).toEqual([['create'], ['create']]);
  expect(await failuresOf(['later'], HOUR)).toEqual([]);
});
