import { describe, expect, test } from 'vitest';
import { MINUTE } from '../../../shared/platform/clock.ts';
import { sampleNode } from '../../../shared/simulator/samples.ts';
import { NOTHING, NS, World } from '../../support/world.ts';

describe('a server in ERROR', () => {
  test("fails a Machine that has not joined, with Nova's fault", async () => {
    const world = new World({ policy: { buildDeadlineMs: 0 } });
    world.cloud.faults.failNextBuilds();
    world.apply('worker-1');
    await world.reach('worker-1', 'Failed');
    await world.runFor({ minutes: 20 });
    expect(world.machine('worker-1').status.errorMessage).toMatch(/No valid host was found.*code 500/);
    expect(world.machine('worker-1').spec.providerID).toBeUndefined();
    expect(world.letters()).toMatchObject([
      { kind: 'failed', cause: { code: 'NoCapacity', requestId: expect.stringMatching(/^req-/) } },
    ]);
    expect(world.cloud.history()).toHaveLength(1);
  });

  test.each([
    ['Quota exceeded for cores: Requested 1, but already used 8 of 8 cores', 'QuotaExceeded'],
    ['MessagingTimeout', 'CloudUnavailable'],
  ])('is cleared away and retried, ever more slowly, for "%s"', async (fault, code) => {
    const world = new World();
    world.cloud.faults.failNextBuilds(fault, { count: 1000 });
    world.apply('worker-1');
    await world.runFor({ minutes: 30 });
    expect(world.machine('worker-1').status.phase).toBe('Provisioning');
    expect(world.letters()).toMatchObject([{ kind: 'stuck', cause: { code } }]);
    expect(world.cloud.history().length).toBeLessThan(20);

    world.cloud.faults.clear();
    await world.reach('worker-1', 'Provisioned', 6);
    expect(world.counts()).toMatchObject({ servers: 1, ports: 1 });
  });

  test('is not replaced once it has been ACTIVE, whatever the fault', async () => {
    const world = new World();
    world.apply('worker-1');
    await world.reach('worker-1', 'Provisioned');
    world.cloud.admin.setServerStatus(world.server('worker-1').id, 'ERROR', 'Quota exceeded');
    await world.reach('worker-1', 'Failed');
    expect(world.cloud.history()).toHaveLength(1);
  });

  test('does not fail a Machine whose Node has registered but is not linked yet', async () => {
    const world = new World();
    world.apply('worker-1');
    await world.reach('worker-1', 'Provisioned');
    world.cluster.create(sampleNode('some-other-name', world.machine('worker-1').spec.providerID));
    world.cloud.admin.setServerStatus(world.server('worker-1').id, 'ERROR');
    await world.runFor({ minutes: 20 });
    expect(world.machine('worker-1').status.phase).toBe('Running');
  });
});

test.each(['SHUTOFF', 'MIGRATING', 'UNKNOWN', 'SOMETHING_NEW'])('%s is reported and watched', async (status) => {
  const world = new World();
  world.apply('worker-1');
  await world.reach('worker-1', 'Provisioned');
  world.cloud.admin.setServerStatus(world.server('worker-1').id, status);
  await world.runFor({ minutes: 20 });
  expect(world.machine('worker-1').status.phase).toBe('Provisioned');
  expect(world.machine('worker-1').metadata.annotations['machine.openshift.io/instance-state']).toBe(status);
  expect(world.condition('worker-1', 'InstanceHealthy')).toMatchObject({ status: 'False', reason: 'ServerNotActive' });

  world.cloud.admin.setServerStatus(world.server('worker-1').id, 'ACTIVE');
  await world.runFor({ seconds: 45 });
  expect(world.condition('worker-1', 'InstanceHealthy').status).toBe('True');
});

describe('a server that is gone', () => {
  test('fails a Machine that has not joined', async () => {
    const world = new World();
    world.apply('worker-1', { serverMetadata: { lab_delay: '600' } });
    await world.runFor({ seconds: 5 });
    world.cloud.admin.deleteServer(world.server('worker-1').id);
    await world.reach('worker-1', 'Failed', 1);
    expect(world.machine('worker-1').status.errorReason).toBeUndefined();
    expect(world.condition('worker-1', 'InstanceExists').reason).toBe('InstanceMissing');
    expect(world.cloud.history()).toHaveLength(1);
  });

  test('is noticed by the full list when the cloud has archived it', async () => {
    const world = await World.running();
    world.setNodeReady('worker-1', 'Unknown');
    world.cloud.admin.deleteServer(world.server('worker-1').id);
    world.cloud.admin.archiveDeletedServers();
    await world.reach('worker-1', 'Failed', 11);
    expect(world.letters()).toMatchObject([{ cause: { code: 'ServerLost' } }]);
  });

  test("is not believed from another project's 404", async () => {
    const world = await World.running();
    world.setNodeReady('worker-1', 'Unknown');
    const use = (project: string) =>
      world.cluster.patch('secrets', NS, 'openstack-cloud-credentials', {
        data: { 'clouds.yaml': btoa(world.cloud.cloudsYaml(project)) },
      });
    world.cloud.setup.addProject('other');
    use('other');
    await world.heldBy('worker-1', 'ProjectChanged', 11);
    expect(world.machine('worker-1').status.phase).toBe('Running');
    world.delete('worker-1');
    await world.runFor({ minutes: 20 });
    expect(world.machine('worker-1')).toBeDefined();

    use('demo');
    await world.gone('worker-1');
    expect(world.counts()).toEqual(NOTHING);
  });

  test('needs a second witness when no project is on record', async () => {
    const world = await World.running();
    world.setNodeReady('worker-1', 'Unknown');
    world.cloud.setup.addProject('other');
    world.cluster.patch('secrets', NS, 'openstack-cloud-credentials', {
      data: { 'clouds.yaml': btoa(world.cloud.cloudsYaml('other')) },
    });
    world.patch('worker-1', { metadata: { annotations: { 'machineq.io/record': null } } });
    await world.heldBy('worker-1', 'AbsenceUnproven');
    await world.runFor({ minutes: 20 });
    expect(world.machine('worker-1').status.phase).toBe('Running');

    world.cluster.patch('secrets', NS, 'openstack-cloud-credentials', {
      data: { 'clouds.yaml': btoa(world.cloud.cloudsYaml()) },
    });
    world.delete('worker-1');
    await world.gone('worker-1');
    expect(world.counts()).toEqual(NOTHING);
  });
});

test('the join deadline fails only a Machine that has not joined, and does not count an outage', async () => {
  const world = new World({ policy: { joinDeadlineMs: 20 * MINUTE } });
  world.cloud.faults.serviceDown('nova');
  world.apply('joins');
  world.apply('never-joins');
  await world.runFor({ minutes: 60 });
  world.cloud.faults.clear();
  await world.reach('joins', 'Provisioned');
  world.join('joins');
  await world.reach('never-joins', 'Provisioned');
  await world.clock.advance(world.record('never-joins').provisionedAt + 19 * MINUTE - world.clock.now());
  expect(world.machine('never-joins').status.phase).toBe('Provisioned');

  await world.runFor({ minutes: 2 });
  expect(world.machine('joins').status.phase).toBe('Running');
  expect(world.letters().filter(({ kind }) => kind === 'failed')).toMatchObject([
    { machine: { name: 'never-joins' }, cause: { code: 'JoinDeadlineExceeded' } },
  ]);
});
