import { describe, expect, test } from 'vitest';
import { API_CHOICES } from '../../../shared/machines/apis.ts';
import { SAMPLE_USER_DATA } from '../../../shared/simulator/samples.ts';
import { ClusterApiWorld, OWNERS, VARIANTS } from '../../support/cluster-api-world.ts';
import {
  ownerNameOf,
  ownerReference,
  sampleInfraMachine,
  sampleOwner,
  sampleTemplate,
} from '../../support/samples-cluster-api.ts';
import { type Loose, NOTHING, NS } from '../../support/world.ts';
import { workWrites } from '../../support/writes.ts';

const GROUP = 'infrastructure.cluster.x-k8s.io';

describe.each(VARIANTS)('$kind $version', (variant) => {
  const older = variant.version === 'v1beta1';
  const ours = variant.kind === 'MachineqMachine';

  test('it waits for each cue in turn, reports in the form of its contract, and goes without a trace', async () => {
    const world = new ClusterApiWorld(variant);
    const infrastructureIs = (done: boolean) =>
      world.patchInfrastructure({ status: older ? { ready: done } : { initialization: { provisioned: done } } });
    infrastructureIs(false);
    const untouched = world.cluster.create(sampleInfraMachine(world.place, 'worker-1'));
    await world.runFor({ minutes: 1 });
    expect(world.machine('worker-1')).toEqual(untouched);

    const owner = world.cluster.create(sampleOwner(world.place, 'worker-1', { bootstrap: {}, failureDomain: 'nova' }));
    const ownerReferences = [ownerReference(world.place, 'worker-1', owner.metadata.uid)];
    world.patch('worker-1', { metadata: { ownerReferences } });
    await world.runFor({ seconds: 5 });
    expect(world.machine('worker-1').metadata.finalizers).toEqual([`${variant.kind.toLowerCase()}.${GROUP}`]);
    expect(world.condition('worker-1', 'Ready')).toMatchObject({
      status: 'False',
      reason: 'WaitingForClusterInfrastructure',
    });

    infrastructureIs(true);
    await world.runFor({ seconds: 5 });
    expect(world.condition('worker-1', 'Ready').reason).toBe('WaitingForBootstrapData');
    await world.runFor({ minutes: 12 });
    expect(world.cloud.calls.total).toBe(0);

    world.patchOwner('worker-1', { spec: { bootstrap: { dataSecretName: 'worker-bootstrap' } } });
    await world.runFor({ seconds: 15 });
    const server = world.server('worker-1');
    const { spec, status, metadata } = world.machine('worker-1');
    expect(world.cloud.history()).toMatchObject([{ zone: 'nova', userData: btoa(SAMPLE_USER_DATA) }]);
    expect([spec.providerID, world.owner('worker-1').spec.providerID]).toEqual(
      Array(2).fill(`openstack:///${server.id}`),
    );
    expect({ ...status, conditions: undefined }).toEqual({
      initialization: { provisioned: true },
      ready: older || ours ? true : undefined,
      failureDomain: ours ? 'nova' : undefined,
      instanceID: server.id,
      instanceState: 'ACTIVE',
      addresses: [
        { type: 'InternalIP', address: server.addresses[0] },
        { type: 'InternalDNS', address: 'worker-1' },
      ],
    });
    expect(world.condition('worker-1', 'Ready')).toEqual({
      type: 'Ready',
      status: 'True',
      lastTransitionTime: expect.any(String),
      ...(!older && { reason: 'Ready', message: '', observedGeneration: metadata.generation }),
    });

    await world.joinAll(['worker-1']);
    const writes = workWrites(world.cluster);
    await world.runFor({ minutes: 12 });
    expect(workWrites(world.cluster)).toBe(writes);

    infrastructureIs(false);
    world.cluster.delete(world.plural, NS, 'worker-1');
    await world.reach('worker-1', 'Deleting');
    await world.gone('worker-1', 1);
    expect(world.counts()).toEqual(NOTHING);
    expect(world.letters()).toEqual([]);
  });

  test.each([
    ['a bad spec', 'InvalidConfiguration', 'InvalidMachineSpec'],
    ['a failed build', 'CreateError', 'InstanceStateError'],
    ['a lost server', 'UpdateError', 'InstanceDeleted'],
  ])('%s is terminal, in the form of its contract', async (story, failureReason, reason) => {
    const world = new ClusterApiWorld({ ...variant, policy: { buildDeadlineMs: 0 } });
    if (story === 'a failed build') world.cloud.faults.failNextBuilds('Image is corrupt');
    world.apply('worker-1', story === 'a bad spec' ? { flavor: 'nope' } : {});
    if (story === 'a lost server') {
      await world.reach('worker-1', 'Provisioned');
      world.cloud.admin.deleteServer(world.server('worker-1').id);
    }
    await world.reach('worker-1', 'Failed', 1);
    const { status } = world.machine('worker-1');
    const { message } = world.condition('worker-1', 'Failed');
    expect(world.condition('worker-1', 'Ready')).toMatchObject({ status: 'False', reason, message });
    expect(world.condition('worker-1', 'Ready').severity).toBe(older ? 'Error' : undefined);
    expect([status.failureReason, status.failureMessage]).toEqual(
      older || ours ? [failureReason, message] : [undefined, undefined],
    );
    expect(status.ready).not.toBe(true);
    expect(status.initialization?.provisioned).toBe(story === 'a lost server' || undefined);
  });

  test('a server in ERROR leaves Ready alone once the owner has a nodeRef, so no health check acts', async () => {
    const world = await ClusterApiWorld.running(['worker-1'], {}, variant);
    const ready = world.condition('worker-1', 'Ready');
    world.setNodeReady('worker-1', 'Unknown');
    world.cloud.admin.setServerStatus(world.server('worker-1').id, 'ERROR');
    await world.runFor({ minutes: 2 });
    expect(world.condition('worker-1', 'Ready')).toEqual(ready);
    expect(world.condition('worker-1', 'InstanceReady').status).toBe('False');
  });

  test('clusterctl move: the copies have new UIDs and no status, and keep the server', async () => {
    const world = await ClusterApiWorld.running(['worker-1'], {}, variant);
    const { cluster, place, plural } = world;
    const before = world.cloud.inventory();
    world.patchCluster({ spec: { paused: true } });
    await world.runFor({ seconds: 5 });

    const [owner, machine] = [world.owner('worker-1'), world.machine('worker-1')];
    const { status } = cluster.get<Loose>('openstackclusters', NS, 'demo-infra');
    world.patch('worker-1', { metadata: { annotations: { 'clusterctl.cluster.x-k8s.io/delete-for-move': '' } } });
    cluster.delete(plural, NS, 'worker-1');
    await world.runFor({ seconds: 5 });
    world.patch('worker-1', { metadata: { finalizers: null } });
    cluster.delete(OWNERS, NS, ownerNameOf('worker-1'));
    world.patchInfrastructure({ status: { ready: null, initialization: null, network: null } });

    const { uid } = cluster.create({ ...owner, status: undefined }).metadata;
    const ownerReferences = [ownerReference(place, 'worker-1', uid)];
    const copy = cluster.create({ ...machine, status: undefined, metadata: { ...machine.metadata, ownerReferences } });
    expect(copy.metadata.uid).not.toBe(machine.metadata.uid);
    await world.runFor({ seconds: 5 });
    world.patchCluster({ spec: { paused: false } });
    await world.reach('worker-1', 'Running', 1);
    world.patchInfrastructure({ status });
    world.cloud.admin.setServerStatus(world.server('worker-1').id, 'ERROR');
    await world.runFor({ minutes: 1 });
    expect(world.phase('worker-1')).toBe('Running');
    world.cloud.admin.setServerStatus(world.server('worker-1').id, 'ACTIVE');
    expect(world.cloud.inventory()).toEqual(before);
    expect(world.machine('worker-1').status.addresses).toEqual(machine.status.addresses);

    world.delete('worker-1');
    await world.gone('worker-1', 1);
    expect(world.counts()).toEqual(NOTHING);
  });
});

