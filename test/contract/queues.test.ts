import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { EmbeddedQueues } from '../../shared/queue/embedded.ts';
import { MemoryQueues } from '../support/memory-queues.ts';
import { seededRandom } from '../support/seeded-random.ts';
import { VirtualClock } from '../support/virtual-clock.ts';
import { queuesContract } from './queues.ts';

describe('queues in memory', () => {
  queuesContract(() => {
    const clock = new VirtualClock();
    return { queues: new MemoryQueues({ clock, random: seededRandom(1) }), pass: (ms) => clock.advance(ms) };
  });

  test('peek shows hidden messages without receiving them, and wipe loses them', async () => {
    const queues = new MemoryQueues({ clock: new VirtualClock(0), random: seededRandom(1) });
    await queues.send([{ queue: 'poll', body: 'a', delaySeconds: 5 }]);
    expect(queues.peek('poll')).toMatchObject([{ body: 'a', visibleAt: 5000, receiveCount: 0 }]);
    queues.wipe();
    expect(queues.peek('poll')).toEqual([]);
  });
});

describe('embedded queues', () => {
  const root = mkdtempSync(join(tmpdir(), 'machineq-queues-'));
  afterAll(() => rmSync(root, { recursive: true }));

  queuesContract(() => {
    const clock = new VirtualClock();
    const queues = new EmbeddedQueues({ stateDir: mkdtempSync(join(root, 'state-')), clock, random: seededRandom(1) });
    return { queues, pass: (ms) => clock.advance(ms) };
  });
});
