import { expect, test, vi } from 'vitest';
import { TransientError } from '../../shared/errors/errors.ts';
import { readDeadLetters } from '../../shared/operations/dead-letters/queue.ts';
import { CLUSTER, NS, World } from '../support/world.ts';
import { openConsole } from './support.ts';

const VIEWS = ['overview', 'machines', `machines/${NS}/worker-1`, 'letters'];

/** No controller runs, so every call is the console's. */
async function watched() {
  const world = new World({ start: false });
  world.apply('worker-1');
  await world.queues.send([{ queue: 'dead-letter', body: 'unreadable', delaySeconds: 0 }]);
  return { world, ui: openConsole(world) };
}

test('tabs share one watch and one reading of the queue, and both end when nobody looks', async () => {
  const { world, ui } = await watched();
  const receive = vi.spyOn(world.queues, 'receive');
  const tabs = [await ui.listen(), await ui.listen(), await ui.listen()];
  const all = ['letters', 'letters?q=a', 'letters', 'machines', 'overview'].map((view) => ui.start(`/api/${view}`));
  for (const { status } of await ui.during(Promise.all(all))) expect(status).toBe(200);
  expect(await world.queues.depth('dead-letter')).toMatchObject({ ready: 1, inFlight: 0 });
  await world.runFor({ seconds: 20 });
  expect((await ui.get('letters')).totalLetters).toBe(1);
  const ofConsole = receive.mock.calls.length;
  await ui.during(readDeadLetters(world.runtime()));
  expect(receive).toHaveBeenCalledTimes(2 * ofConsole);
  const ofMachines = world.network.calls.filter(({ request }) => /\/machines\?/.test(request.url));
  expect(ofMachines.map(({ request }) => request.url.includes('watch='))).toEqual([false, true]);

  const heard = tabs.map(({ pulses }) => pulses.length);
  world.apply('worker-2');
  await world.runFor({ seconds: 1.5 });
  for (const [index, { pulses }] of tabs.entries()) expect(pulses.length).toBeGreaterThan(heard[index]!);
  expect((await ui.get('machines')).total).toBe(2);

  for (const tab of tabs) await tab.leave();
  await world.runFor({ minutes: 3 });
  world.network.calls.length = 0;
  await world.runFor({ minutes: 3 });
  expect(world.network.calls).toEqual([]);
  expect((await ui.get('machines')).total).toBe(2);
});

test('another reader of the queue goes first', async () => {
  const { world, ui } = await watched();
  await ui.get('letters');
  await world.queues.receive('dead-letter', { max: 1, waitSeconds: 0, visibilitySeconds: 200 });
  const receive = vi.spyOn(world.queues, 'receive');
  await world.runFor({ seconds: 90 });
  expect((await ui.get('letters')).totalLetters).toBe(1);
  expect(receive).not.toHaveBeenCalled();
});

test.each(['refuse', 'hang'] as const)('a cluster whose calls %s never looks healthy', async (kind) => {
  const { world, ui } = await watched();
  const tab = await ui.listen();
  for (const view of VIEWS) await ui.get(view);
  const mend = world.network.inject({ when: ({ url }) => url.startsWith(CLUSTER), fault: { kind } });
  const expectOutage = async () => {
    for (const view of VIEWS)
      expect(await ui.send(`/api/${view}`)).toMatchObject({ status: 503, body: { code: 'ClusterUnavailable' } });
  };
  // The open watch has not noticed yet.
  await world.runFor({ seconds: 11 });
  await expectOutage();
  await world.until('the tab is told', () => tab.pulses.at(-1).outage, 3);
  await expectOutage();

  mend();
  await world.until('the tab is told', () => !tab.pulses.at(-1).outage, 2);
  for (const view of VIEWS) await ui.get(view);
});

test('a queue or a history that is down is said to be, and the fleet is still shown', async () => {
  const { world, ui } = await watched();
  await ui.get('letters');
  vi.spyOn(world.queues, 'depth').mockRejectedValue(new TransientError('QueueUnavailable', 'The queue is down.'));
  world.history.fault = 'down';
  await world.runFor({ seconds: 2 });
  for (const view of ['letters', 'actions']) expect((await ui.send(`/api/${view}`)).status).toBe(503);
  expect(await ui.get('overview')).toMatchObject({
    status: { machines: 1, queueError: 'The queue is down.' },
    historyError: expect.any(String),
  });
  expect(await ui.get('machines?q=worker')).toMatchObject({ total: 1, historyError: expect.any(String) });
});