test.each<[string, (world: ClusterApiWorld, on: boolean) => void]>([
  ['its Cluster', (world, paused) => world.patchCluster({ spec: { paused } })],
  [
    'its annotation',
    (world, on) =>
      world.patch('worker-1', { metadata: { annotations: { 'cluster.x-k8s.io/paused': on ? '' : null } } }),
  ],
])('paused by %s, it is neither made nor deleted, and says so', async (_by, pause) => {
  const world = new ClusterApiWorld({ start: false });
  world.apply('worker-1');
  pause(world, true);
  world.start();
  await world.runFor({ minutes: 1 });
  expect(world.condition('worker-1', 'Paused')).toMatchObject({ status: 'True', reason: 'Paused' });
  expect(world.cloud.calls.total).toBe(0);

  pause(world, false);
  await world.runFor({ seconds: 15 });
  expect([world.phase('worker-1'), world.condition('worker-1', 'Paused').status]).toEqual(['Provisioned', 'False']);

  pause(world, true);
  world.delete('worker-1');
  await world.runFor({ minutes: 11 });
  expect(world.counts()).toMatchObject({ servers: 1, ports: 1 });
  pause(world, false);
  await world.runFor({ seconds: 15 });
  expect([world.machine('worker-1'), world.counts()]).toEqual([undefined, NOTHING]);
});

