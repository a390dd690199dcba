import { describe, expect, test } from 'vitest';
import { RECORD_ANNOTATION } from '../../shared/lifecycle/record.ts';
import { MINUTE } from '../../shared/platform/clock.ts';
import type { Webhook } from '../../shared/simulator/cluster/cluster.ts';
import { calls, type Loose, NOTHING, NS, World } from '../support/world.ts';

function addPod(world: World, name: string, { namespace = 'shop', nodeName = 'worker-1', phase = 'Running' } = {}) {
  const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name, namespace }, spec: { nodeName }, status: { phase } };
  world.cluster.create(pod);
}

const evicted = (world: World) =>
  world.cluster.list('pods').flatMap(({ metadata }) => (metadata.deletionTimestamp ? [metadata.name] : []));

describe('the pods that a drain waits for', () => {
  test.each(['a new name', 'the same name'])('a successor with %s is left alone', async (naming) => {
    const world = await World.running();
    addPod(world, 'web');
    let successors = 0;
    world.cluster.onChange(({ type, plural, object: { metadata } }) => {
      if (plural !== 'pods' || type !== 'MODIFIED') return;
      world.cluster.delete('pods', 'shop', metadata.name);
      successors++;
      addPod(world, naming === 'a new name' ? `web-${successors}` : 'web');
    });
    world.delete('worker-1');
    await world.gone('worker-1', 1);
    expect(successors).toBe(1);
  });

  test('they are remembered across a restart, and counted anew if someone uncordons the Node', async () => {
    const world = await World.running();
    addPod(world, 'first');
    world.delete('worker-1');
    await world.heldBy('worker-1', 'Draining');
    addPod(world, 'later');
    world.restart();
    await world.runFor({ minutes: 2 });
    expect(evicted(world)).toEqual(['first']);
    world.cluster.patch('nodes', undefined, 'worker-1', { spec: { unschedulable: false } });
    await world.runFor({ minutes: 1 });
    expect(evicted(world)).toEqual(['first', 'later']);
  });

  test('a Machine that is restored from a backup taken in mid-drain counts them anew', async () => {
    const world = await World.running();
    addPod(world, 'first');
    world.delete('worker-1');
    await world.heldBy('worker-1', 'Draining');
    const backup = world.machine('worker-1');
    world.patch('worker-1', { metadata: { finalizers: null } });
    world.cluster.delete('pods', 'shop', 'first');
    addPod(world, 'restored');
    world.cluster.create(backup);
    await world.reach('worker-1', 'Running');
    world.delete('worker-1');
    await world.runFor({ seconds: 10 });
    expect(evicted(world)).toEqual(['restored']);
  });

  test('a Node full of finished pods does not swell the record', async () => {
    const world = await World.running();
    for (let i = 0; i < 800; i++) addPod(world, `job-${i}`, { phase: 'Succeeded' });
    let longest = 0;
    world.cluster.onChange(({ object: { metadata } }) => {
      longest = Math.max(longest, metadata.annotations?.[RECORD_ANNOTATION]?.length ?? 0);
    });
    world.delete('worker-1');
    await world.gone('worker-1', 1);
    expect(world.cluster.list('pods')).toEqual([]);
    expect(longest).toBeLessThan(4000);
  });

  test("an unreachable Node's pods are not waited for, though our clock is behind the cluster's", async () => {
    const world = await World.running();
    world.kill();
    const { clock } = world;
    const behind = (target: Loose, key: string | symbol) =>
      key === 'now' ? () => clock.now() - 30 * MINUTE : target[key]?.bind(target);
    world.start({ clock: new Proxy(clock, { get: behind }) });
    addPod(world, 'web');
    world.setNodeReady('worker-1', 'Unknown');
    world.delete('worker-1');
    await world.until('the drain ends', () => world.condition('worker-1', 'Drained')?.status === 'True', 1);
  });
});

