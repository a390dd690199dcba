import { describe, expect, test } from 'vitest';
import { LazyQueues } from '../../cli/open-queues.ts';
import { statusLines } from '../../cli/views/status.ts';
import { RELEASED_ANNOTATION } from '../../shared/lifecycle/machine.ts';
import { openMailbox } from '../../shared/operations/dead-letters/list.ts';
import { fleetStatus, needsAttention } from '../../shared/operations/fleet-status.ts';
import { proposeFreeze, proposeUnfreeze } from '../../shared/operations/freeze.ts';
import { proposeRelease, proposeTakeBack } from '../../shared/operations/release.ts';
import { UserError } from '../../shared/platform/user-error.ts';
import { boots, type Loose, NOTHING, NS, World } from '../support/world.ts';
import { ALICE, carryOut, fleet, lose, operate } from './support.ts';

const noQueue = { queues: new LazyQueues(() => Promise.reject(new UserError('No queue here.'))) };
const freeze = (world: World, what = {}) => carryOut(world, (runtime) => proposeFreeze(runtime, what), noQueue);
const release = (world: World, typed: string[] = [], options = {}) =>
  carryOut(world, (runtime) => proposeRelease(runtime, typed, options), noQueue);
const takeBack = (world: World, typed: string[] = []) =>
  carryOut(world, (runtime) => proposeTakeBack(runtime, typed), noQueue);
const isMarked = (world: World, name: string) => RELEASED_ANNOTATION in world.machine(name).metadata.annotations;
const standingBy = async (world: World) => (await operate(world, fleetStatus)).namespaces[0]!.standingBy;

describe('freeze', () => {
  test('nothing is created, deleted or failed, health is still reported, and unfreeze lets all go on at once', async () => {
    const world = await World.running(['doomed', 'lost', 'sick']);
    expect(await freeze(world, { reason: 'upgrade' })).toMatchObject({ freezes: [{ machines: 3 }], warnings: [] });
    world.apply('new');
    world.delete('doomed');
    lose(world, ['lost']);
    world.cloud.admin.setServerStatus(world.server('sick').id, 'SHUTOFF');
    const before = world.counts();
    await world.runFor({ minutes: 20 });

    expect(world.counts()).toEqual(before);
    expect(world.machine('lost').status.phase).toBe('Running');
    expect(world.condition('sick', 'InstanceHealthy').status).toBe('False');
    const status = await operate(world, fleetStatus, noQueue);
    expect(status).toMatchObject({ namespaces: [{ freezes: [{ reason: 'upgrade' }] }], queueError: 'No queue here.' });
    expect(status.unsettled.map(({ code }) => code)).toEqual(['Frozen', 'Frozen', 'Frozen', 'ServerNotActive']);

    await world.until('all have long to wait', () =>
      ['new', 'lost'].every((name) => world.record(name).notBefore > world.clock.now() + 20_000),
    );
    expect((await carryOut(world, proposeUnfreeze)).resumed).toHaveLength(3);
    await world.runFor({ seconds: 5 });
    expect(world.machine('lost').status.phase).toBe('Failed');
    await world.reach('new', 'Provisioned', 1);
    await world.gone('doomed', 1);
  });

  test('a cloud is frozen by either of its names, and a name that nothing uses is pointed out', async () => {
    const world = await World.running();
    expect((await freeze(world, { cloud: 'opnstack' })).warnings).toEqual([
      expect.stringContaining('In use: openstack-cloud-credentials/openstack'),
    ]);
    world.apply('first');
    await world.reach('first', 'Provisioned', 1);

    await freeze(world, { cloud: 'openstack-cloud-credentials/openstack' });
    world.apply('second');
    await world.heldBy('second', 'Frozen');
    const report = await carryOut(world, (runtime) => proposeUnfreeze(runtime, { cloud: 'openstack' }), noQueue);
    expect(report.warnings).toEqual([expect.stringContaining('"opnstack"'), expect.stringContaining('out of reach')]);
    await world.reach('second', 'Provisioned', 2);
  });

  test('freezing twice keeps the first time, and unfreeze lifts only what it showed', async () => {
    const world = await World.running();
    const [first] = (await freeze(world)).freezes;
    await world.runFor({ minutes: 1 });
    expect((await freeze(world)).freezes).toEqual([{ ...first, already: true }]);
    const proposal = await operate(world, proposeUnfreeze);
    await freeze(world, { cloud: 'openstack' });
    await operate(world, () => proposal.carryOut!(ALICE));
    expect((await operate(world, fleetStatus)).namespaces[0]!.freezes).toMatchObject([{ cloud: 'openstack' }]);
  });

  test('unfreeze releases the brake, whose letter then no longer applies', async () => {
    const world = await World.running(fleet(8));
    lose(world, fleet(8));
    await world.runFor({ minutes: 3 });
    const brakeLetter = async () =>
      (await operate(world, openMailbox)).entries.find(({ letter }) => letter.kind === 'stuck')!.letter;
    expect(await brakeLetter()).toMatchObject({ applies: 'yes', alsoHeld: { length: 5 } });
    expect((await operate(world, fleetStatus)).namespaces[0]!.brakes).toHaveLength(1);

    expect((await carryOut(world, proposeUnfreeze)).brakes).toMatchObject([{ machines: { length: 5 } }]);
    await world.runFor({ seconds: 5 });
    expect(await operate(world, fleetStatus)).toMatchObject({ phases: { Failed: 8 }, namespaces: [{ brakes: [] }] });
    expect(await brakeLetter()).toMatchObject({ applies: 'no' });
  });
});

