import { expect, test } from 'vitest';
import { createHandler } from '../../functions/create/handler.ts';
import { deleteHandler } from '../../functions/delete/handler.ts';
import { forwardHandler } from '../../functions/forward/handler.ts';
import { pollHandler } from '../../functions/poll/handler.ts';
import { retryHandler } from '../../functions/retry.ts';
import { openShiftApi } from '../../shared/machines/openshift/api.ts';
import { cloudOf } from '../../shared/openstack/cloud.ts';
import { HOUR } from '../../shared/platform/clock.ts';
import type { Transport } from '../../shared/platform/transport.ts';
import { withSend, WORK_QUEUES } from '../../shared/queue/queues.ts';
import { consume } from '../../shared/reconcile/consumer.ts';
import { openSession } from '../../shared/reconcile/credentials.ts';
import { type Runtime, runtimeUntil } from '../../shared/reconcile/runtime.ts';
import { operate } from '../operations/support.ts';
import { NS, World } from '../support/world.ts';

test("every call of an invocation carries its abort signal, from a Machine's creation to its deletion", async () => {
  const world = new World({ start: false });
  const made: [string, AbortSignal | undefined][] = [];
  const transport: Transport = {
    send: (request) => (made.push([request.url, request.signal]), world.network.send(request)),
    stream: (request) => world.network.stream(request),
  };
  const queues = withSend(
    world.queues,
    (messages, signal) => (made.push(['queue', signal]), world.queues.send(messages)),
  );
  const stop = new AbortController();
  const runtime = world.runtime({ transport, queues });
  const handlers = { create: createHandler, poll: pollHandler, delete: deleteHandler, retry: retryHandler };
  for (const queue of WORK_QUEUES) {
    const handler = handlers[queue](runtime);
    void consume(
      world.runtime(),
      queue,
      (event) => handler(event, { getRemainingTimeInMillis: () => HOUR }),
      4,
      stop.signal,
    );
  }
  void forwardHandler(world.runtime())({}, { signal: stop.signal });

  world.apply('worker-1', { rootVolume: { diskSize: 25 } });
  await world.reach('worker-1', 'Provisioned');
  world.delete('worker-1');
  await world.gone('worker-1');
  stop.abort();

  for (const place of ['cluster.test', '/auth/tokens', '/servers', '/ports', '/images', '/volumes', 'queue'])
    expect(made.map(([url]) => url)).toContainEqual(expect.stringContaining(place));
  expect(made.filter(([, signal]) => !signal)).toEqual([]);
});

test('once its time is up, an invocation sends nothing more, and the next finds the cloud in good standing', async () => {
  const world = new World({ start: false });
  const [runtime, timeUp] = [world.runtime(), new AbortController()];
  const credentials = { namespace: NS, secret: 'openstack-cloud-credentials', cloudName: 'openstack' };
  const compute = (from: Runtime) =>
    operate(world, async () => cloudOf(await openSession(from, openShiftApi, NS, credentials)).compute);
  const late = await compute(runtimeUntil(runtime, timeUp.signal));
  await operate(world, () => late.flavors());
  const calls = world.network.calls.length;

  timeUp.abort();
  for (let call = 0; call < 10; call++)
    await expect(operate(world, () => late.flavors())).rejects.toThrow('ran out of time');

  expect(world.network.calls).toHaveLength(calls);
  const next = await compute(runtime);
  expect(await operate(world, () => next.flavors())).not.toEqual([]);
});
