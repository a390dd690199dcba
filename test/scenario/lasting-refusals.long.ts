import { expect, test } from 'vitest';
import { RECORD_ANNOTATION } from '../../shared/lifecycle/record.ts';
import { bringUp, FULL_SPEC, fullWorld } from '../support/full-machine.ts';
import { NOTHING, World } from '../support/world.ts';

test.each([
  ['DELETE', /floatingips/, { floatingIps: 1 }, /floating-ip [\w-]{36}/],
  ['GET', /floatingips/, { floatingIps: 1 }, /list floatingips/],
  ['DELETE', /trunks/, { trunks: 2, ports: 2 }, /trunk [\w-]{36}.*trunk [\w-]{36}/],
  ['DELETE', /ports/, { ports: 2 }, /port [\w-]{36}.*port [\w-]{36}/],
  ['GET', /volumes/, {}, /list volumes/],
])(
  'a cloud that forbids %s %s holds up only what depends on it, and the Machine names it',
  async (method, path, left, named) => {
    const world = fullWorld();
    await bringUp(world);
    const allow = world.cloud.faults.forbid(method, path);
    world.delete('worker-1');
    await world.runFor({ minutes: 10 });

    expect(world.counts()).toEqual({ ...NOTHING, ...left });
    expect(world.cloud.inventory().floatingIps.filter((ip) => ip.port_id)).toEqual([]);
    expect(world.node('worker-1')).toBeUndefined();
    expect(world.condition('worker-1', 'Reconciled')).toMatchObject({
      reason: 'CloudForbidden',
      message: expect.stringMatching(named),
    });
    expect(world.letters()).toMatchObject([{ kind: 'stuck' }]);

    allow();
    await world.gone('worker-1');
    expect(world.counts()).toEqual(NOTHING);
  },
);

test.each([
  ['--soft-delete keep', { softDelete: 'keep' } as const, 0],
  ['forcing forbidden', {}, 1],
])(
  'with %s, a soft-deleted server counts as deleted, and an event names what Nova holds',
  async (_how, policy, forces) => {
    const world = fullWorld({ policy });
    world.cloud.settings.softDelete = true;
    world.cloud.faults.forbid('POST', /action$/);
    await bringUp(world, { ...FULL_SPEC, trunk: false });
    const { servers, volumes } = world.cloud.inventory();
    world.delete('worker-1');
    await world.gone('worker-1');
    await world.runFor({ seconds: 1 });

    expect(world.counts()).toEqual({ ...NOTHING, servers: 1, volumes: 1 });
    expect(world.server('worker-1').status).toBe('SOFT_DELETED');
    expect(world.node('worker-1')).toBeUndefined();
    expect(world.network.calls.filter(({ request: { url } }) => url.endsWith('/action'))).toHaveLength(forces);
    expect(world.events('worker-1').find(({ reason }) => reason === 'Deleted').message).toContain(
      `server ${servers[0]!.id}, volume ${volumes[0]!.id}`,
    );
  },
);

test('adopting Machines that boot from volumes never lists every volume', async () => {
  const names = Array.from({ length: 10 }, (_, index) => `worker-${index}`);
  const world = await World.running(names, { rootVolume: { diskSize: 25 } });
  const before = world.network.calls.length;
  for (const name of names) {
    world.edit(name, { rootVolume: null });
    world.patch(name, { metadata: { annotations: { [RECORD_ANNOTATION]: null } } });
  }
  await world.runFor({ seconds: 30 });

  expect(names.map((name) => world.record(name).attempt.volumeIds.length)).toEqual(names.map(() => 1));
  const reads = world.network.calls.slice(before).filter(({ request: { url } }) => url.includes('/volumes'));
  expect(reads.filter(({ request: { url } }) => url.endsWith('/detail'))).toEqual([]);
  expect(reads.length).toBeLessThanOrEqual(4 * names.length);
});