describe('status', () => {
  test('many Machines with one problem do not crowd out another', async () => {
    const world = new World();
    for (const name of fleet(6)) world.apply(name, { image: 'next' });
    world.apply('zulu', { flavor: 'nope' });
    await world.runFor({ seconds: 20 });
    const page = { width: 80, colour: false, options: {}, namespace: NS, now: world.clock.now() };
    expect(statusLines(page, await operate(world, fleetStatus), 3).join('\n')).toMatch(
      /worker-1 [^]*zulu [^]*"nope"[^]*and 4 more/,
    );
  });

  test('a fleet at rest needs no attention, a wait has its end, and a stopped controller shows', async () => {
    const world = await World.running();
    world.apply('joining');
    await world.reach('joining', 'Provisioned');
    const calm = await operate(world, fleetStatus);
    expect(calm).toMatchObject({ phases: { Running: 1, Provisioned: 1 }, unsettled: [{ code: 'Joining' }] });
    expect(needsAttention(calm)).toBe(false);

    world.cloud.setup.setQuotas({ instances: 2 });
    world.apply('waiting');
    await world.runFor({ minutes: 2 });
    world.kill();
    const [waiting] = (await operate(world, fleetStatus)).unsettled;
    expect(waiting).toMatchObject({ code: 'QuotaExceeded', worrying: true, overdue: false });
    expect(Date.parse(waiting!.until!)).toBe(Math.floor(world.record('waiting').notBefore / 1000) * 1000);

    world.apply('unseen');
    await world.runFor({ minutes: 8 });
    expect((await operate(world, fleetStatus)).unsettled.filter(({ overdue }) => overdue)).toMatchObject([
      { phase: 'New' },
      { phase: 'Provisioning' },
    ]);
  });
});