test('a pause in mid-build is taken up again where it stopped', async () => {
  const world = new ClusterApiWorld();
  world.apply('worker-1', { serverMetadata: { lab_delay: '30' } });
  await world.runFor({ seconds: 5 });
  world.patchCluster({ spec: { paused: true } });
  await world.runFor({ minutes: 5 });
  expect(world.machine('worker-1').spec.providerID).toBeUndefined();
  world.patchCluster({ spec: { paused: false } });
  await world.reach('worker-1', 'Provisioned', 1);
  expect(world.cloud.history()).toHaveLength(1);
});

test("while CAPO's OpenStackServer of that name exists, nothing is done, and the machine says why", async () => {
  const world = new ClusterApiWorld({ kind: 'OpenStackMachine' });
  const metadata = { namespace: NS, name: 'worker-1' };
  world.cluster.create({ apiVersion: `${GROUP}/v1alpha1`, kind: 'OpenStackServer', metadata });
  world.apply('worker-1');
  await world.runFor({ minutes: 11 });
  expect(world.machine('worker-1').status.conditions).toMatchObject([
    { type: 'Paused', reason: 'RivalController', message: expect.stringContaining('OpenStackServer worker-1') },
  ]);
  expect([world.machine('worker-1').metadata.finalizers, world.cloud.calls.total]).toEqual([undefined, 0]);

  world.cluster.delete('openstackservers', NS, 'worker-1');
  await world.reach('worker-1', 'Provisioned', 1);
});

test.each([
  ['machineq', ['ours']],
  ['cluster-api', ['ours', 'theirs']],
] as const)('--api %s serves %j', async (api, served) => {
  const world = new ClusterApiWorld({ apis: API_CHOICES[api] });
  const capo = { ...world.place, kind: 'OpenStackMachine' } as const;
  const ownerReferences = [
    ownerReference(capo, 'theirs', world.cluster.create(sampleOwner(capo, 'theirs')).metadata.uid),
  ];
  world.cluster.create(sampleInfraMachine(capo, 'theirs', {}, { ownerReferences }));
  world.apply('ours');
  await world.runFor({ minutes: 1 });
  expect(
    world.cloud
      .inventory()
      .servers.map(({ name }) => name)
      .sort(),
  ).toEqual(served);
});

test('kinds that the cluster lacks are no trouble', async () => {
  const world = new ClusterApiWorld({ kind: 'OpenStackMachine' });
  for (const plural of ['machineqmachines', 'machineqmachinetemplates', 'openstackservers'])
    world.cluster.uninstall(plural);
  world.apply('worker-1');
  await world.reach('worker-1', 'Provisioned', 1);
  expect(world.logs.filter(({ level }) => level === 'warn' || level === 'error')).toEqual([]);
});

