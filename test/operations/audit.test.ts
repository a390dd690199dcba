import { describe, expect, test } from 'vitest';
import { whoAmI } from '../../shared/operations/audit.ts';
import {
  type LetterChoices,
  proposeDiscard,
  proposePrune,
  proposeRedrive,
} from '../../shared/operations/dead-letters/actions.ts';
import { openMailbox } from '../../shared/operations/dead-letters/list.ts';
import { selectLetters } from '../../shared/operations/dead-letters/select.ts';
import { proposeFreeze, proposeUnfreeze } from '../../shared/operations/freeze.ts';
import { proposeRelease, proposeTakeBack } from '../../shared/operations/release.ts';
import type { Runtime } from '../../shared/reconcile/runtime.ts';
import { sampleMachine } from '../../shared/simulator/samples.ts';
import { ADAPTERS } from '../support/adapters.ts';
import { calls, type Loose, NS, World } from '../support/world.ts';
import { ALICE, carryOut, operate } from './support.ts';

const actions = (world: World) => world.history.entries().filter(({ kind }) => kind === 'action');
const outline = (world: World) =>
  actions(world).map(({ code, namespace, machine }) => `${code} ${machine?.name ?? namespace}`);
const onLetters =
  (propose: Loose, typed: string[] = [], choices: LetterChoices = {}) =>
  async (runtime: Runtime) =>
    propose(runtime, await openMailbox(runtime), typed, choices);

async function failed(world: World, ...names: string[]) {
  for (const name of names) world.apply(name, { flavor: 'nope' });
  const lettered = (name: string) => world.letters().some(({ machine }) => machine?.name === name);
  await world.until('each has its letter', () => names.every(lettered));
  return world;
}

describe.each([ADAPTERS[0]!, ADAPTERS.at(-1)!])('$name', ({ open, running }) => {
  test('a redrive, a discard and a prune are kept for each Machine that they changed, with who and why', async () => {
    const world = await failed(open(), 'a', 'b', 'c', 'd');
    const uids = ['a', 'b', 'c', 'd'].map((name) => world.machine(name).metadata.uid);
    await carryOut(world, onLetters(proposeRedrive));
    expect(actions(world), 'all were refused').toEqual([]);

    await carryOut(world, onLetters(proposeRedrive, ['a', 'b'], { force: true }));
    await carryOut(world, onLetters(proposeDiscard, ['c']));
    world.delete('d');
    await world.gone('d');
    await carryOut(world, onLetters(proposePrune, ['d']));
    const kept = actions(world);
    expect(outline(world)).toEqual(['redrive a', 'redrive b', 'discard c', 'prune d']);
    expect(kept).toMatchObject(uids.map((uid) => ({ ...ALICE, namespace: NS, machine: { uid } })));
    expect(kept.map(({ at }) => at === kept[0]!.at)).toEqual([true, true, false, false]);
  });

  test('so are freezes and releases', async () => {
    const world = await running();
    await carryOut(world, (runtime) => proposeFreeze(runtime, { cloud: 'openstack', for: 3_600_000 }));
    await carryOut(world, proposeUnfreeze);
    await carryOut(world, proposeUnfreeze);
    await carryOut(world, (runtime) => proposeRelease(runtime, []));
    await carryOut(world, (runtime) => proposeTakeBack(runtime, []));
    expect(outline(world)).toEqual([
      ...[`freeze ${NS}`, `unfreeze ${NS}`],
      ...['release worker-1', `release ${NS}`, 'take-back worker-1', `take-back ${NS}`],
    ]);
    expect(actions(world)[0]).toMatchObject({
      ...ALICE,
      message: expect.stringMatching(/"openstack" is frozen until 2/),
    });
  });
});

test('a history that is down stops nothing, and the operator hears of it', async () => {
  const world = await failed(new World(), 'a');
  world.history.fault = 'down';
  const report: Loose = await carryOut(world, onLetters(proposeDiscard, ['a']));
  expect(world.letters()).toEqual([]);
  expect(report.warnings.at(-1)).toMatch(/missing from the history.*it is down/);
});

test('an action that fails half way is kept as far as it got', async () => {
  const world = await World.running();
  const other: Loose = sampleMachine('tenant');
  world.cluster.create({ ...other, metadata: { ...other.metadata, namespace: 'other' } });
  world.cluster.deny({ resource: 'leases', namespace: 'other', verb: 'create' });
  const freezing = carryOut(world, (runtime) => proposeFreeze(runtime, {}), { namespace: undefined });
  await expect(freezing).rejects.toThrow('Could not freeze namespace other');
  expect(outline(world)).toEqual([`freeze ${NS}`]);
});

test('a freeze of all namespaces is kept only for those that were not frozen', async () => {
  const world = await World.running();
  const other: Loose = sampleMachine('tenant');
  world.cluster.create({ ...other, metadata: { ...other.metadata, namespace: 'other' } });
  for (const namespace of [NS, undefined])
    await carryOut(world, (runtime) => proposeFreeze(runtime, {}), { namespace });
  expect(outline(world)).toEqual([`freeze ${NS}`, 'freeze other']);
});

test('a preview does not touch the queue, and carrying it out spares a letter that came later', async () => {
  const world = await failed(new World(), 'a');
  const mailbox = await operate(world, openMailbox);
  const noQueue = { queues: undefined as Loose };
  const preview = await operate(world, (runtime) => proposeRedrive(runtime, mailbox, [], { force: true }), noQueue);
  expect(preview.report.results).toMatchObject([{ outcome: 'reopened' }]);

  const { carryOut: discard } = proposeDiscard(world.runtime(), mailbox, []);
  await failed(world, 'b');
  await operate(world, () => discard!(ALICE));
  expect(world.letters()).toMatchObject([{ machine: { name: 'b' } }]);
});

test('where a user may not change anything, each preview says so and offers nothing', async () => {
  const world = await failed(new World(), 'a');
  const choices = { force: true, mayChange: (namespace?: string) => namespace !== NS };
  const proposals = [onLetters(proposeRedrive, [], choices), onLetters(proposeDiscard, [], choices)];
  for (const propose of [...proposals, (runtime: Runtime) => proposeFreeze(runtime, choices)]) {
    const proposal = await operate<Loose>(world, propose);
    expect(proposal.carryOut).toBeUndefined();
    expect(JSON.stringify(proposal.report)).toContain('ou may not change');
  }
  const elsewhere = (runtime: Runtime) => openMailbox({ ...runtime, only: new Set(['another']) } as Runtime);
  expect(await operate(world, elsewhere)).toMatchObject({ entries: [], fleet: [] });
});

test('a search wants each of its words, in any case', async () => {
  const world = await failed(new World(), 'east-1', 'west-1');
  const mailbox = await operate(world, openMailbox);
  const found = (q: string) => selectLetters(world.runtime(), mailbox, [], { q }).length;
  const searches = [' ', 'NOPE', ' invalidconf  West ', mailbox.entries[0]!.letter.id, 'east west', '.*'];
  expect(searches.map(found)).toEqual([2, 2, 1, 1, 0, 0]);
});

test('a cluster that does not say who asks leaves the name unknown', async () => {
  const world = new World({ start: false });
  expect(await operate(world, whoAmI)).toBe('machineq');
  const response = { status: 404, headers: {}, body: '404 page not found' };
  world.network.inject({ when: calls('POST', /selfsubjectreviews$/), fault: { kind: 'answer', response } });
  expect(await operate(world, whoAmI)).toBe('unknown');
});