describe("one pod's refusal", () => {
  /** More than are evicted at once, and all listed after the one that is refused. */
  async function crowded() {
    const world = await World.running();
    addPod(world, 'odd', { namespace: 'attic' });
    for (let i = 0; i < 45; i++) addPod(world, `web-${i}`);
    return world;
  }

  test('in a terminating namespace is an ordinary wait', async () => {
    const world = await crowded();
    world.cluster.delete('namespaces', undefined, 'attic');
    world.delete('worker-1');
    await world.runFor({ seconds: 5 });
    expect(evicted(world)).toHaveLength(45);
    for (const name of evicted(world)) world.cluster.delete('pods', 'shop', name);
    await world.runFor({ seconds: 10 });
    expect(world.condition('worker-1', 'Reconciled')).toMatchObject({
      reason: 'Draining',
      message: expect.stringContaining('pod attic/odd to leave'),
    });
    world.cluster.delete('pods', 'attic', 'odd');
    await world.gone('worker-1', 1);
  });

  const byWebhook = (verdict: ReturnType<Webhook>) => (world: World) =>
    world.cluster.admit(({ object }) => (object.metadata.name === 'odd' ? verdict : undefined));
  test.each([
    ['a webhook', 'DrainBlocked', byWebhook({ refuse: 'it is migrating' })],
    ['a webhook that is down', 'DrainBlocked', byWebhook('down')],
    ['RBAC', 'ClusterForbidden', (world: World) => world.cluster.deny({ namespace: 'attic' })],
    [
      'silence',
      'ClusterUnavailable',
      (world: World) => world.network.inject({ when: calls('POST', /odd\/eviction/), fault: { kind: 'refuse' } }),
    ],
  ])('by %s skips no other, and is named as %s', async (_, code, obstruct) => {
    const world = await crowded();
    const relent = obstruct(world);
    world.delete('worker-1');
    expect((await world.heldBy('worker-1', code, 1)).message).toContain('Pod attic/odd cannot be evicted');
    expect(evicted(world)).toHaveLength(45);
    relent();
    await world.until('it is evicted too', () => evicted(world).includes('odd'), 1);
  });
});

describe("the control plane's turn", () => {
  const holder = (world: World) =>
    world.cluster.get('leases', NS, 'machineq-control-plane-drain')?.spec?.holderIdentity;
  const cordon = (world: World, name: string, unschedulable: boolean) =>
    world.cluster.patch('nodes', undefined, name, { spec: { unschedulable } });

  async function inMidDrain() {
    const world = await World.running(['master-0', 'master-1']);
    const metadata = { labels: { 'node-role.kubernetes.io/master': '' } };
    for (const name of ['master-0', 'master-1']) world.cluster.patch('nodes', undefined, name, { metadata });
    addPod(world, 'guard', { nodeName: 'master-0' });
    world.delete('master-0');
    await world.heldBy('master-0', 'Draining');
    expect(holder(world)).toBe('master-0');
    return world;
  }

  test('is given back though the Node was deleted', async () => {
    const world = await inMidDrain();
    world.cluster.delete('nodes', undefined, 'master-0');
    await world.gone('master-0', 1);
    expect(holder(world)).toBe('');
  });

  test('is given back though the record was lost too', async () => {
    const world = await inMidDrain();
    world.patch('master-0', { metadata: { annotations: { 'machineq.io/record': null } } });
    world.cluster.delete('nodes', undefined, 'master-0');
    await world.gone('master-0', 5);
    expect(holder(world)).toBe('');
  });

  test.each(['is gone', 'was made again'])('is taken from a Machine that lost its finalizer and %s', async (fate) => {
    const world = await inMidDrain();
    world.patch('master-0', { metadata: { finalizers: null } });
    world.cluster.delete('nodes', undefined, 'master-0');
    if (fate === 'was made again') world.apply('master-0');
    world.delete('master-1');
    await world.gone('master-1', 1);
  });

  test('is given up by a Machine that has to wait for the Node of the next in line', async () => {
    const world = await inMidDrain();
    cordon(world, 'master-0', false);
    cordon(world, 'master-1', true);
    world.delete('master-1');
    await world.gone('master-1', 2);
  });

  test('a Machine that may not take it says so, and keeps its server', async () => {
    const world = await inMidDrain();
    world.cluster.admit(({ plural }) => (plural === 'leases' ? { refuse: 'no Leases' } : undefined));
    expect((await world.heldBy('master-0', 'ClusterRejected', 1)).message).toContain('no Leases');
    expect(world.counts()).toMatchObject({ servers: 2 });
  });

  test('is done without once the namespace is deleted', async () => {
    const world = await inMidDrain();
    world.cluster.deleteNamespace(NS);
    world.cluster.delete('pods', 'shop', 'guard');
    await world.until('the namespace is gone', () => !world.cluster.get('namespaces', undefined, NS), 2);
    expect(world.counts()).toEqual(NOTHING);
  });
});

test("a server group's turn is given back when the answer to taking it was lost", async () => {
  const world = new World();
  world.network.inject({ when: calls('POST', /\/leases$/), times: 1, fault: { kind: 'lose-answer' } });
  world.apply('worker-1', { serverGroupName: 'workers' });
  await world.reach('worker-1', 'Provisioned', 1);
});