test('our kind also meets the older contract, beside a Cluster API that has only v1beta1', async () => {
  const world = await ClusterApiWorld.running(['worker-1'], {}, { version: 'v1beta1' });
  expect(world.machine('worker-1')).toMatchObject({ apiVersion: `${GROUP}/v1beta2`, status: { ready: true } });
});

test('an upgrade from v1beta1 to v1beta2 under a running controller is no edit', async () => {
  const variant = { kind: 'OpenStackMachine', version: 'v1beta1' } as const;
  const world = await ClusterApiWorld.running(['worker-1'], { ports: [{ enablePortSecurity: false }] }, variant);
  const { spec }: Loose = sampleInfraMachine({ ...world.place, version: 'v1beta2' }, '', {
    ports: [{ enablePortSecurity: false }],
  });
  for (const plural of [OWNERS, 'clusters', 'openstackclusters', world.plural])
    world.cluster.serveOnly(plural, 'v1beta2');
  world.patch('worker-1', { spec });
  await world.runFor({ minutes: 3 });
  expect(world.condition('worker-1', 'SpecApplied')).toMatchObject({ status: 'True', reason: 'Ready' });
  world.delete('worker-1');
  await world.gone('worker-1', 1);
  expect(world.counts()).toEqual(NOTHING);
});

test('deletion needs neither the owner, nor the Cluster, nor the OpenStackCluster that gave the credentials', async () => {
  const world = await ClusterApiWorld.running();
  world.patchOwner('worker-1', { metadata: { finalizers: null } });
  world.cluster.delete(OWNERS, NS, ownerNameOf('worker-1'));
  world.cluster.delete('clusters', NS, 'demo');
  world.cluster.delete('openstackclusters', NS, 'demo-infra');
  await world.runFor({ minutes: 1 });
  expect(world.phase('worker-1')).toBe('Running');
  world.delete('worker-1');
  await world.gone('worker-1', 1);
  expect(world.counts()).toEqual(NOTHING);
});

test('the provider id is written once', async () => {
  const world = await ClusterApiWorld.running();
  world.patch('worker-1', { spec: { providerID: 'openstack:///edited' } });
  await world.runFor({ minutes: 1 });
  expect(world.machine('worker-1').spec.providerID).toBe('openstack:///edited');
  expect(world.condition('worker-1', 'SpecApplied').message).toContain('providerID is now');
});

describe("a template's capacity", () => {
  const capacityOf = (world: ClusterApiWorld) =>
    world.cluster.get<Loose>('machineqmachinetemplates', NS, 'large').status?.capacity;

  test("is its flavor's, and follows an edit", async () => {
    const world = new ClusterApiWorld();
    world.cluster.create(
      sampleTemplate(world.place, 'large', { flavor: { id: world.cloud.idOf('flavors', 'm1.large') } }),
    );
    await world.runFor({ seconds: 5 });
    expect(capacityOf(world)).toEqual({ cpu: '4', memory: '8192Mi' });

    const spec = { flavor: { id: null, filter: { name: 'm1.small' } } };
    world.cluster.patch('machineqmachinetemplates', NS, 'large', { spec: { template: { spec } } });
    await world.runFor({ seconds: 5 });
    expect(capacityOf(world)).toEqual({ cpu: '1', memory: '2048Mi' });
  });

  test('waits until a Cluster owns the template, and so gives it credentials', async () => {
    const world = new ClusterApiWorld();
    world.cluster.create({ ...sampleTemplate(world.place, 'large'), metadata: { namespace: NS, name: 'large' } });
    await world.runFor({ minutes: 20 });
    expect(capacityOf(world)).toBeUndefined();
    // A ClusterClass's templates never get an owner, so this is nothing to warn of.
    expect(world.events('large')).toEqual([]);

    const ownerReferences = [{ apiVersion: 'cluster.x-k8s.io/v1beta2', kind: 'Cluster', name: 'demo', uid: 'x' }];
    world.cluster.patch('machineqmachinetemplates', NS, 'large', { metadata: { ownerReferences } });
    await world.until('it has a capacity', () => capacityOf(world), 6);
  });
});
