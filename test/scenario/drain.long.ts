import { expect, test } from 'vitest';
import { MINUTE } from '../../shared/platform/clock.ts';
import { type Loose, NOTHING, World } from '../support/world.ts';

function addPod(world: World, name: string, metadata = {}, { node = 'worker-1', phase = 'Running' } = {}) {
  const status = { phase, conditions: [{ type: 'Ready', status: 'True' }] };
  world.cluster.create({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name, namespace: 'shop', ...metadata },
    spec: { nodeName: node },
    status,
  });
}

function addBudget(world: World) {
  const status = { disruptionsAllowed: 0, currentHealthy: 1, desiredHealthy: 1 };
  const spec = { selector: { matchLabels: { app: 'db' } } };
  world.cluster.create({
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: { name: 'keep-db', namespace: 'shop' },
    spec,
    status,
  });
}

const terminating = (world: World) =>
  world.cluster.list<Loose>('pods').flatMap(({ metadata }) => (metadata.deletionTimestamp ? [metadata.name] : []));
const ownedBy = (name: string) => ({
  ownerReferences: [{ apiVersion: 'apps/v1', kind: 'DaemonSet', name, uid: 'x', controller: true }],
});
const hook = [{ name: 'backup', owner: 'ops' }];

test('a drain cordons, evicts what should go, and waits for it before the server is deleted', async () => {
  const world = await World.running();
  world.cluster.create({ apiVersion: 'apps/v1', kind: 'DaemonSet', metadata: { name: 'agent', namespace: 'shop' } });
  addPod(world, 'web');
  addPod(world, 'orphaned-daemon', ownedBy('deleted'));
  addPod(world, 'finished-daemon', ownedBy('agent'), { phase: 'Succeeded' });
  addPod(world, 'daemon', ownedBy('agent'));
  addPod(world, 'mirror', { annotations: { 'kubernetes.io/config.mirror': 'x' } });
  addPod(world, 'elsewhere', {}, { node: 'worker-2' });

  world.delete('worker-1');
  await world.runFor({ minutes: 2 });
  expect(world.node('worker-1').spec.unschedulable).toBe(true);
  expect(terminating(world)).toEqual(['orphaned-daemon', 'web']);
  expect(world.cluster.get('pods', 'shop', 'finished-daemon')).toBeUndefined();
  expect(world.server('worker-1').taskState).toBeNull();
  expect(world.condition('worker-1', 'Drained')).toMatchObject({
    status: 'False',
    message: expect.stringContaining('shop/web'),
  });

  for (const name of terminating(world)) world.cluster.delete('pods', 'shop', name);
  await world.gone('worker-1', 1);
  expect(world.counts()).toEqual(NOTHING);
  expect(world.events('worker-1').map(({ reason }) => reason)).toEqual(
    expect.arrayContaining(['DrainProceeds', 'DrainSucceeded']),
  );
});

test('a disruption budget holds for good, and the Machine names the pod and the budget', async () => {
  const world = await World.running();
  addPod(world, 'db-0', { labels: { app: 'db' } });
  addBudget(world);
  world.delete('worker-1');
  await world.runFor({ minutes: 120 });
  expect(world.condition('worker-1', 'Reconciled').message).toMatch(/shop\/db-0.*keep-db/);
  expect(world.letters()).toMatchObject([{ kind: 'stuck', cause: { code: 'DrainBlocked' } }]);
  expect(world.counts()).toMatchObject({ servers: 1 });

  world.cluster.patch('poddisruptionbudgets', 'shop', 'keep-db', { status: { disruptionsAllowed: 1 } }, 'status');
  await world.until('the pod is evicted', () => terminating(world).length, 1);
});

test('the opt-in deadline ends a blocked drain', async () => {
  const world = await World.running(['worker-1'], {}, { policy: { drainDeadlineMs: 5 * MINUTE } });
  addPod(world, 'db-0', { labels: { app: 'db' } });
  addBudget(world);
  world.delete('worker-1');
  await world.runFor({ minutes: 4 });
  expect(world.counts()).toMatchObject({ servers: 1 });
  await world.gone('worker-1', 2);
});

