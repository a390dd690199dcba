import { describe, expect, test } from 'vitest';
import { NOTHING, World } from '../../support/world.ts';

describe('a deletion that the cloud holds up keeps the finalizer', () => {
  test('a locked server', async () => {
    const world = await World.running();
    const { id } = world.server('worker-1');
    world.cloud.admin.lockServer(id);
    world.delete('worker-1');
    expect((await world.heldBy('worker-1', 'ServerLocked')).message).toMatch(/is locked.*unlock/);
    await world.runFor({ minutes: 10 });
    expect(world.letters()).toMatchObject([{ kind: 'stuck', step: 'delete' }]);
    expect(world.node('worker-1')).toBeDefined();
    world.cloud.admin.unlockServer(id);
    await world.gone('worker-1', 6);
    expect(world.counts()).toEqual(NOTHING);
  });

  test('a dead host, which takes a second DELETE', async () => {
    const world = await World.running();
    world.cloud.faults.computeDown();
    world.delete('worker-1');
    await world.heldBy('worker-1', 'ServerDeleting');
    await world.gone('worker-1', 3);
    expect(world.counts()).toEqual(NOTHING);
  });

  test('soft deletion, which takes a forced one', async () => {
    const world = await World.running();
    world.cloud.settings.softDelete = true;
    world.delete('worker-1');
    await world.gone('worker-1', 1);
    expect(world.counts()).toEqual(NOTHING);
  });

  test('a port that someone gave to another server', async () => {
    const world = await World.running();
    const { id, portIds } = world.server('worker-1');
    world.cloud.admin.deleteServer(id);
    const theirs = world.cloud.admin.addServer({ name: 'theirs', portIds });
    world.delete('worker-1');
    await world.heldBy('worker-1', 'ResourceInUse');
    expect(world.cloud.server(theirs)!.portIds).toEqual(portIds);
    world.cloud.admin.deleteServer(theirs);
    await world.gone('worker-1');
    expect(world.counts()).toEqual(NOTHING);
  });
});
