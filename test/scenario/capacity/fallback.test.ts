import { describe, expect, test } from 'vitest';
import { STEPS } from '../../../functions/all.ts';
import { readFallbacks } from '../../../shared/lifecycle/fallbacks.ts';
import { explain } from '../../../shared/operations/explain/explain.ts';
import { fleetStatus } from '../../../shared/operations/fleet-status.ts';
import { operate } from '../../operations/support.ts';
import { ADAPTERS, failureIn } from '../../support/adapters.ts';
import { ClusterApiWorld } from '../../support/cluster-api-world.ts';
import { NOTHING, World } from '../../support/world.ts';
import { fallBack, roomy, tried } from './support.ts';

describe.each(ADAPTERS)('under $name', ({ open, openShift }) => {
  test('a Machine falls back in order and says so, and the next skips what is short', async () => {
    const world = roomy(open());
    for (const flavor of ['m1.small', 'second']) world.cloud.faults.limitRoom({ flavor });
    const flavors = ' second ,no-such-flavor,\nthird,';
    world.apply('worker-1');
    fallBack(world, 'worker-1', { flavors });
    await world.reach('worker-1', 'Provisioned', 1);
    await world.runFor({ seconds: 1 });
    expect(tried(world)).toEqual(['m1.small', 'second', 'third']);
    expect(world.counts()).toEqual({ ...NOTHING, servers: 1, ports: 1 });
    const label = openShift ? 'machine.openshift.io/instance-type' : 'node.kubernetes.io/instance-type';
    expect(world.machine('worker-1').metadata.labels[label]).toBe('third');
    expect(world.condition('worker-1', 'UsedFallback').message).toContain('flavor "third"');
    expect(world.condition('worker-1', 'SpecApplied').status).toBe('True');
    expect(world.events('worker-1').filter(({ reason }) => reason === 'UsedFallback')).toHaveLength(1);
    const { builtWith } = await operate(world, (runtime) => explain(runtime, STEPS, 'worker-1'));
    expect(builtWith).toMatchObject({ flavor: 'third', fallback: true });

    world.restart();
    world.apply('worker-2');
    fallBack(world, 'worker-2', { flavors });
    await world.reach('worker-2', 'Provisioned', 1);
    expect(tried(world).slice(3)).toEqual(['third']);
    const shortages = async () => (await operate(world, fleetStatus)).namespaces[0]!.shortages;
    expect(await shortages()).toMatchObject([{ flavor: 'm1.small', boots: 1 }, { flavor: 'second' }]);
    await world.runFor({ minutes: 3 });
    expect(await shortages()).toEqual([]);
  });
});

test('every flavor is tried before the zone changes, and volumes move with the server', async () => {
  const world = roomy(new World());
  world.cloud.settings.crossZoneAttach = false;
  world.cloud.faults.limitRoom({ zone: 'az1' });
  world.apply('worker-1', { availabilityZone: 'az1', rootVolume: { diskSize: 30, availabilityZone: 'az1' } });
  fallBack(world, 'worker-1', { flavors: 'second', zones: 'az2' });
  await world.reach('worker-1', 'Provisioned', 3);
  expect(tried(world)).toEqual(['m1.small@az1', 'second@az1', 'm1.small@az2']);
  expect(world.machine('worker-1').metadata.labels['machine.openshift.io/zone']).toBe('az2');
  expect(world.counts()).toEqual({ ...NOTHING, servers: 1, ports: 1, volumes: 1 });
});

test('a failure domain is never left, and a zone of our own choice is reported', async () => {
  const world = roomy(new ClusterApiWorld());
  for (const zone of ['nova', 'az1']) world.cloud.faults.limitRoom({ zone });
  world.apply('pinned', { availabilityZone: 'az1' });
  fallBack(world, 'pinned', { zones: 'az2' });
  await world.reach('pinned', 'Failed');
  expect(new Set(tried(world))).toEqual(new Set(['m1.small@az1']));

  world.cloud.faults.failNextBuilds();
  world.apply('free');
  world.patchOwner('free', { metadata: { annotations: { 'machineq.io/fallback-zones': 'az2' } } });
  await world.reach('free', 'Provisioned');
  expect(world.machine('free').status.failureDomain).toBe('az2');
});

test('a fallback that can never boot does not fail the Machine', async () => {
  const world = roomy(new World());
  world.cloud.setup.addFlavor('diskless', { vcpus: 1, ram: 2048, disk: 0 });
  world.cloud.faults.limitRoom({ flavor: 'm1.small' });
  world.apply('worker-1');
  fallBack(world, 'worker-1', { flavors: `diskless,${world.cloud.idOf('flavors', 'third')}` });
  await world.reach('worker-1', 'Provisioned', 1);
  expect(tried(world)).toEqual(['m1.small', 'third']);
});

test('a wrong name in the spec itself is not covered up by a fallback', async () => {
  const world = roomy(new World());
  world.apply('worker-1', { flavor: 'm1.smal' });
  fallBack(world, 'worker-1', { flavors: 'second' });
  await world.reach('worker-1', 'Failed', 0.5);
  expect(tried(world)).toEqual([]);
});

test('the failure names the flavor, zone and server group, and what else was tried', async () => {
  const world = roomy(new World({ policy: { buildDeadlineMs: 1 } }));
  world.cloud.faults.limitRoom({});
  world.apply('worker-1', { availabilityZone: 'az1', serverGroupName: 'workers' });
  fallBack(world, 'worker-1', { flavors: 'second,secnod,third' });
  await world.reach('worker-1', 'Failed', 1);
  expect(tried(world)).toEqual(['m1.small@az1', 'second@az1', 'third@az1']);
  expect(failureIn(world, 'worker-1')).toMatch(
    /flavor "m1.small" in zone "az1" and server group "workers": No valid host.*"secnod".*flavor "third" in zone "az1"/,
  );
});

test('a fallback that is added to a waiting Machine is used at once', async () => {
  const world = roomy(new World());
  world.cloud.faults.limitRoom({ flavor: 'm1.small' });
  world.apply('worker-1');
  await world.runFor({ minutes: 3 });
  fallBack(world, 'worker-1', { flavors: 'second' });
  await world.reach('worker-1', 'Provisioned', 0.25);
});

test('a list that is too long is cut, and that is said', () => {
  const { zones, problems } = readFallbacks({ 'machineq.io/fallback-zones': 'a,b,c,d,a,e,f,g,h,i' });
  expect([zones.join(''), problems]).toMatchObject([
    'abcdefgh',
    [{ message: expect.stringContaining('first 8 of its 9') }],
  ]);
});