test('the pods of an unreachable Node are not waited for', async () => {
  const world = await World.running();
  addPod(world, 'web');
  world.setNodeReady('worker-1', 'Unknown');
  world.delete('worker-1');
  await world.runFor({ seconds: 20 });
  expect(world.machine('worker-1')).toBeUndefined();
  expect(terminating(world)).toEqual(['web']);
});

test('hooks hold the drain, and then the server', async () => {
  const world = await World.running();
  world.patch('worker-1', { spec: { lifecycleHooks: { preDrain: hook, preTerminate: hook } } });
  world.delete('worker-1');
  await world.runFor({ minutes: 6 });
  expect(world.condition('worker-1', 'Drainable')).toMatchObject({ status: 'False', reason: 'HookPresent' });
  expect(world.node('worker-1').spec.unschedulable).toBeUndefined();

  world.patch('worker-1', { spec: { lifecycleHooks: { preDrain: null } } });
  await world.runFor({ seconds: 5 });
  expect(world.condition('worker-1', 'Drained').status).toBe('True');
  expect(world.condition('worker-1', 'Reconciled').message).toContain('preTerminate hooks: backup (ops)');
  expect(world.server('worker-1').taskState).toBeNull();

  world.patch('worker-1', { spec: { lifecycleHooks: null } });
  await world.runFor({ seconds: 10 });
  expect(world.machine('worker-1')).toBeUndefined();
});

test('the annotation skips the drain, and its hooks with it', async () => {
  const world = await World.running();
  addPod(world, 'web');
  world.patch('worker-1', {
    metadata: { annotations: { 'machine.openshift.io/exclude-node-draining': '' } },
    spec: { lifecycleHooks: { preDrain: hook } },
  });
  world.delete('worker-1');
  await world.gone('worker-1', 1);
  expect(terminating(world)).toEqual([]);
});

test.each([false, true])('control-plane Nodes go one at a time (cordoned beforehand: %s)', async (unschedulable) => {
  const names = ['master-0', 'master-1', 'master-2'];
  const world = await World.running(names);
  for (const name of names) {
    const metadata = { labels: { 'node-role.kubernetes.io/master': '' } };
    world.cluster.patch('nodes', undefined, name, { metadata, spec: { unschedulable } });
    addPod(world, `etcd-guard-${name}`, {}, { node: name });
    world.delete(name);
  }
  for (let left = 3; left > 0; left--) {
    await world.runFor({ minutes: 20 });
    expect(world.counts()).toMatchObject({ servers: left });
    expect(terminating(world)).toHaveLength(1);
    world.cluster.delete('pods', 'shop', terminating(world)[0]);
  }
  await world.runFor({ minutes: 1 });
  expect(world.counts()).toEqual(NOTHING);
});

test('a control-plane Node waits while someone has another one cordoned', async () => {
  const world = await World.running(['master-0', 'master-1']);
  const metadata = { labels: { 'node-role.kubernetes.io/control-plane': '' } };
  world.cluster.patch('nodes', undefined, 'master-0', { metadata });
  world.cluster.patch('nodes', undefined, 'master-1', { metadata, spec: { unschedulable: true } });
  world.delete('master-0');
  expect((await world.heldBy('master-0', 'ControlPlaneBusy')).message).toContain('master-1');
  world.cluster.patch('nodes', undefined, 'master-1', { spec: { unschedulable: false } });
  await world.gone('master-0', 1);
});

test('a Node that is linked to another Machine is neither drained nor deleted', async () => {
  const world = await World.running();
  world.cluster.patch('nodes', undefined, 'worker-1', {
    metadata: { annotations: { 'machine.openshift.io/machine': 'other/one' } },
  });
  const node = world.node('worker-1');
  world.delete('worker-1');
  await world.gone('worker-1', 1);
  expect(world.node('worker-1')).toEqual(node);
});
