import { describe, expect, test, vi } from 'vitest';
import { explain } from '../../shared/operations/explain/explain.ts';
import { STEPS } from '../../functions/all.ts';
import { fleetStatus } from '../../shared/operations/fleet-status.ts';
import { proposeFreeze, proposeUnfreeze } from '../../shared/operations/freeze.ts';
import { HOUR, MINUTE, SECOND } from '../../shared/platform/clock.ts';
import { noMeter } from '../../shared/platform/meter.ts';
import { parseDuration } from '../../shared/text/duration.ts';
import { controlsIn, controlsLease } from '../compatibility/snapshot.ts';
import { ADAPTERS } from '../support/adapters.ts';
import { NS, World } from '../support/world.ts';
import { carryOut, operate } from './support.ts';

const freeze = (world: World, choices = {}, options = {}) =>
  carryOut(world, (runtime) => proposeFreeze(runtime, choices), options);
const freezes = async (world: World) => (await operate(world, fleetStatus)).namespaces[0]!.freezes;
const finalizers = (world: World) => controlsLease(world).metadata.finalizers ?? [];

describe.each([ADAPTERS[0]!, ADAPTERS.at(-1)!])('$name', ({ open }) => {
  test('a freeze holds until its end, which everything shows, and work then goes on at once', async () => {
    const fleet = vi.fn();
    const world = open({ meter: { ...noMeter, fleet } });
    const { until } = (await freeze(world, { for: 100 * SECOND })).freezes[0]!;
    const end = controlsIn(controlsLease(world)).freezes[0].until;
    world.apply('worker-1');
    expect((await world.heldBy('worker-1', 'Frozen')).message).toContain(`The freeze ends at ${until}.`);
    expect(await freezes(world)).toMatchObject([{ until }]);
    const explained = await operate(world, (runtime) => explain(runtime, STEPS, 'worker-1'));
    expect(explained.steps.at(-1)!.summary).toContain(until);

    await world.until('its last second', () => world.clock.now() > end - 20 * SECOND);
    await world.clock.advance(end - world.clock.now() - SECOND);
    expect(world.counts().ports).toBe(0);
    expect(fleet.mock.lastCall![0].frozen).toEqual({ count: 1, nextEnd: end });
    await world.runFor({ seconds: 4 });
    expect(world.counts().servers).toBe(1);
    expect(await freezes(world)).toEqual([]);
    await world.runFor({ seconds: 12 });
    expect(fleet.mock.lastCall![0].frozen).toBeUndefined();
    expect(finalizers(world)).toEqual([]);
  });
});

test('the finalizer goes where no Machine is, and by unfreeze where no controller runs', async () => {
  const world = new World();
  await freeze(world, { for: MINUTE });
  expect(finalizers(world)).toEqual(['machineq.io/freeze']);
  await world.runFor({ seconds: 75 });
  expect(finalizers(world)).toEqual([]);

  world.kill();
  await freeze(world, { for: MINUTE });
  await world.runFor({ seconds: 75 });
  expect(await freezes(world)).toEqual([]);
  await carryOut(world, proposeUnfreeze);
  expect(finalizers(world)).toEqual([]);
});

test('freezing again sets the end anew and says so, and the longest freeze is the one that a Machine names', async () => {
  const world = new World();
  await freeze(world);
  expect((await freeze(world, { for: HOUR })).warnings).toContainEqual(expect.stringContaining('had no end'));
  await freeze(world, { cloud: 'openstack' });
  world.apply('worker-1');
  expect((await world.heldBy('worker-1', 'Frozen')).message).toMatch(/^Cloud "openstack"(?!.*ends at)/);
  expect((await freeze(world)).warnings).toEqual([expect.stringContaining('was to end at')]);
  expect((await freezes(world)).map(({ until }) => until)).toEqual([undefined, undefined]);
});

test('an end that is over a year away is refused', async () => {
  const world = new World({ start: false });
  await expect(freeze(world, { for: parseDuration('366d') })).rejects.toThrow('up to 365 days');
  expect(await freezes(world)).toEqual([]);
});

test('an end that cannot be read leaves the freeze in place', async () => {
  const world = new World({ start: false });
  await freeze(world);
  const controls = JSON.stringify({ v: 1, freezes: [{ since: 0, reason: 'upgrade', until: 'noon' }] });
  const annotations = { 'machineq.io/controls': controls };
  world.cluster.patch('leases', NS, 'machineq-controls', { metadata: { annotations } });
  expect(await freezes(world)).toEqual([{ since: '1970-01-01T00:00:00Z', reason: 'upgrade' }]);
});

test('a duration is read as people type it', () => {
  const typed = ['90m', '1h30m', '1h 30m', '1.5h', ' 1.5H ', '90 min', '1 hour 30 minutes', '5400s'];
  expect(typed.map(parseDuration)).toEqual(typed.map(() => 90 * MINUTE));
  expect(parseDuration('1w')).toBe(parseDuration('7 days'));
  const bad = ['', '2', 'h', '-2h', '1h30', '1,5h', '2 months', '5ms', '1e3s', '12345678h', 'two hours'];
  expect(bad.map(parseDuration)).toEqual(bad.map(() => undefined));
});
