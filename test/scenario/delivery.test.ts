import { expect, test } from 'vitest';
import { createHandler } from '../../functions/create/handler.ts';
import { openShiftApi } from '../../shared/machines/openshift/api.ts';
import { WORK_QUEUES } from '../../shared/queue/queues.ts';
import { outgoing, wakeUp } from '../../shared/reconcile/messages.ts';
import { NOTHING, NS, World } from '../support/world.ts';
import { workWrites } from '../support/writes.ts';

const ref = { api: 'openshift', namespace: NS, name: 'worker-1' };
const queued = (world: World) => WORK_QUEUES.flatMap((queue) => world.queues.peek(queue));

test('a fleet at rest costs two cloud calls a minute, no writes, and one login', async () => {
  const world = await World.running(Array.from({ length: 40 }, (_, i) => `worker-${i}`));
  await world.runFor({ minutes: 2 });
  const [cloudCalls, writes] = [world.cloud.calls.total, workWrites(world.cluster)];
  await world.runFor({ minutes: 30 });
  expect(world.cloud.calls.total - cloudCalls).toBe(60);
  expect(world.cloud.calls.logins).toBe(1);
  expect(workWrites(world.cluster)).toBe(writes);
});

test.each([-20, 20])("surveys notice a change when the cloud's clock is %i minutes off", async (minutes) => {
  const world = new World();
  world.cloud.settings.clockSkewMs = minutes * 60_000;
  world.apply('worker-1');
  await world.runFor({ minutes: 2 });
  world.cloud.admin.setServerStatus(world.server('worker-1').id, 'SHUTOFF');
  await world.runFor({ seconds: 45 });
  expect(world.condition('worker-1', 'InstanceHealthy').status).toBe('False');
});

test('repeated and misplaced wake-ups die out', async () => {
  const world = new World();
  world.cloud.setup.setQuotas({ cores: 0 });
  world.apply('worker-1');
  await world.runFor({ minutes: 10 });
  const copies = queued(world).map(({ body }) => JSON.parse(body));
  const noise = [
    ...copies,
    wakeUp(ref, 'change'),
    wakeUp(ref, 'continue', 1),
    wakeUp({ ...ref, name: 'nobody' }, 'change'),
  ];
  await world.queues.send(WORK_QUEUES.flatMap((queue) => noise.map((message) => outgoing(queue, message))));
  await world.runFor({ minutes: 11, seconds: 10 });
  expect(queued(world)).toHaveLength(1);
  expect(world.counts()).toMatchObject({ ports: 1 });
});

test('a wiped queue loses no Machine', async () => {
  const world = new World();
  world.cloud.setup.setQuotas({ cores: 0 });
  world.apply('worker-1');
  await world.runFor({ minutes: 1 });
  world.queues.wipe();
  world.cloud.setup.setQuotas({ cores: -1 });
  await world.reach('worker-1', 'Provisioned', 2);
  expect(world.counts()).toMatchObject({ servers: 1, ports: 1 });
});

test('a broken watch with compacted history misses nothing', async () => {
  const world = await World.running();
  world.cluster.breakWatches();
  world.delete('worker-1');
  world.apply('worker-2');
  world.cluster.compact();
  await world.runFor({ seconds: 15 });
  expect(world.machine('worker-1')).toBeUndefined();
  expect(world.machine('worker-2').status.phase).toBe('Provisioned');
});

test('an unreachable cluster is a retry, never poison', async () => {
  const world = new World();
  world.apply('worker-1');
  await world.until('the boot arrives', () => world.cloud.history().length);
  world.cluster.down = true;
  await world.runFor({ minutes: 120 });
  expect(queued(world).length).toBeLessThan(10);
  world.cluster.down = false;
  await world.reach('worker-1', 'Provisioned', 1);
  expect(world.letters()).toEqual([]);
  expect(world.cloud.history()).toHaveLength(1);
});

test('an unreadable message becomes a poison letter that does not quote it, and spares its batch', async () => {
  const world = new World({ start: false });
  world.apply('worker-1');
  const bodies = ['password=hunter2', JSON.stringify({ v: 1, kind: 'wake' }), JSON.stringify(wakeUp(ref, 'change'))];
  const answer = createHandler(world.runtime())(
    { Records: bodies.map((body, i) => ({ messageId: `${i}`, body })) },
    {},
  );
  await world.runFor({ seconds: 1 });
  expect(await answer).toEqual({ batchItemFailures: [] });
  expect(world.letters()).toMatchObject([{ kind: 'poison' }, { kind: 'poison' }]);
  expect(JSON.stringify([world.letters(), world.logs])).not.toContain('hunter2');
  expect(world.machine('worker-1').status.phase).toBe('Provisioning');
});

