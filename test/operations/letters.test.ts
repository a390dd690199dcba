import { describe, expect, test } from 'vitest';
import { problemId } from '../../shared/lifecycle/problem.ts';
import { openMailbox, removeLetters } from '../../shared/operations/dead-letters/list.ts';
import { readDeadLetters } from '../../shared/operations/dead-letters/queue.ts';
import { carryOutRedrive, planRedrive } from '../../shared/operations/dead-letters/redrive.ts';
import {
  discardable,
  type LetterFilter,
  prunable,
  selectLetters,
} from '../../shared/operations/dead-letters/select.ts';
import { summarise } from '../../shared/operations/dead-letters/summary.ts';
import { HOUR } from '../../shared/platform/clock.ts';
import type { Queues } from '../../shared/queue/queues.ts';
import { wakeUp } from '../../shared/reconcile/messages.ts';
import type { Runtime } from '../../shared/reconcile/runtime.ts';
import { calls, type Loose, NS, World } from '../support/world.ts';
import { workWrites } from '../support/writes.ts';
import { fleet, lose, operate } from './support.ts';

const listed = async (world: World) => (await operate(world, openMailbox)).entries.map(({ letter }) => letter);
const redriving = (typed: string[], filter?: LetterFilter & { force?: boolean }) => async (runtime: Runtime) =>
  carryOutRedrive(runtime, await planRedrive(runtime, await openMailbox(runtime), typed, filter));
const redrive = (world: World, ...typed: string[]) => operate(world, redriving(typed));
const post = (world: World, ...bodies: unknown[]) =>
  world.queues.send(
    bodies.map((body) => ({ queue: 'dead-letter', body: typeof body === 'string' ? body : JSON.stringify(body) })),
  );

async function failing(names = ['worker-0']) {
  const world = new World();
  for (const name of names) world.apply(name, { image: 'next' });
  await world.until('all have letters', () => world.queues.peek('dead-letter').length >= names.length);
  await world.runFor({ seconds: 5 });
  return world;
}

async function overQuota() {
  const world = new World();
  world.cloud.setup.setQuotas({ instances: 0 });
  world.apply('worker-0');
  await world.runFor({ minutes: 20 });
  return world;
}

