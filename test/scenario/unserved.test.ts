import { expect, test } from 'vitest';
import { pollHandler } from '../../functions/poll/handler.ts';
import { wakeUp } from '../../shared/reconcile/messages.ts';
import { WORK_QUEUES } from '../../shared/queue/queues.ts';
import { NS, World } from '../support/world.ts';

const ref = { api: 'other', namespace: NS, name: 'worker-1' };
const credentials = { namespace: NS, secret: 'cloud', cloudName: 'openstack' };

test.each([
  ['a wake-up', wakeUp(ref, 'continue'), 'ApiNotServed'],
  ['a full scan', { v: 1, kind: 'survey', ...ref, credentials, full: true, at: 0 }, 'ApiNotServed'],
  ['a request for capacity', { v: 1, kind: 'capacity', template: ref }, 'ApiNotServed'],
  ['a newer message', { v: 2 }, 'NewerVersion'],
  ['an unknown kind', { v: 1, kind: 'repair' }, 'NewerVersion'],
])('%s that no copy takes is passed on for 6 hours, and then one letter tells', async (_, message, code) => {
  const world = new World({ start: false });
  const handler = pollHandler(world.runtime());
  const queued = () => WORK_QUEUES.flatMap((queue) => world.queues.peek(queue));
  await world.queues.send([1, 2].map(() => ({ queue: 'poll', body: JSON.stringify(message) })));
  let minutes = 0;
  for (; minutes < 7 * 60 && queued().length > 0; minutes += 5) {
    expect(world.letters()).toEqual([]);
    for (const queue of WORK_QUEUES) {
      const deliveries = await world.queues.receive(queue, { max: 10, waitSeconds: 0, visibilitySeconds: 60 });
      for (const { id, body, receipt } of deliveries) {
        await handler({ Records: [{ messageId: id, body }] }, {});
        await world.queues.remove(queue, receipt);
      }
    }
    await world.runFor({ minutes: 5 });
  }
  expect(minutes).toBe(6 * 60 + 5);
  expect(world.letters()).toMatchObject([{ kind: 'poison', cause: { code } }]);
});

test('a copy that serves the API takes a wake-up that another passed on', async () => {
  const world = new World({ start: false });
  world.apply('worker-1');
  const body = JSON.stringify(wakeUp({ ...ref, api: 'openshift' }, 'change'));
  await pollHandler(world.runtime({ apis: [] }))({ Records: [{ messageId: '1', body }] }, {});
  const Records = world.queues.peek('retry').map(({ id, body }) => ({ messageId: id, body }));
  void pollHandler(world.runtime())({ Records }, {});
  await world.runFor({ seconds: 1 });
  expect(world.queues.peek('create')).toMatchObject([{ body }]);
});
