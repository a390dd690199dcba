import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { RECORD_ANNOTATION } from '../../shared/lifecycle/record.ts';
import { SAMPLE_USER_DATA } from '../../shared/simulator/samples.ts';
import { CLOUD, World } from '../support/world.ts';
import { damage, runs } from './mutations.ts';

const SPEC = {
  trunk: true,
  rootVolume: { sourceUUID: 'rhcos', diskSize: 1 },
  availabilityZone: 'nova',
  serverGroupName: 'g',
};

function expectNoCrashOrLeak(world: World) {
  world.kill();
  expect(world.logs.filter(({ frames }) => frames)).toEqual([]);
  const shown = JSON.stringify([
    world.logs,
    world.cluster.list('machines'),
    world.cluster.list('events'),
    world.letters(),
    world.history.entries(),
  ]);
  for (const secret of ['lab-password', btoa(SAMPLE_USER_DATA)]) expect(shown).not.toContain(secret);
}

test('a damaged answer from the cloud, at any call, crashes nothing and leaks nothing', async () => {
  const property = fc.asyncProperty(fc.nat(34), damage, async (victim, harm) => {
    const world = new World();
    world.expectsCrashes = true;
    let answers = 0;
    world.network.attach(CLOUD, {
      handle: (request) => {
        const response = world.cloud.handle(request);
        const struck = response.body.startsWith('{') && answers++ === victim;
        return struck ? { ...response, body: JSON.stringify(harm(JSON.parse(response.body))) } : response;
      },
    });
    world.apply('worker-1', SPEC);
    await world.runFor({ seconds: 15 });
    world.delete('worker-1');
    await world.runFor({ seconds: 15 });
    expectNoCrashOrLeak(world);
  });
  await fc.assert(property, runs(60));
});

test("a damaged record crashes nothing, and never harms another Machine's server", async () => {
  const property = fc.asyncProperty(damage, async (harm) => {
    const world = await World.running(['worker-1', 'bystander']);
    world.expectsCrashes = true;
    const bystander = world.server('bystander');
    const annotations = { [RECORD_ANNOTATION]: JSON.stringify(harm(world.record('worker-1'))) };
    world.patch('worker-1', { metadata: { annotations } });
    await world.runFor({ seconds: 3 });
    world.delete('worker-1');
    await world.runFor({ seconds: 10 });
    expectNoCrashOrLeak(world);
    expect(world.server('bystander')).toEqual(bystander);
  });
  await fc.assert(property, runs(60));
});