describe('looking', () => {
  test('200 letters from one bad image read as one problem, and all are back at once', async () => {
    const world = await failing(fleet(200));
    world.apply('other', { flavor: 'm1.smal' });
    await world.reach('other', 'Failed');
    await world.runFor({ seconds: 5 });
    expect(summarise(await listed(world))).toMatchObject([
      { code: 'InvalidConfiguration', letters: 200, open: 200, message: expect.stringContaining('"next"') },
      { letters: 1, machines: [`${NS}/other`] },
    ]);
    expect(await world.queues.depth('dead-letter')).toEqual({ ready: 201, delayed: 0, inFlight: 0 });
  });

  test('ids, addresses and names do not split a problem, but two versions of an image do', () => {
    const id = (message: string, name?: string) => problemId('failed', { code: 'ServerError', message }, name);
    expect(id('Port w-1-0 (0b7e3c1a-9d2f-4e6b-8a15-3c4d5e6f7a8b) at 10.0.0.5 failed after 3 tries.', 'w-1')).toBe(
      id('Port w-22-0 (ffffffff-9d2f-4e6b-8a15-3c4d5e6f7a8b) at 10.0.1.77 failed after 12 tries.', 'w-22'),
    );
    expect(id('no image matches "rhcos-4.15".')).not.toBe(id('no image matches "rhcos-4.16".'));
  });

  test('thousands are all seen on a queue that answers with small samples and false empties', async () => {
    const world = new World({ start: false });
    await post(world, ...fleet(3000));
    let receives = 0;
    const queues: Queues = Object.assign(Object.create(world.queues), {
      receive: async (queue: Loose, options: Loose) =>
        ++receives % 97 === 0 ? [] : world.queues.receive(queue, { ...options, max: 1 + (receives % 7) }),
    });
    const { messages, unseen } = await operate(world, readDeadLetters, { queues });
    expect([new Set(messages.map(({ body }) => body)).size, unseen]).toEqual([3000, 0]);
    expect((await world.queues.depth('dead-letter')).ready).toBe(3000);
  });

  test('two operators at once both see everything, and what a third keeps hidden is counted', async () => {
    const world = new World({ start: false });
    await post(world, ...fleet(30));
    const both = await operate(world, (runtime) => Promise.all([readDeadLetters(runtime), readDeadLetters(runtime)]));
    expect(both.map(({ messages }) => messages.length)).toEqual([30, 30]);
    await world.queues.receive('dead-letter', { max: 4, waitSeconds: 0, visibilitySeconds: 600 });
    expect(await operate(world, readDeadLetters)).toMatchObject({ messages: { length: 26 }, unseen: 4 });
  });

  test('a Failed Machine whose letter was lost is listed under the same id, and can be redriven', async () => {
    const world = await failing();
    const [{ id, cause }] = world.letters();
    world.queues.wipe();
    expect(await listed(world)).toMatchObject([{ id, cause, copies: 0, applies: 'yes' }]);
    world.cloud.setup.addImage('next');
    expect(await redrive(world, id)).toMatchObject([{ outcome: 'reopened' }]);
    await world.reach('worker-0', 'Provisioned', 1);
  });

  test('copies read as the newest, and are removed together', async () => {
    const world = await failing();
    const [letter] = world.letters();
    await post(world, { ...letter, at: letter.at + 1000, tries: 9 }, letter);
    expect(await listed(world)).toMatchObject([{ copies: 3, tries: 9 }]);
    await operate(world, async (runtime) => removeLetters(runtime, (await openMailbox(runtime)).entries));
    expect(world.letters()).toEqual([]);
  });

  test('prune takes only what is known to be over, and no body is ever shown', async () => {
    const world = await failing(['gone', 'replaced', 'still']);
    const [letter] = world.letters();
    for (const name of ['gone', 'replaced']) world.delete(name);
    for (const name of ['gone', 'replaced']) await world.gone(name);
    world.apply('replaced', { image: 'next' });
    await world.reach('replaced', 'Failed');
    const about = (change: object) => ({
      ...letter,
      id: JSON.stringify(change),
      machine: { ...letter.machine, name: 'far', ...change },
    });
    await post(
      world,
      'password=hunter2',
      { v: 2, secret: 'hunter2' },
      about({ namespace: 'other' }),
      about({ api: 'later' }),
    );
    await post(world, wakeUp({ api: 'openshift', namespace: NS, name: 'woken' }, 'change'));
    await world.runFor({ seconds: 5 });

    const { entries, elsewhere } = await operate(world, openMailbox);
    const outline = (some: typeof entries) =>
      some
        .map(({ letter }) => `${letter.kind} ${letter.machine?.split('/')[1] ?? letter.cause.code} ${letter.applies}`)
        .sort();
    expect(outline(prunable(entries))).toEqual(['failed gone no', 'failed replaced no', 'poison woken no']);
    expect(outline(entries.filter((entry) => !prunable(entries).includes(entry)))).toEqual([
      'failed far unknown',
      'failed replaced yes',
      'failed still yes',
      'newer NewerVersion unknown',
      'poison UnreadableMessage unknown',
    ]);
    expect(elsewhere).toBe(1);
    expect(outline(discardable(entries, []))).not.toContain('newer NewerVersion unknown');
    expect(JSON.stringify(entries.map(({ letter }) => letter))).not.toContain('hunter2');

    const old = prunable(entries).find(({ letter }) => letter.machine === `${NS}/replaced`)!;
    expect(await redrive(world, old.letter.id)).toMatchObject([{ outcome: 'unneeded' }]);
    expect(world.machine('replaced').status.phase).toBe('Failed');
  });

  test('filters narrow, and a mistyped name is an error', async () => {
    const world = await overQuota();
    world.apply('typo', { flavor: 'nope' });
    await world.runFor({ seconds: 10 });
    const mailbox = await operate(world, openMailbox);
    const select = (filter: LetterFilter, ...typed: string[]) =>
      selectLetters(world.runtime(), mailbox, typed, filter).map(({ letter }) => letter.kind);
    expect(select({})).toEqual(['failed', 'stuck']);
    expect(select({ code: 'quotaexceeded' })).toEqual(['stuck']);
    expect(select({ olderThan: 60_000 })).toEqual(['stuck']);
    expect(select({ newerThan: 60_000 })).toEqual(['failed']);
    expect(select({ match: 'NOPE' })).toEqual(['failed']);
    expect(select({ kind: 'stuck' }, `${NS}/typo`)).toEqual([]);
    expect(() => select({}, 'worker-O')).toThrow('Did you mean "worker-0"?');
  });

  test("an outage's letter applies while any Machine on that cloud still meets it", async () => {
    const world = await World.running(fleet(2));
    world.cloud.faults.serviceDown('nova');
    for (const name of fleet(2)) world.delete(name);
    await world.runFor({ minutes: 10 });
    world.kill();
    const [letter] = world.letters();
    world.queues.wipe();
    await post(world, letter);
    world.patch(letter.machine.name, { metadata: { finalizers: null } });
    expect(await listed(world)).toMatchObject([{ applies: 'yes', alsoHeld: { length: 1 } }]);
  });
});

