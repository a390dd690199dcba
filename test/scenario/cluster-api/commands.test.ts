import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { STEPS } from '../../../functions/all.ts';
import { API_CHOICES } from '../../../shared/machines/apis.ts';
import { openMailbox } from '../../../shared/operations/dead-letters/list.ts';
import { carryOutRedrive, planRedrive } from '../../../shared/operations/dead-letters/redrive.ts';
import { diagnose } from '../../../shared/operations/doctor/doctor.ts';
import { explain } from '../../../shared/operations/explain/explain.ts';
import { fleetStatus } from '../../../shared/operations/fleet-status.ts';
import { observe } from '../../../shared/operations/observe.ts';
import { findOrphans } from '../../../shared/operations/orphans/find.ts';
import { proposeRelease, proposeTakeBack } from '../../../shared/operations/release.ts';
import { validateInCloud } from '../../../shared/operations/validate/cloud.ts';
import { validateOffline } from '../../../shared/operations/validate/offline.ts';
import { carryOut, operate } from '../../operations/support.ts';
import { BALANCER, ClusterApiWorld, VARIANTS } from '../../support/cluster-api-world.ts';
import { sampleInfraMachine, sampleOpenStackCluster, sampleTemplate } from '../../support/samples-cluster-api.ts';
import { type Loose, NOTHING, NS } from '../../support/world.ts';

const GROUP = 'infrastructure.cluster.x-k8s.io';
const offline = (...objects: object[]) =>
  validateOffline([{ file: 'f.yaml', bytes: Buffer.from(objects.map((one) => stringify(one)).join('---\n')) }]);
const complaints = async (world: ClusterApiWorld) =>
  (await operate(world, diagnose)).filter(({ status }) => status === 'failed' || status === 'warning');

describe.each(VARIANTS)('$kind $version', (variant) => {
  const place = { ...variant, namespace: NS };

  test('status and explain show a failure, and dlq redrives it', async () => {
    const world = await ClusterApiWorld.running(['good'], {}, variant);
    world.apply('bad', { image: 'next' });
    world.apply('early', {}, { owner: { bootstrap: {} } });
    await world.runFor({ seconds: 10 });
    expect(await operate(world, fleetStatus)).toMatchObject({
      phases: { Running: 1, Failed: 1, Provisioning: 1, Provisioned: 0 },
      unsettled: [
        { machine: `${NS}/bad`, code: 'InvalidConfiguration', worrying: true },
        { machine: `${NS}/early`, code: 'WaitingForBootstrapData', worrying: false },
      ],
    });
    expect(await operate(world, (runtime) => explain(runtime, STEPS, 'good'))).toMatchObject({
      phase: 'Running',
      node: 'good',
      cloud: { server: 'found', resources: [{ id: world.server('good').id }, { kind: 'port' }] },
    });

    world.cloud.setup.addImage('next');
    const mailbox = await operate(world, openMailbox);
    expect(mailbox.entries).toMatchObject([{ letter: { kind: 'failed', applies: 'yes' } }]);
    await operate(world, async (runtime) => carryOutRedrive(runtime, await planRedrive(runtime, mailbox, ['bad'])));
    await world.reach('bad', 'Provisioned', 1);
    expect(world.machine('bad').status.failureReason).toBeUndefined();
    expect(world.letters()).toEqual([]);

    await world.runFor({ minutes: 9 });
    const { unsettled } = await operate(world, fleetStatus);
    expect(unsettled.map(({ code }) => code).sort()).toEqual(['Joining', 'WaitingForBootstrapData']);
  });

  test('validate checks machines and templates, offline and in the cloud', async () => {
    const world = new ClusterApiWorld({ ...variant, start: false });
    const unlabelled = { ...sampleTemplate(place, 'workers', { sshKeyName: 'nobody' }), metadata: { name: 'workers' } };
    const infrastructure = { ...sampleOpenStackCluster(place, ''), status: undefined };
    const files = offline(sampleInfraMachine(place, 'one'), unlabelled, infrastructure);
    expect([files.problems, [...files.checked.keys()]]).toEqual([[], [variant.kind, `${variant.kind}Template`]]);
    expect(await operate(world, (runtime) => validateInCloud(runtime, files))).toMatchObject({
      problems: [{ field: 'spec.template.spec.sshKeyName', message: expect.stringContaining('no key pair "nobody"') }],
      projects: [{ newServers: 1 }],
    });
    expect(offline(sampleTemplate(place, 'ref', { image: { imageRef: { name: 'x' } } })).problems).toEqual([]);
  });

  test('doctor passes, then finds a missing right, a bad template and a missing balancer', async () => {
    const world = new ClusterApiWorld(variant);
    world.addBalancer();
    world.apply('control-1', {}, { controlPlane: true });
    await world.joinAll(['control-1']);
    expect(await complaints(world)).toEqual([]);

    world.kill();
    world.cluster.deny({ verb: 'watch', resource: 'clusters' });
    world.cluster.create(sampleTemplate(place, 'imageless', { image: { imageRef: { name: 'x' } } }));
    world.cloud.balancers.remove(BALANCER);
    expect((await complaints(world)).map(({ message }) => message)).toEqual([
      expect.stringContaining('cannot watch clusters.cluster.x-k8s.io'),
      `Load balancer ${BALANCER} does not exist.`,
      expect.stringContaining('image.imageRef: Image "x" does not exist'),
    ]);
  });

  test("orphans finds what an abandoned machine left, and nothing of the other kind's", async () => {
    const world = await ClusterApiWorld.running(['kept', 'abandoned'], {}, variant);
    world.kill();
    world.allowNodes();
    world.patch('abandoned', { metadata: { finalizers: null } });
    world.delete('abandoned');
    world.cluster.create(sampleTemplate({ ...place, kind: 'MachineqMachine' }, 'workers'));
    for (const apis of [API_CHOICES['cluster-api'], API_CHOICES.machineq]) {
      const { orphans } = await operate(world, findOrphans, { apis });
      expect(orphans.map(({ resource }) => resource.name)).toEqual(['abandoned', 'abandoned-0']);
    }
  });

  test('release keeps the server through a deletion, until it is undone', async () => {
    const world = await ClusterApiWorld.running(['worker-1'], {}, variant);
    await carryOut(world, (runtime) => proposeRelease(runtime, ['worker-1']));
    expect(world.condition('worker-1', 'Reconciled')).toBeUndefined();
    world.delete('worker-1');
    await world.runFor({ minutes: 1 });
    expect(world.counts()).toMatchObject({ servers: 1, ports: 1 });
    await carryOut(world, (runtime) => proposeTakeBack(runtime, ['worker-1']));
    await world.gone('worker-1', 1);
    expect(world.counts()).toEqual(NOTHING);
  });

  test('run --observe says what it would do, and changes nothing', async () => {
    const world = new ClusterApiWorld({ ...variant, start: false });
    world.apply('good');
    world.apply('bad', { flavor: 'nope' });
    const stop = new AbortController();
    void observe(world.runtime(), STEPS, stop.signal);
    await world.runFor({ seconds: 10 });
    stop.abort();
    expect(Object.fromEntries(world.logs.map(({ machine, would }) => [machine, would]))).toEqual({
      [`${NS}/good`]: expect.stringMatching(/prepare|boot/),
      [`${NS}/bad`]: 'fail',
    });
    expect([world.cluster.writes, world.counts()]).toEqual([0, NOTHING]);
  });
});

