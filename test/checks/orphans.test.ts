import { describe, expect, test } from 'vitest';
import { orphansView } from '../../cli/views/orphans.ts';
import { RECORD_ANNOTATION } from '../../shared/lifecycle/record.ts';
import { API_CHOICES } from '../../shared/machines/apis.ts';
import { findOrphans, type Sweep } from '../../shared/operations/orphans/find.ts';
import { proposeDeletion } from '../../shared/operations/orphans/propose.ts';
import { orphanReport } from '../../shared/operations/orphans/report.ts';
import { HOUR, MINUTE } from '../../shared/platform/clock.ts';
import { updateControls } from '../../shared/reconcile/safety/controls.ts';
import { sampleMachine, sampleSecrets } from '../../shared/simulator/samples.ts';
import { boots, type Loose, NOTHING, NS, World } from '../support/world.ts';
import { finish, machineSet, PIPE, writesSince } from './support.ts';

const FULL = { trunk: true, rootVolume: { diskSize: 20 } };
const LABEL = 'machine.openshift.io/cluster-api-cluster';

const find = (world: World, options = {}, runtime = {}) =>
  finish(world, findOrphans(world.runtime({ namespace: NS, ...runtime }), options));
const remove = async (world: World, sweep: Sweep) => {
  const { report, carryOut } = proposeDeletion(world.runtime({ namespace: NS }), sweep);
  return carryOut ? finish(world, carryOut({ user: 'alice', via: 'command' })) : report;
};
const sweepUp = async (world: World, options = {}) => remove(world, await find(world, options));
const states = ({ orphans }: { orphans: Loose[] }) => orphans.map(({ kind, state }) => `${kind} ${state}`);

/** As when someone removes the finalizer by hand. */
function abandon(world: World, name: string, namespace = NS) {
  world.cluster.patch('machines', namespace, name, { metadata: { finalizers: null } });
  world.cluster.delete('machines', namespace, name);
}

/** No controller runs, and what `name` left is two hours old. */
async function withOrphan(spec: object = FULL, name = 'gone', prepare?: (world: World) => void) {
  const world = new World();
  prepare?.(world);
  world.cluster.create(machineSet(0));
  world.apply(name, spec);
  await world.reach(name, 'Provisioned');
  world.kill();
  const machine = world.machine(name);
  abandon(world, name);
  await world.runFor({ minutes: 120 });
  return { world, providerID: machine.spec.providerID, machine };
}

test("all five kinds are reported without a change, then deleted in the cloud's order", async () => {
  const allow = (world: World) => void (world.cloud.settings.membersMayChooseFloatingIp = true);
  const probe = new World({ start: false });
  const { address } = probe.cloud.admin.addFloatingIp();
  const { world } = await withOrphan({ ...FULL, floatingIP: address }, 'gone', allow);
  const before = world.network.calls.length;
  const sweep = await find(world);
  expect(writesSince(world, before)).toEqual([]);
  expect(orphansView(PIPE, orphanReport(sweep)).join('\n')).toContain('"machineq release --uninstall"');

  expect(states(await remove(world, sweep))).toEqual(
    ['server', 'floating-ip', 'trunk', 'port', 'volume'].map((kind) => `${kind} deleted`),
  );
  expect(world.counts()).toEqual(NOTHING);
  const order = writesSince(world, before).map((line) => line.split('/').at(-2));
  expect(order.slice(0, 4)).toEqual(['servers', 'floatingips', 'trunks', 'ports']);
  const action = { code: 'delete-orphans', user: 'alice', namespace: NS };
  expect(world.history.entries().filter(({ kind }) => kind === 'action')).toMatchObject([
    { ...action, message: expect.stringMatching(/^Deleted 5 of 5 orphans: .*volume gone/) },
    { ...action, serverId: world.cloud.history()[0]!.id },
  ]);
});