describe('redrive', () => {
  test('a server that broke before it was ever used is cleared away, and the present spec is tried', async () => {
    const world = new World();
    world.apply('worker-0');
    await world.heldBy('worker-0', 'ServerBuilding');
    world.kill();
    await world.runFor({ seconds: 10 });
    const broken = world.server('worker-0').id;
    world.cloud.admin.setServerStatus(broken, 'ERROR');
    world.start();
    await world.reach('worker-0', 'Failed');
    world.cloud.setup.addFlavor('roomy');
    world.edit('worker-0', { flavor: 'roomy' });
    await world.runFor({ seconds: 5 });
    expect(await redrive(world, 'worker-0')).toMatchObject([
      { outcome: 'reopened', why: expect.stringContaining('new flavor') },
    ]);
    await world.reach('worker-0', 'Provisioned', 2);
    expect(world.server('worker-0').id).not.toBe(broken);
    expect(world.machine('worker-0').metadata.labels['machine.openshift.io/instance-type']).toBe('roomy');
    expect(world.counts()).toMatchObject({ servers: 1, ports: 1 });
    expect(world.letters()).toEqual([]);
  });

  test('a spec that is still wrong is refused, with no write, until it is mended', async () => {
    const world = await failing();
    const writes = workWrites(world.cluster);
    expect(await redrive(world)).toMatchObject([
      { outcome: 'refused', forcible: true, why: expect.stringMatching(/fail again.*"next".*--force/) },
    ]);
    expect([workWrites(world.cluster), world.letters().length]).toEqual([writes, 1]);
    world.cloud.setup.addImage('next');
    expect(await redrive(world)).toMatchObject([{ outcome: 'reopened' }]);
  });

  test('a cloud that cannot be asked about the spec is no reason to refuse', async () => {
    const world = await failing();
    world.cloud.faults.serviceDown('glance');
    expect(await redrive(world)).toMatchObject([
      { outcome: 'reopened', why: expect.stringContaining('could not be checked') },
    ]);
  });

  test('a Machine that fails again at once keeps its new letter', async () => {
    const world = await failing();
    const [before] = world.letters();
    await operate(world, redriving(['worker-0'], { force: true }));
    await world.runFor({ seconds: 10 });
    expect(world.letters()).toMatchObject([{ id: before.id }]);
    expect(world.letters()[0].at).toBeGreaterThan(before.at);
  });

  test('a lost server and an old Machine are refused, and keep their letters', async () => {
    const world = await World.running(['lost']);
    lose(world, ['lost']);
    world.apply('old', { image: 'next' });
    await world.clock.advance(2 * HOUR);
    expect(await redrive(world)).toMatchObject([
      { outcome: 'refused', why: expect.stringMatching(/was lost.*Replace/) },
      { outcome: 'refused', why: expect.stringMatching(/too old.*Replace/) },
    ]);
    expect(world.letters()).toHaveLength(2);
  });

  test('a stuck Machine goes on at once', async () => {
    const world = await overQuota();
    await world.until('a long wait begins', () => world.record('worker-0').notBefore > world.clock.now() + 120_000);
    world.cloud.setup.setQuotas({ instances: 10 });
    expect(await redrive(world, 'worker-0')).toMatchObject([{ outcome: 'hurried' }]);
    await world.reach('worker-0', 'Provisioned', 1);
    expect(world.letters()).toEqual([]);
  });

  test('one that is hurried in vain says so again', async () => {
    const world = await overQuota();
    await redrive(world, 'worker-0');
    await world.runFor({ minutes: 1 });
    expect(world.letters()).toMatchObject([{ kind: 'stuck', cause: { code: 'QuotaExceeded' } }]);
  });

  test('a write by someone else in between is no obstacle', async () => {
    const world = await failing();
    world.cloud.setup.addImage('next');
    const response = { status: 409, headers: {}, body: '{}' };
    world.network.inject({
      when: calls('PATCH', /machines\/worker-0$/),
      times: 2,
      fault: { kind: 'answer', response },
    });
    expect(await redrive(world, 'worker-0')).toMatchObject([{ outcome: 'reopened' }]);
    await world.reach('worker-0', 'Provisioned', 1);
  });

  test('a crash after any call loses no letter, and a second run finishes the work', async () => {
    const names = fleet(2);
    let crashes = 0;
    for (let finished = false; !finished; crashes++) {
      const world = await failing(names);
      world.cloud.setup.addImage('next');
      // Each call asks twice whether its process lives: before it leaves, and before it returns.
      let asked = 0;
      const life = {
        get dead() {
          return ++asked > 2 * crashes + 1;
        },
      };
      void redriving([])(world.runtime({ namespace: NS }, life)).then(() => (finished = true));
      await world.runFor({ minutes: 1 });
      for (const name of names.filter((one) => world.record(one).failure)) {
        expect(world.letters().map(({ machine }) => machine.name)).toContain(name);
      }
      await redrive(world);
      for (const name of names) await world.reach(name, 'Provisioned', 2);
      expect(world.cloud.history()).toHaveLength(2);
      world.kill();
    }
    expect(crashes).toBeGreaterThan(15);
  });
});