test('a step that keeps crashing is poison, says so, and does not fail the Machine', async () => {
  const crashing = {
    ...openShiftApi,
    read: (...given: Parameters<typeof openShiftApi.read>) => ({
      ...openShiftApi.read(...given),
      serverSpec: () => Promise.reject(new TypeError('cannot read hunter2')),
    }),
  };
  const world = new World({ apis: [crashing] });
  world.expectsCrashes = true;
  world.apply('worker-1');
  await world.runFor({ minutes: 5 });
  expect(world.letters()).toMatchObject([
    { kind: 'poison', machine: { name: 'worker-1' }, cause: { code: 'InternalError' } },
  ]);
  expect(world.machine('worker-1').status.phase).toBe('Provisioning');
  expect(JSON.stringify([world.letters(), world.logs])).not.toContain('hunter2');
});

test('a message of a newer version is kept for a newer copy', async () => {
  const world = new World();
  const body = JSON.stringify({ v: 2, anything: true });
  await world.queues.send([{ queue: 'create', body }]);
  await world.runFor({ minutes: 61 });
  expect(queued(world)).toMatchObject([{ body: JSON.stringify({ v: 2, anything: true, passes: 13 }) }]);
  expect(world.letters()).toEqual([]);
});

test('a record of a newer version is reported and left alone, even in deletion', async () => {
  const world = await World.running();
  world.patch('worker-1', { metadata: { annotations: { 'machineq.io/record': '{"v":2}' } } });
  world.delete('worker-1');
  const [machine, cloud] = [world.machine('worker-1'), world.cloud.inventory()];
  await world.runFor({ minutes: 30 });
  expect(world.machine('worker-1')).toEqual(machine);
  expect(world.cloud.inventory()).toEqual(cloud);
  expect(world.events('worker-1').filter(({ reason }) => reason === 'NewerVersion')).toHaveLength(1);
});

test('a letter that is owed is sent before its Machine is let go', async () => {
  const world = new World();
  const send = world.queues.send.bind(world.queues);
  world.queues.send = (messages) =>
    messages.some(({ queue }) => queue === 'dead-letter') ? Promise.reject(new Error('full')) : send(messages);
  world.expectsCrashes = true;
  world.apply('worker-1', { flavor: 'nope' });
  await world.reach('worker-1', 'Failed');
  world.delete('worker-1');
  await world.runFor({ seconds: 15 });
  expect(world.machine('worker-1')).toBeDefined();

  world.queues.send = send;
  await world.gone('worker-1');
  expect(world.letters()).toMatchObject([{ kind: 'failed', machine: { name: 'worker-1' } }]);
  expect(world.counts()).toEqual(NOTHING);
});

test("others' finalizers and conditions are kept, and ours is put back if removed", async () => {
  const world = await World.running();
  const theirs = { type: 'Theirs', status: 'True', lastTransitionTime: '2026-01-01T00:00:00Z' };
  world.patch('worker-1', { metadata: { finalizers: ['example.com/theirs'] } });
  world.patch('worker-1', { status: { conditions: [theirs] } }, 'status');
  await world.runFor({ seconds: 5 });
  expect(world.machine('worker-1').metadata.finalizers).toEqual(['example.com/theirs', 'machine.machine.openshift.io']);
  expect(world.condition('worker-1', 'Theirs')).toEqual(theirs);
  expect(world.condition('worker-1', 'InstanceExists').status).toBe('True');

  world.delete('worker-1');
  await world.runFor({ minutes: 1 });
  expect(world.machine('worker-1').metadata.finalizers).toEqual(['example.com/theirs']);
});

test('a flavor that is no valid label value does not hold up the provider id', async () => {
  const world = new World();
  world.cloud.setup.addFlavor('Big & fast');
  world.apply('worker-1', { flavor: 'Big & fast' });
  await world.reach('worker-1', 'Provisioned', 1);
  expect(world.machine('worker-1').metadata.labels).not.toHaveProperty(['machine.openshift.io/instance-type']);
});
