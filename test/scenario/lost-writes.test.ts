import { describe, expect, test } from 'vitest';
import { RECORD_ANNOTATION } from '../../shared/lifecycle/record.ts';
import { ADAPTERS } from '../support/adapters.ts';
import { boots, calls, type Loose, NOTHING, World } from '../support/world.ts';

const NAME = 'worker-1';
const patches = calls('PATCH', /machines\/worker-1/);
const writes = (world: World) => world.network.calls.filter(({ request }) => patches(request)).length;
const warnings = (world: World) => world.events(NAME).filter(({ reason }) => reason === 'WriteNotStored');

type Edit = (object: Loose, previous: Loose) => unknown;

/** Like many real ones, it also stamps each write, so that none is ever without effect. */
function mutate(world: World, edit: Edit) {
  let stamp = 0;
  return world.cluster.admit(({ plural, object, previous }: Loose) => {
    if (!plural.endsWith('machines')) return;
    edit(object, previous);
    object.metadata.annotations = { ...object.metadata.annotations, 'example.com/stamp': `${++stamp}` };
  });
}

const stripRecord: Edit = ({ metadata }) => delete metadata.annotations?.[RECORD_ANNOTATION];
const stripFinalizer: Edit = ({ metadata }) => delete metadata.finalizers;
const keepRecord: Edit = ({ metadata }, previous) => (metadata.annotations = previous.metadata.annotations);
const stripClaim: Edit = (object, previous) =>
  object.metadata.annotations?.[RECORD_ANNOTATION]?.includes('"claim"') && keepRecord(object, previous);

async function expectRecovery(world: World) {
  await world.until('the condition goes', () => !world.condition(NAME, 'WritesStored'), 6);
  await world.reach(NAME, 'Provisioned');
  expect(world.counts().servers).toBe(1);
}

describe.each(ADAPTERS)('$name', ({ open }) => {
  test.each([
    ['record', stripRecord, RECORD_ANNOTATION],
    ['finalizer', stripFinalizer, 'metadata.finalizers'],
    ['claim', stripClaim, RECORD_ANNOTATION],
  ])('nothing is made while the %s is not stored', async (_, edit, field) => {
    const world = open();
    const stop = mutate(world, edit);
    world.apply(NAME);
    await world.runFor({ seconds: 5 });
    expect(world.condition(NAME, 'WritesStored')).toMatchObject({
      status: 'False',
      reason: 'WriteNotStored',
      message: expect.stringContaining(field),
    });
    await world.runFor({ minutes: 4 });
    expect(world.counts()).toEqual(NOTHING);
    expect(writes(world)).toBeLessThan(15);
    expect(warnings(world)).toHaveLength(1);

    stop();
    await expectRecovery(world);
  });
});

test.each<[string, Edit]>([
  ['spec.providerID', ({ spec }) => delete spec.providerID],
  ['machine.openshift.io/zone', ({ metadata }) => (metadata.labels['machine.openshift.io/zone'] = 'other')],
  ['status.addresses', ({ status }) => delete status?.addresses],
])('without %s the work goes on, and the write is repeated ever more slowly', async (field, edit) => {
  const world = new World();
  const stop = mutate(world, edit);
  world.apply(NAME);
  await world.reach(NAME, 'Provisioned');
  await world.runFor({ seconds: 5 });
  const before = writes(world);
  await world.runFor({ minutes: 4 });
  expect(writes(world) - before).toBeLessThan(8);
  expect(world.condition(NAME, 'WritesStored').message).toContain(field);

  stop();
  await expectRecovery(world);
  mutate(world, edit);
  world.delete(NAME);
  await world.gone(NAME);
  expect(world.counts()).toEqual(NOTHING);
});

test('an event tells of a status that is dropped whole', async () => {
  const world = new World();
  mutate(world, (object) => delete object.status);
  world.apply(NAME);
  await world.runFor({ minutes: 4 });
  expect(warnings(world)[0].message).toContain('status.phase');
  expect(world.counts().servers).toBe(1);
  expect(writes(world)).toBeLessThan(60);
});

test('a record that cannot change is reported until it can, though the Machine is at rest', async () => {
  const world = await World.running();
  const stop = mutate(world, keepRecord);
  world.cloud.admin.setServerStatus(world.server(NAME).id, 'SHUTOFF');
  await world.until('it is reported', () => world.condition(NAME, 'WritesStored'));
  expect(await world.clock.runUntil(() => !world.condition(NAME, 'WritesStored'), 120_000)).toBe(false);
  stop();
  await world.until('the condition goes', () => !world.condition(NAME, 'WritesStored'), 6);
});

test('a finalizer that is put back is not reported as a deletion', async () => {
  const world = await World.running();
  const stop = mutate(world, ({ metadata }, previous) => (metadata.finalizers = previous.metadata.finalizers));
  world.delete(NAME);
  await world.heldBy(NAME, 'WriteNotStored');
  expect(world.events(NAME).map(({ reason }) => reason)).not.toContain('Deleted');
  stop();
  await world.gone(NAME);
});

test('a claim whose answer is lost is not acted on if it cost the finalizer', async () => {
  const world = new World();
  const claimsBoot = (text = '') => text.includes('booting');
  mutate(world, (object) => claimsBoot(object.metadata.annotations?.[RECORD_ANNOTATION]) && stripFinalizer(object, {}));
  world.network.inject({
    when: (request) => patches(request) && claimsBoot(request.body),
    fault: { kind: 'lose-answer' },
  });
  world.apply(NAME);
  await world.runFor({ minutes: 1 });
  expect(world.record(NAME).attempt.stage).toBe('booting');
  expect(world.network.calls.filter(({ request }) => boots(request))).toEqual([]);
});
