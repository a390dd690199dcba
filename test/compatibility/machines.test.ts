import { describe, expect, test } from 'vitest';
import { pollHandler } from '../../shared/index.ts';
import { type Loose, NOTHING, NS } from '../support/world.ts';
import { builtAnew, marksIn } from './marks.ts';
import { released, releasedStages } from './released.ts';
import { cloudOf, NAME, RECORD, restore } from './snapshot.ts';

const stages = releasedStages();

describe.each(Object.entries(stages))('a Machine that the release left at "%s"', (_, sample) => {
  test('keeps its whole record through a rewrite', async () => {
    const world = await restore(sample);
    const { owed = [released('letters').stuck], ...kept } = world.record(NAME);
    // Clearing a debt rewrites the record, and a wake-up of an old chain takes no step after that.
    world.patch(NAME, { metadata: { annotations: { [RECORD]: JSON.stringify({ ...kept, owed }) } } });
    const machine = { api: sample.api, namespace: NS, name: NAME };
    const body = JSON.stringify({ v: 1, kind: 'wake', machine, why: 'continue', chain: kept.chain + 1, try: 0 });
    world.network.latencyMs = 0;
    await pollHandler(world.runtime())({ Records: [{ messageId: '1', body }] }, {});

    expect(world.record(NAME)).toEqual(kept);
    expect(world.letters()).toEqual(owed);
  });

  test(`ends ${sample.end}, and its deletion leaves nothing`, async () => {
    const world = await restore(sample);
    world.start();
    if (sample.end !== 'gone') {
      await world.reach(NAME, sample.end);
      await world.runFor({ minutes: 3 });
      await world.reach(NAME, sample.end, 0);
      const before = sample.cloud.servers.map(({ id }: Loose) => id);
      const { id } = world.server(NAME);
      expect(before.includes(id)).toBe(!sample.boots);
      if (sample.end !== 'Failed') expect(world.machine(NAME).spec.providerID).toBe(`openstack:///${id}`);
      world.delete(NAME);
    }
    await world.gone(NAME);

    expect(world.cloud.history()).toHaveLength(sample.cloud.servers.length + sample.boots);
    expect(world.counts()).toEqual(NOTHING);
    expect(cloudOf(world).members).toEqual([]);
  });
});

test.each(['joined', 'control-plane'])('%s: the same Machine gets the same marks in the cloud', async (stage) => {
  expect(marksIn(await builtAnew(stages[stage]))).toEqual(marksIn(stages[stage].cloud));
});
