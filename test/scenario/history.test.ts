import { describe, expect, test } from 'vitest';
import { noMeter } from '../../shared/platform/meter.ts';
import { ADAPTERS, phaseIn } from '../support/adapters.ts';
import { named } from '../support/named.ts';
import { NS, World } from '../support/world.ts';

const of = (world: World, kind: string) => world.history.entries().filter((entry) => entry.kind === kind);
const moves = (world: World) => of(world, 'transition').map(({ from = '', code }) => `${from}>${code}`);

describe.each(ADAPTERS)('$name', ({ open, running }) => {
  test('a life is kept from its first phase to its end, and nothing is written at rest', async () => {
    const world = await running();
    const { id: serverId, addresses } = world.server('worker-1');
    const { uid } = world.machine('worker-1').metadata;
    await world.runFor({ seconds: 5 });
    const { writes } = world.history;
    world.restart();
    await world.runFor({ minutes: 11 });
    expect(world.history.writes).toBe(writes);

    world.delete('worker-1');
    await world.gone('worker-1');
    await world.runFor({ seconds: 5 });
    expect(moves(world)).toEqual([
      '>Provisioning',
      'Provisioning>Provisioned',
      'Provisioned>Running',
      'Running>Deleting',
      'Deleting>Gone',
    ]);
    expect(of(world, 'transition').slice(1)).toMatchObject(
      Array(4).fill({ namespace: NS, machine: { name: 'worker-1', uid }, serverId, addresses }),
    );
    expect(of(world, 'attempt')).toMatchObject([
      { code: 'Created', serverId },
      { code: 'Built', serverId },
    ]);
    expect(world.history.entries()).toHaveLength(7);
  });

  test('a failure is kept with its attempts, its letter, and the opening and end of its problem', async () => {
    const world = open();
    world.cloud.faults.failNextBuilds('Disk on fire', { count: 1000 });
    world.apply('worker-1');
    await world.until('it fails', () => phaseIn(world, 'worker-1') === 'Failed', 15);
    await world.runFor({ minutes: 1 });
    world.delete('worker-1');
    await world.runFor({ minutes: 6 });

    const [{ id: serverId }] = world.cloud.history();
    const fault = { message: expect.stringContaining('Disk on fire'), requestId: expect.stringMatching(/^req-/) };
    expect(of(world, 'attempt').slice(0, 3)).toMatchObject([
      { code: 'Created', serverId },
      { ...fault, serverId },
      { message: expect.stringContaining('Attempt 2 made') },
    ]);
    expect(of(world, 'transition')[1]).toMatchObject({ code: 'Failed', from: 'Provisioning', ...fault });
    const [letter, ...more] = of(world, 'letter');
    expect([letter, more]).toMatchObject([{ state: 'failed', machine: { name: 'worker-1' }, ...fault }, []]);
    expect(of(world, 'problem')).toMatchObject(
      ['open', 'resolved'].map((state) => ({ state, problem: letter!.problem })),
    );
  });
});

test('a Machine whose finalizer somebody removes is gone too, but not one that leaves the selector', async () => {
  const world = new World({ policy: { selector: '!elsewhere' } });
  for (const name of ['forced', 'moved']) world.apply(name);
  for (const name of ['forced', 'moved']) await world.reach(name, 'Provisioned');
  world.patch('moved', { metadata: { labels: { elsewhere: 'yes' } } });
  world.delete('forced');
  world.patch('forced', { metadata: { finalizers: null } });
  await world.runFor({ minutes: 1 });
  expect(of(world, 'transition').filter(({ code }) => code === 'Gone')).toMatchObject([
    { machine: { name: 'forced' }, from: 'Provisioned', serverId: world.server('forced').id },
  ]);
});

test('a server that is switched off is a problem of its Machine, once', async () => {
  const world = await World.running();
  world.cloud.admin.setServerStatus(world.server('worker-1').id, 'SHUTOFF');
  await world.runFor({ minutes: 3 });
  expect(of(world, 'problem')).toMatchObject([
    { machine: { name: 'worker-1' }, message: expect.stringContaining('SHUTOFF') },
  ]);
});

describe.each(['down', 'hung'] as const)('a history that is %s', (fault) => {
  const names = named('worker', 5);
  async function provision(spoiled: boolean) {
    const lost: number[] = [];
    const world = new World({ meter: { ...noMeter, historyLost: (entries) => lost.push(entries) } });
    if (spoiled) world.history.fault = fault;
    for (const name of names) world.apply(name);
    for (const name of names) await world.reach(name, 'Provisioned');
    return { world, lost, at: world.clock.now() };
  }

  test('slows nothing, and is caught up with after a short outage', async () => {
    const [{ world, lost, at }, well] = [await provision(true), await provision(false)];
    expect(at).toBe(well.at);
    await world.runFor({ minutes: 2 });
    world.history.fault = undefined;
    await world.runFor({ minutes: 2 });
    expect([world.history.entries(), lost]).toEqual([well.world.history.entries(), []]);
  });

  test('is logged once, and what it never got is counted', async () => {
    const { world, lost } = await provision(true);
    await world.runFor({ minutes: 7 });
    expect(lost.reduce((sum, entries) => sum + entries, 0)).toBe(names.length * 4);
    expect(world.logs.filter(({ level }) => level === 'warn')).toMatchObject([{ code: 'HistoryUnavailable' }]);
  });
});
