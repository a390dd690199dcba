import { expect, test } from 'vitest';
import { SECOND } from '../../shared/platform/clock.ts';
import { named } from '../support/named.ts';
import { boots } from '../support/world.ts';
import { FleetWorld, toCloud } from './scale-support.ts';

/** In seconds. The cloud takes one boot in each `gap`. */
async function upAndDown(count: number, { build = 2, deletion = 1, call = 0.1, gap = 0 }) {
  const world = new FleetWorld();
  const { clock, cloud, network } = world;
  Object.assign(cloud.timings, { spawn: build * SECOND, deleteServer: deletion * SECOND });
  network.inject({ when: toCloud, fault: { kind: 'delay', ms: call * SECOND } });
  const send = network.send.bind(network);
  let turn = 0;
  network.send = async (request) => {
    if (boots(request)) await clock.sleep((turn = Math.max(turn + gap * SECOND, clock.now())) - clock.now());
    return send(request);
  };

  const names = named('worker', count);
  const activeAt = new Map<string, number>();
  const lags = new Map<string, number>();
  const up = await world.callsDuring(async () => {
    world.applyAll(names);
    for (let quarters = 0; lags.size < count && quarters < 2000; quarters++) {
      await world.runFor({ seconds: 0.25 });
      for (const { name, status } of cloud.inventory().servers) {
        if (status !== 'ACTIVE' || lags.has(name)) continue;
        activeAt.set(name, activeAt.get(name) ?? clock.now());
        if (world.machine(name).status?.phase === 'Provisioned')
          lags.set(name, (clock.now() - activeAt.get(name)!) / SECOND);
      }
    }
  });
  expect(lags.size).toBe(count);
  const down = await world.callsDuring(() => world.down(names));
  return { up: up / count, down: down / count, lags: [...lags.values()] };
}

test.each([
  ['builds take most of a minute', { build: 55, deletion: 40 }],
  ['builds and deletions take longer still', { build: 90, deletion: 70 }],
  ['each call takes 3 s', { call: 3 }],
])('30 Machines take at most 6 calls each up and 5 down when %s', async (_, cloud) => {
  const { up, down } = await upAndDown(30, cloud);
  expect(up).toBeLessThanOrEqual(6);
  expect(down).toBeLessThanOrEqual(5);
});

test.each([1, 1.5])('so they do when one is done every %f s, and each is noticed soon', async (gap) => {
  const { up, lags } = await upAndDown(30, { build: 6, gap });
  expect(up).toBeLessThanOrEqual(6);
  expect(Math.max(lags[0]!, lags.at(-1)!)).toBeLessThanOrEqual(1.5);
  expect(Math.max(...lags)).toBeLessThanOrEqual(3);
});

test.each([1, 5])('%i slow builds are noticed within a tenth of their time', async (count) => {
  const { lags } = await upAndDown(count, { build: 50 });
  expect(Math.max(...lags)).toBeLessThanOrEqual(5 + 1);
});
