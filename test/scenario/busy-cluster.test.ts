import { expect, test } from 'vitest';
import type { HttpRequest } from '../../shared/platform/transport.ts';
import { World } from '../support/world.ts';

const watches = ({ url }: HttpRequest) => /\/machines\?.*watch=true/.test(url);
const lists = ({ url }: HttpRequest) => /\/machines\?.*limit=/.test(url);

/** As the API server answers until the cache of a kind is filled, after a restart or when its CRD is new. */
function turnAway(world: World, when: typeof watches, { times = Infinity, retryAfterSeconds = 1 }) {
  const message = 'storage is (re)initializing';
  const body = JSON.stringify({ kind: 'Status', code: 429, message, details: { retryAfterSeconds } });
  return world.network.inject({ when, times, fault: { kind: 'answer', response: { status: 429, headers: {}, body } } });
}
const warnings = (world: World) => world.logs.filter(({ level }) => level === 'warn').map(({ message }) => message);
const sent = (world: World, when: typeof watches) => world.network.calls.filter(({ request }) => when(request));

test.each([
  ['watch', watches, 1],
  ['list', lists, 3],
])('a %s that is turned away for a moment is asked for again, with no warning', async (_, when, listsInAll) => {
  const world = new World({ start: false });
  turnAway(world, when, { times: 2 });
  world.start();
  await world.runFor({ seconds: 0.5 });
  world.apply('worker-1');
  await world.reach('worker-1', 'Provisioned', 1);
  expect(sent(world, when).filter(({ status }) => status === 429)).toHaveLength(2);
  expect(sent(world, lists)).toHaveLength(listsInAll);
  expect(warnings(world)).toEqual([]);
});

test('the watch stays away for as long as the cluster asks', async () => {
  const world = new World({ start: false });
  turnAway(world, watches, { times: 1, retryAfterSeconds: 8 });
  world.start();
  await world.runFor({ seconds: 10 });
  const [first, second] = sent(world, watches);
  expect(second!.sentAt - first!.sentAt).toBeGreaterThanOrEqual(8000);
});

test('a cluster that keeps turning the watch away is reported, and lists keep Machines moving', async () => {
  const world = new World({ start: false });
  turnAway(world, watches, {});
  world.start();
  await world.runFor({ seconds: 20 });
  expect(warnings(world)).toContainEqual(expect.stringMatching(/^Watching machines: .* 429 .*initializing$/));
  world.apply('worker-1');
  await world.reach('worker-1', 'Provisioned', 1);
});