describe('release', () => {
  const unanswered = (world: World) =>
    world.network.inject({
      when: boots,
      times: 1,
      fault: { kind: 'answer', response: { status: 504, headers: {}, body: '' } },
    });

  test('it is refused while a boot is unsettled, and changes nothing', async () => {
    const world = await World.running();
    unanswered(world);
    world.apply('open');
    await world.heldBy('open', 'BootUnconfirmed');
    for (const typed of [[], ['worker-1', 'open']]) {
      expect(await release(world, typed)).toMatchObject({ machines: [], refused: [{ machine: `${NS}/open` }] });
    }
    expect(isMarked(world, 'worker-1')).toBe(false);
    await world.reach('open', 'Provisioned');
  });

  test.each([[[]], [['worker-1', 'open']]])(
    'a boot that begins while the operator is being asked undoes it (%j)',
    async (typed) => {
      const world = await World.running();
      world.kill();
      world.apply('open');
      const proposal = await operate(world, (runtime) => proposeRelease(runtime, typed, { uninstall: true }));
      unanswered(world);
      world.start();
      await world.heldBy('open', 'BootUnconfirmed');
      expect((await operate(world, () => proposal.carryOut!(ALICE))).refused).toHaveLength(1);
      expect(isMarked(world, 'worker-1')).toBe(false);
      expect(world.machine('worker-1').metadata.finalizers).toHaveLength(1);
      expect(await standingBy(world)).toEqual([]);
      await world.reach('open', 'Provisioned');
    },
  );

  test('a server that is still building is handed over, and adopted again afterwards', async () => {
    const world = await World.running();
    world.apply('building');
    await world.heldBy('building', 'ServerBuilding');
    expect((await release(world, ['building'])).refused).toEqual([]);
    await world.runFor({ minutes: 5 });
    expect(world.machine('building').status.phase).toBe('Provisioning');
    expect(isMarked(world, 'worker-1')).toBe(false);
    await takeBack(world, ['building']);
    await world.reach('building', 'Provisioned', 1);
    expect(world.cloud.history()).toHaveLength(2);
  });

  test('a whole namespace gives back the Lease and the Secret, keeps every server, and can be taken back', async () => {
    const world = await World.running(fleet(2), {}, { policy: { takeOver: true, protectSecrets: true } });
    const holder = () =>
      world.cluster.get<Loose>('leases', NS, 'cluster-api-provider-openstack-leader').spec.holderIdentity;
    const guards = () =>
      world.cluster.get<Loose>('secrets', NS, 'openstack-cloud-credentials').metadata.finalizers ?? [];
    expect([holder(), guards().length]).toEqual(['machineq', 1]);
    const before = world.cloud.inventory();

    await release(world);
    world.delete('worker-0');
    world.apply('new');
    await world.runFor({ minutes: 15 });
    expect(world.cloud.inventory()).toEqual(before);
    expect([holder() || '', guards()]).toEqual(['', []]);
    expect(world.machine('worker-1').metadata.finalizers).toEqual(['machine.machine.openshift.io']);
    expect(world.machine('worker-1').status.conditions.map(({ type }: Loose) => type)).toEqual([
      'Drainable',
      'InstanceExists',
      'Terminable',
    ]);
    expect(await standingBy(world)).toMatchObject([{ code: 'Released' }]);

    await takeBack(world);
    await world.gone('worker-0', 5);
    await world.reach('new', 'Provisioned', 5);
    expect(holder()).toBe('machineq');
    expect(world.condition('worker-1', 'Reconciled').status).toBe('True');
    expect(world.cloud.history()).toHaveLength(3);
  });

  test('--uninstall lets a stuck deletion go and names what leaks, and undoing it restores the finalizer', async () => {
    const world = await World.running(['locked', 'kept']);
    const { id } = world.server('locked');
    world.cloud.admin.lockServer(id);
    world.delete('locked');
    await world.heldBy('locked', 'ServerLocked');
    const { machines } = await release(world, [], { uninstall: true });
    expect(machines.map(({ leaks }) => leaks)).toEqual([undefined, [`server ${id}`, 'port locked-0']]);
    await world.runFor({ minutes: 2 });
    expect(world.machine('locked')).toBeUndefined();
    expect(world.machine('kept').metadata.finalizers ?? []).toEqual([]);
    expect(world.counts()).toEqual({ ...NOTHING, servers: 2, ports: 2 });
    const gone = world.history.entries().filter(({ code }) => code === 'Gone');
    expect(gone.map(({ machine }) => machine?.name)).not.toContain('kept');

    await takeBack(world);
    await world.until('the finalizer is back', () => world.machine('kept').metadata.finalizers?.length, 1);
  });
});