test('F11: clusters that share a project, with equal or overlapping names, keep what is theirs', async () => {
  const world = new World();
  // The third has the very same cluster mark as ours.
  const others = [
    ['other', 'demo'],
    [NS, 'demo2'],
    ['openshift-machine', 'api-demo'],
  ] as const;
  for (const [at, [namespace, label]] of others.entries()) {
    if (namespace !== NS)
      sampleSecrets(world.cloud.cloudsYaml(), namespace).forEach((one) => world.cluster.create(one));
    const machine: Loose = sampleMachine(at === 0 ? 'worker-1' : `theirs-${at}`, {}, namespace);
    world.cluster.create({ ...machine, metadata: { ...machine.metadata, labels: { [LABEL]: label } } });
  }
  for (const name of ['worker-1', 'worker-10', 'worker']) world.apply(name);
  await world.runFor({ minutes: 2 });
  world.kill();
  world.cloud.admin.addServer({ name: 'worker-1', tags: ['cluster-api-provider-openstack', `${NS}-demo`] });
  const ours = world.record('worker-1').attempt;
  abandon(world, 'worker-1');
  abandon(world, 'theirs-1');
  await world.runFor({ minutes: 120 });

  const { orphans } = await sweepUp(world);
  expect(orphans.map(({ id, state }) => [id, state])).toEqual([
    [ours.serverId, 'deleted'],
    [ours.ports[0].id, 'deleted'],
  ]);
  expect(world.counts()).toMatchObject({ servers: 6, ports: 5 });
});

test('F12: a server that is visible before its id is saved is no orphan', async () => {
  const world = new World();
  world.network.inject({ when: boots, times: 1, fault: { kind: 'lose-answer' } });
  world.apply('slow');
  await world.until('a server exists', () => world.counts().servers === 1);
  world.kill();
  await world.runFor({ minutes: 120 });
  expect(world.record('slow').attempt.serverId).toBeUndefined();
  expect((await sweepUp(world)).orphans).toEqual([]);
  world.start();
  await world.reach('slow', 'Provisioned');
  expect(world.counts().servers).toBe(1);
});

describe('a Machine that comes back between the question and the answer keeps everything', () => {
  const fresh = (name: string, annotations = {}, more = {}): Loose => {
    const machine: Loose = sampleMachine(name);
    return { ...machine, metadata: { ...machine.metadata, annotations, ...more } };
  };
  test.each<[string, (old: Loose) => object]>([
    ['restored', (old) => fresh('gone', old.metadata.annotations)],
    ['without its record', () => fresh('gone')],
    ['without its record or label', () => fresh('gone', {}, { labels: {} })],
    ['paused and released', () => fresh('gone', { 'machineq.io/paused': '', 'machineq.io/released': '' })],
    ['with a newer record', () => fresh('gone', { [RECORD_ANNOTATION]: '{"v":2}' })],
    ['renamed, with its provider id', (old) => ({ ...fresh('renamed'), spec: old.spec })],
  ])('%s', async (_, again) => {
    const { world, machine } = await withOrphan();
    const [sweep, before] = [await find(world), world.counts()];
    expect(sweep.orphans).toHaveLength(4);
    world.cluster.create(again(machine));
    const { orphans } = await remove(world, sweep);
    expect(orphans.map(({ why }) => why)).toEqual(Array(4).fill('A Machine has claimed it since.'));
    expect(world.counts()).toEqual(before);
    expect((await find(world, {}, { policy: { selector: 'a=b' } })).orphans).toEqual([]);
  });
});

test("the grace period runs on the cloud's clock", async () => {
  const { world } = await withOrphan(FULL, 'gone', ({ cloud }) => void (cloud.settings.clockSkewMs = -5 * HOUR));
  expect((await sweepUp(world, { graceMs: 130 * MINUTE })).orphans.map(({ why }) => why)).toEqual(
    Array(4).fill('Within the grace period of 2h.'),
  );
  await sweepUp(world, { graceMs: 110 * MINUTE });
  expect(world.counts()).toEqual(NOTHING);
});