test('a cluster with neither kind is not taken for an empty, healthy one', async () => {
  const world = new ClusterApiWorld({ kind: 'OpenStackMachine', start: false });
  world.cluster.uninstall('machineqmachines');
  expect(await operate(world, fleetStatus)).toMatchObject({ machines: 0 });
  world.cluster.uninstall('openstackmachines');
  const words = 'serves neither OpenStackMachine nor MachineqMachine';
  await expect(operate(world, fleetStatus)).rejects.toThrow(words);
  expect(await complaints(world)).toMatchObject([
    { status: 'failed', message: expect.stringContaining(words) },
    { status: 'warning', code: 'ControllerGone' },
  ]);
});

describe('validate', () => {
  const machine = (version: string, spec: object, kind = 'OpenStackMachine'): Loose => ({
    apiVersion: `${GROUP}/${version}`,
    kind,
    metadata: { name: 'a' },
    spec: { flavor: version === 'v1beta1' ? 'f' : { id: 'f' }, image: { id: 'i' }, ...spec },
  });

  test.each([
    ['spec.flavor: is in the form of v1beta1', machine('v1beta2', { flavor: 'f' })],
    ['spec.flavor: is in the form of v1beta2', machine('v1beta1', { flavor: { id: 'f' } })],
    [
      'spec.ports[0].disablePortSecurity: is in the form of',
      machine('v1beta2', { ports: [{ disablePortSecurity: true }] }),
    ],
    ['spec.ports[0].fixedIps: must be spelt fixedIPs', machine('v1beta1', { ports: [{ fixedIps: [] }] })],
    ['apiVersion: ', machine('v1alpha7', {})],
    ['apiVersion: ', machine('v1beta1', {}, 'MachineqMachine')],
    ['kind: "OpenstackMachine" is not known', machine('v1beta2', {}, 'OpenstackMachine')],
  ])('refuses what the API server would refuse or drop: %s', (words, object) => {
    const errors = offline(object).problems.map(({ severity, field, message }) => `${severity} ${field}: ${message}`);
    expect(errors).toEqual([expect.stringContaining(`error ${words}`)]);
  });

  test("skips other providers' kinds, and the rest of a cluster's", () => {
    const kinds = ['CloudStackMachine', 'MaasMachineTemplate', 'OpenStackCluster', 'OpenStackClusterTemplate'];
    const deployment = {
      ...machine('', { template: { spec: {} } }, 'MachineDeployment'),
      apiVersion: 'cluster.x-k8s.io/v1beta2',
    };
    const { problems, skipped } = offline(...kinds.map((kind) => machine('v1beta2', {}, kind)), deployment);
    expect([problems, [...skipped.keys()]]).toEqual([[], [...kinds, 'MachineDeployment']]);
  });
});
