import { expect, test } from 'vitest';
import { retryHandler } from '../../functions/retry.ts';
import { RECORD_ANNOTATION } from '../../shared/lifecycle/record.ts';
import { openShiftApi } from '../../shared/machines/openshift/api.ts';
import { openMailbox } from '../../shared/operations/dead-letters/list.ts';
import type { QueueName } from '../../shared/queue/queues.ts';
import { wakeUp } from '../../shared/reconcile/messages.ts';
import { CONTROLS_ANNOTATION, CONTROLS_LEASE, updateControls } from '../../shared/reconcile/safety/controls.ts';
import { operate } from '../operations/support.ts';
import { type Loose, NOTHING, NS, World } from '../support/world.ts';

const LATER = { later: { key: [1] } };

/** Gives every object in `value` a key that this release does not know. */
function grown(value: Loose, ...except: string[]): Loose {
  if (Array.isArray(value)) return value.map((item) => grown(item, ...except));
  if (typeof value !== 'object' || value === null) return value;
  const entries = Object.entries(value).map(([key, child]) => [
    key,
    except.includes(key) ? child : grown(child, ...except),
  ]);
  return { ...Object.fromEntries(entries), ...LATER };
}

test("a later release's keys stay in the record, at every level, and disturb nothing", async () => {
  const world = await World.running();
  const annotations = {
    [RECORD_ANNOTATION]: JSON.stringify(grown(world.record('worker-1'), 'fields', 'made', 'addresses')),
  };
  world.patch('worker-1', { metadata: { annotations } });
  const { chain } = world.record('worker-1');

  world.cloud.admin.setServerStatus(world.server('worker-1').id, 'SHUTOFF');
  await world.until('the scan sees it', () => world.record('worker-1').server.status === 'SHUTOFF');

  const record = world.record('worker-1');
  expect(record.chain).toBeGreaterThan(chain);
  const { owner, cloud, footprint, attempt, server } = record;
  for (const part of [record, owner, cloud, cloud.credentials, footprint, attempt, attempt.ports[0], server])
    expect(part).toMatchObject(LATER);
  expect(world.condition('worker-1', 'SpecApplied').status).toBe('True');
  world.delete('worker-1');
  await world.gone('worker-1');
  expect(world.counts()).toEqual(NOTHING);
});

test('a dead letter of a later kind leaves the outbox as it is, and is listed as newer', async () => {
  const world = await World.running();
  const cause = { code: 'Later', message: 'Of a later kind.' };
  const letter = grown({ v: 1, id: 'abc', kind: 'resolved', step: 'poll', cause, since: 1, at: 2, tries: 0 });
  const annotations = { [RECORD_ANNOTATION]: JSON.stringify({ ...world.record('worker-1'), owed: [letter] }) };
  world.patch('worker-1', { metadata: { annotations } });
  await world.runFor({ seconds: 5 });

  expect(world.letters()).toEqual([letter]);
  const { entries } = await operate(world, (runtime) => openMailbox(runtime));
  expect(entries.map((entry) => entry.letter)).toMatchObject([{ id: 'abc', kind: 'newer', cause }]);
});

test('a message of a later kind is passed on, and a wake-up keeps its later keys', async () => {
  const world = new World({ start: false });
  world.apply('worker-1');
  const later = { v: 1, kind: 'repair', ...LATER };
  const wake = grown(
    JSON.parse(JSON.stringify(wakeUp({ api: openShiftApi.name, namespace: NS, name: 'worker-1' }, 'change'))),
  );
  const Records = [later, wake].map((message, index) => ({ messageId: `${index}`, body: JSON.stringify(message) }));
  void retryHandler(world.runtime())({ Records }, {});
  await world.runFor({ seconds: 1 });

  const on = (queue: QueueName) => world.queues.peek(queue).map(({ body }) => JSON.parse(body));
  expect([on('retry'), on('create'), on('dead-letter')]).toMatchObject([[later], [wake], []]);
});

test("a later release's keys stay in the controls", async () => {
  const world = new World({ start: false });
  const stored = { v: 1, freezes: [{ since: 1, ...LATER }], brakes: {}, outages: {}, ...LATER };
  const metadata = {
    name: CONTROLS_LEASE,
    namespace: NS,
    annotations: { [CONTROLS_ANNOTATION]: JSON.stringify(stored) },
  };
  world.cluster.create({ apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', metadata });

  await operate(world, (runtime) => updateControls(runtime, NS, (controls) => ({ ...controls, lease: 'held' })));

  const lease: Loose = world.cluster.get('leases', NS, CONTROLS_LEASE);
  expect(JSON.parse(lease.metadata.annotations[CONTROLS_ANNOTATION])).toEqual({ ...stored, lease: 'held' });
});