test('a Ready Node, or a freeze set after the question, keeps a server and all that it uses', async () => {
  const { world, providerID } = await withOrphan();
  const before = world.counts();
  const status = { conditions: [{ type: 'Ready', status: 'True' }] };
  world.cluster.create({ apiVersion: 'v1', kind: 'Node', metadata: { name: 'n' }, spec: { providerID }, status });
  expect((await sweepUp(world)).orphans.map(({ why }) => why)).toEqual(Array(4).fill('Node n is Ready.'));

  world.setNodeReady('n', 'Unknown');
  const sweep = await find(world);
  const freezes = [{ cloud: 'openstack', since: 0 }];
  await finish(
    world,
    updateControls(world.runtime(), NS, (controls) => ({ ...controls, freezes })),
  );
  expect((await remove(world, sweep)).orphans.map(({ why }) => why)).toEqual(
    Array(4).fill(expect.stringMatching(/frozen/)),
  );
  expect(world.counts()).toEqual(before);
});

test("what a stranger's server uses is left alone", async () => {
  const { world } = await withOrphan({ trunk: true });
  world.cloud.admin.deleteServer(world.server('gone').id);
  world.cloud.admin.addServer({ name: 'stranger', portIds: [world.cloud.inventory().ports[0]!.id] });
  expect(states(await sweepUp(world))).toEqual(['trunk kept', 'port kept']);
  expect(world.counts()).toMatchObject({ servers: 1, ports: 1, trunks: 1 });
});

test('a locked server keeps its port, and a soft-deleted one is finished off', async () => {
  const { world } = await withOrphan({});
  const { id } = world.server('gone');
  world.cloud.admin.lockServer(id);
  expect((await sweepUp(world)).orphans.map(({ why }) => why)).toEqual([
    expect.stringContaining('is locked'),
    `Server ${id} has to go first.`,
  ]);
  world.cloud.admin.unlockServer(id);
  world.cloud.settings.softDelete = true;
  expect(states(await sweepUp(world))).toEqual(['server deleted', 'port deleted']);
  expect(world.counts()).toEqual(NOTHING);
});

test('nothing is deleted while a cell or the cluster is down', async () => {
  const { world } = await withOrphan();
  const before = world.counts();
  world.cloud.faults.cellDown();
  expect(await sweepUp(world)).toMatchObject({ orphans: [], troubles: [{ code: 'CellDown' }] });
  world.cloud.faults.cellUp();
  const sweep = await find(world);
  world.cluster.down = true;
  expect((await remove(world, sweep)).orphans[0]).toMatchObject({ state: 'kept', why: expect.stringContaining('503') });
  expect(world.counts()).toEqual(before);
});

test('with nothing left to tell, flags name the cluster and the credentials', async () => {
  const { world } = await withOrphan();
  world.cluster.delete('machinesets', NS, 'workers');
  await finish(
    world,
    updateControls(world.runtime(), NS, (controls) => ({ ...controls, released: true })),
  );
  await expect(find(world)).rejects.toThrow('Give --cluster and --credentials');
  const credentials = [{ secret: 'openstack-cloud-credentials', cloudName: 'openstack' }];
  expect((await find(world, { clusters: ['dem'], credentials })).orphans).toEqual([]);
  const { cautions } = await sweepUp(world, { clusters: ['demo'], credentials });
  expect(cautions[1]).toContain(`${NS} was released`);
  expect(world.counts()).toEqual(NOTHING);
});

test('a Machine of a kind that is not being served keeps its resources too', async () => {
  const world = await World.running();
  world.kill();
  await world.runFor({ minutes: 120 });
  const hints = {
    clusters: ['demo'],
    credentials: [{ secret: 'openstack-cloud-credentials', cloudName: 'openstack' }],
  };
  const other = { apis: API_CHOICES.machineq };
  expect((await find(world, hints, other)).orphans).toEqual([]);
  world.cluster.deny({ group: 'machine.openshift.io' });
  world.setNodeReady('worker-1', 'Unknown');
  expect(orphanReport(await find(world, hints, other)).cautions[1]).toContain('You may not list Machines');
});
