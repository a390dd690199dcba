import { expect, test, vi } from 'vitest';
import { SECOND } from '../../shared/platform/clock.ts';
import { Pace } from '../../shared/reconcile/pace.ts';
import { Ramp } from '../../shared/reconcile/ramp.ts';
import { named } from '../support/named.ts';
import { seededRandom } from '../support/seeded-random.ts';
import { boots } from '../support/world.ts';
import { FleetWorld, toCloud } from './scale-support.ts';

async function unpaced<T>(work: () => Promise<T>) {
  const stubs = [
    vi.spyOn(Pace.prototype, 'inTurn').mockImplementation((_machine, step) => step(() => () => {})),
    vi.spyOn(Ramp.prototype, 'admits').mockResolvedValue(true),
  ];
  return work().finally(() => stubs.forEach((stub) => stub.mockRestore()));
}

/** Each call to the cloud first takes as long as `delayMs` says. */
function slowed(world: FleetWorld, delayMs: () => number) {
  const send = world.network.send.bind(world.network);
  world.network.send = async (request) => {
    if (toCloud(request)) await world.clock.sleep(delayMs());
    return send(request);
  };
  return world;
}

test.each([
  ['at once', 500, () => 0],
  ['in 0.2 to 2 s, by chance', 150, (fraction: number) => 200 * 10 ** fraction],
])('pacing costs a roomy cloud that answers %s a tenth at most', async (_how, size, delayMs) => {
  const scaleUp = async () => {
    const random = seededRandom(7);
    const world = slowed(new FleetWorld(), () => delayMs(random.fraction()));
    world.cloud.timings.spawn = 59 * SECOND;
    return world.up(named('worker', size)).finally(() => world.kill());
  };
  const [paced, bare] = [await scaleUp(), await unpaced(scaleUp)];
  expect(paced / bare).toBeLessThanOrEqual(1.1);
});

test('a saturated cloud gets few builds at once, for the oldest Machines first', async () => {
  const scaleUp = async () => {
    const world = new FleetWorld({ start: false });
    let most = 0;
    slowed(world, () => {
      const building = world.cloud.inventory().servers.filter(({ status }) => status === 'BUILD').length;
      most = Math.max(most, building);
      return 100 + 400 * building;
    });
    // By name, which is the order of a list, the youngest would come first.
    const names = named('worker', 20).sort().reverse();
    for (const name of names) {
      world.applyAll([name]);
      await world.runFor({ seconds: 1 });
    }
    world.start();
    await world.allReach(names, 'Provisioned');
    const places = world.cloud.history().map(({ name }, booted) => Math.abs(names.indexOf(name) - booted));
    return { most, outOfTurn: Math.max(...places) };
  };
  const [paced, bare] = [await scaleUp(), await unpaced(scaleUp)];
  expect(paced.most).toBeLessThanOrEqual(bare.most * 0.75);
  expect(paced.outOfTurn).toBeLessThanOrEqual(3);
});

test('a boot that gets no answer holds the others up for seconds only', async () => {
  const world = new FleetWorld();
  world.network.inject({ when: boots, fault: { kind: 'hang' }, times: 1 });
  const names = named('worker', 30);
  world.applyAll(names);
  await world.until('all the others are booted', () => world.cloud.bootCount({}) === 29, 0.15);
});

test('a build that never ends holds up no other', async () => {
  const world = new FleetWorld();
  const { timings } = world.cloud;
  const usual = timings.schedule;
  // The eighth is the one whose host the next boots wait for.
  const handle = world.cloud.handle.bind(world.cloud);
  world.cloud.handle = (request) => {
    timings.schedule = boots(request) && world.cloud.bootCount({}) === 7 ? 3600 * SECOND : usual;
    return handle(request);
  };
  world.applyAll(named('worker', 30));
  await world.until('all are booted', () => world.cloud.bootCount({}) === 30, 0.1);
  await world.runFor({ seconds: 10 });
  expect(world.cloud.inventory().servers.filter(({ status }) => status === 'BUILD')).toHaveLength(1);
});
