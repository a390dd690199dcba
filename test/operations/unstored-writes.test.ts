import { describe, expect, test } from 'vitest';
import { RELEASED_ANNOTATION } from '../../shared/lifecycle/machine.ts';
import { RECORD_ANNOTATION } from '../../shared/lifecycle/record.ts';
import { openMailbox } from '../../shared/operations/dead-letters/list.ts';
import { carryOutRedrive, planRedrive } from '../../shared/operations/dead-letters/redrive.ts';
import { proposeFreeze, proposeUnfreeze } from '../../shared/operations/freeze.ts';
import { proposeRelease, proposeTakeBack } from '../../shared/operations/release.ts';
import type { Runtime } from '../../shared/reconcile/runtime.ts';
import { CONTROLS_ANNOTATION, CONTROLS_LEASE } from '../../shared/reconcile/safety/controls.ts';
import { sampleMachine } from '../../shared/simulator/samples.ts';
import { CLOUD, NOTHING, NS, World } from '../support/world.ts';
import { carryOut, lose, operate } from './support.ts';

const freeze = (world: World, options = {}) => carryOut(world, (runtime) => proposeFreeze(runtime, {}), options);
const release = (world: World, typed: string[], options = {}) =>
  carryOut(world, (runtime) => proposeRelease(runtime, typed, options));
const namespaceGoes = (world: World, minutes = 2) =>
  world.until('the namespace is gone', () => !world.cluster.get('namespaces', undefined, NS), minutes);

/** A webhook that lets nobody set, change or remove this annotation, and says nothing. */
function pin(world: World, key: string, name?: string) {
  world.cluster.admit(({ object: { metadata }, previous }) => {
    if (name !== undefined && metadata.name !== name) return;
    const before = previous?.metadata.annotations?.[key];
    if (before === undefined) delete metadata.annotations?.[key];
    else metadata.annotations = { ...metadata.annotations, [key]: before };
  });
}

describe('a namespace that is being deleted', () => {
  test.each([{}, { takeOver: true }])('cannot be frozen, and its Machines go: %j', async (policy) => {
    const world = await World.running(['worker-1'], {}, { policy });
    // So that the deletion outlasts whatever the controller remembers of the Leases.
    world.patch('worker-1', { spec: { lifecycleHooks: { preDrain: [{ name: 'backup', owner: 'ops' }] } } });
    world.cluster.deleteNamespace(NS);
    await world.runFor({ seconds: 30 });
    await expect(freeze(world)).rejects.toThrow(new RegExp(`Could not freeze namespace ${NS}.*being terminated`));
    world.patch('worker-1', { spec: { lifecycleHooks: null } });
    await namespaceGoes(world);
    expect(world.counts()).toEqual(NOTHING);
  });

  test('does not keep the others from being frozen', async () => {
    const world = new World({ start: false });
    const others = Array.from({ length: 12 }, (_, i) => `tenant-${i}`);
    for (const namespace of ['attic', ...others]) world.cluster.create(sampleMachine('worker-1', {}, namespace));
    world.cluster.delete('namespaces', undefined, 'attic');
    await expect(freeze(world, { namespace: undefined })).rejects.toThrow(/namespace attic.*12 of 13/);
    expect(world.cluster.list('leases')).toHaveLength(12);
  });

  test('keeps an earlier freeze, and its servers, until unfreeze', async () => {
    const world = await World.running();
    await freeze(world);
    world.cluster.deleteNamespace(NS);
    await world.heldBy('worker-1', 'Frozen', 1);
    await world.runFor({ minutes: 3 });
    expect(world.counts()).toMatchObject({ servers: 1 });
    await carryOut(world, proposeUnfreeze);
    await namespaceGoes(world);
    expect(world.counts()).toEqual(NOTHING);
  });

  test('is not held by a freeze once it was released', async () => {
    const world = await World.running();
    await freeze(world);
    await release(world, [], { uninstall: true });
    world.cluster.deleteNamespace(NS);
    await namespaceGoes(world);
  });

  test("gets its letter about a cloud's outage, and its deletions end afterwards", async () => {
    const world = await World.running();
    const mend = world.network.inject({ when: ({ url }) => url.startsWith(CLOUD), fault: { kind: 'refuse' } });
    world.cluster.deleteNamespace(NS);
    await world.until('a letter', () => world.letters().some(({ machine }) => machine));
    mend();
    await namespaceGoes(world, 6);
    expect(world.counts()).toEqual(NOTHING);
  });

  test('fails no joined Machine that the brake cannot count, and says why', async () => {
    const world = await World.running();
    world.cluster.delete('namespaces', undefined, NS);
    lose(world, ['worker-1']);
    expect((await world.heldBy('worker-1', 'ClusterRejected', 2)).message).toContain('being terminated');
    expect(world.machine('worker-1').status.phase).toBe('Running');
  });
});

describe('a webhook that quietly undoes a write', () => {
  const NOT_STORED = /drops or changes/;

  test('fails freeze and the release of a namespace', async () => {
    const world = await World.running();
    pin(world, CONTROLS_ANNOTATION);
    await expect(freeze(world)).rejects.toThrow(NOT_STORED);
    await expect(release(world, [])).rejects.toThrow(NOT_STORED);
  });

  test('fails unfreeze', async () => {
    const world = await World.running();
    await freeze(world);
    pin(world, CONTROLS_ANNOTATION, CONTROLS_LEASE);
    await expect(carryOut(world, proposeUnfreeze)).rejects.toThrow(NOT_STORED);
  });

  test('on one Machine has release refuse, and mark none', async () => {
    const world = await World.running(['worker-1', 'worker-2']);
    pin(world, RELEASED_ANNOTATION, 'worker-2');
    expect(await release(world, ['worker-1', 'worker-2'])).toMatchObject({
      machines: [],
      refused: [{ machine: `${NS}/worker-2`, why: expect.stringMatching(NOT_STORED) }],
    });
    expect(world.machine('worker-1').metadata.annotations).not.toHaveProperty([RELEASED_ANNOTATION]);
  });

  test('fails a redrive, which keeps the letter', async () => {
    const world = new World();
    world.apply('worker-1', { flavor: 'none' });
    await world.until('a letter', () => world.letters().length);
    await world.runFor({ seconds: 5 });
    pin(world, RECORD_ANNOTATION);
    const redrive = async (runtime: Runtime) =>
      carryOutRedrive(runtime, await planRedrive(runtime, await openMailbox(runtime), ['worker-1'], { force: true }));
    await expect(operate(world, redrive)).rejects.toThrow(NOT_STORED);
    expect(world.letters()).toHaveLength(1);
  });

  test('fails release --undo', async () => {
    const world = await World.running();
    await release(world, ['worker-1']);
    pin(world, RELEASED_ANNOTATION);
    await expect(carryOut(world, (runtime) => proposeTakeBack(runtime, ['worker-1']))).rejects.toThrow(NOT_STORED);
  });

  test('fails release --uninstall', async () => {
    const world = await World.running();
    world.cluster.admit(({ object, previous }) => void (object.metadata.finalizers = previous?.metadata.finalizers));
    await expect(release(world, ['worker-1'], { uninstall: true })).rejects.toThrow(NOT_STORED);
  });
});
