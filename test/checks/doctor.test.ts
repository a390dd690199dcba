import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { doctorView } from '../../cli/views/doctor.ts';
import { LEASES } from '../../shared/kubernetes/objects.ts';
import { diagnose, type DoctorOptions } from '../../shared/operations/doctor/doctor.ts';
import { showPresence } from '../../shared/reconcile/presence.ts';
import { updateControls } from '../../shared/reconcile/safety/controls.ts';
import { sampleSecret } from '../../shared/simulator/samples.ts';
import { calls, CLOUD, CLUSTER, NS, World } from '../support/world.ts';
import { finish, machineSet, PIPE, writesSince } from './support.ts';

async function doctor(world: World, policy = {}, options: DoctorOptions = {}) {
  const before = world.network.calls.length;
  const checks = await finish(world, diagnose(world.runtime({ namespace: NS, policy }), options));
  expect(writesSince(world, before)).toEqual([]);
  const unwell = checks.filter(({ status }) => status !== 'ok');
  return {
    checks,
    unwell: unwell.map(({ area, status, code }) => [area, status, code].filter(Boolean).join(' ')),
    text: doctorView(PIPE, { server: CLUSTER, checks }).join(' ').replace(/\s+/g, ' '),
  };
}

/** Its controller has just shown itself, and done nothing else. */
async function idleWorld() {
  const world = new World({ start: false });
  await finish(world, showPresence(world.runtime()));
  world.cluster.create(machineSet());
  return world;
}

test('a healthy installation passes in every area', async () => {
  const world = await World.running();
  world.kill();
  const { checks, unwell, text } = await doctor(world);
  expect(unwell).toEqual([]);
  expect(new Set(checks.map(({ area }) => area)).size).toBe(8);
  expect(text).toContain('microversions 2.1 to 2.93');
});

test("a slip in a set's fallback annotations is a warning", async () => {
  const world = await idleWorld();
  const annotations = { 'machineq.io/fallback-zone': 'az2', 'machineq.io/fallback-flavors': [...'abcdefghi'].join() };
  world.cluster.patch('machinesets', NS, 'workers', { spec: { template: { metadata: { annotations } } } });
  const { unwell, text } = await doctor(world);
  expect(unwell).toEqual(['specs warning IgnoredFields', 'specs warning IgnoredFields']);
  expect(text).toContain('Did you mean "machineq.io/fallback-zones"?');
  expect(text).toContain('only the first 8 of its 9 names');
});

test('many faults at once are all reported', async () => {
  const world = await idleWorld();
  world.cluster.deny({ verb: 'create', resource: 'pods', subresource: 'eviction' });
  world.cloud.settings.microversions.max = 42;
  world.cloud.settings.absentFromCatalog = ['cinder'];
  world.cloud.faults.serviceDown('glance');
  const file = parse(world.cloud.cloudsYaml());
  Object.assign(file.clouds.openstack, { verify: false }).auth.password = 'hunter2';
  world.cluster.create(sampleSecret('stale', { 'clouds.yaml': stringify(file) }));
  world.apply('a', { cloudsSecret: { name: 'stale' } });
  world.apply('b', { cloudsSecret: { name: 'absent' } });
  await finish(
    world,
    updateControls(world.runtime(), NS, (all) => ({ ...all, freezes: [{ cloud: 'stale/x', since: 0 }] })),
  );

  const { unwell, text } = await doctor(world);
  expect(unwell).toEqual([
    'rbac failed ClusterForbidden',
    'control warning Frozen',
    'credentials failed CloudUnsupported',
    'credentials failed CloudUnavailable',
    'credentials failed CloudUnsupported',
    'credentials warning',
    'credentials failed LoginFailed',
    'credentials failed SecretMissing',
  ]);
  expect(text).toContain('cannot create pods/eviction in the whole cluster, which is needed to drain a Node');
  expect(text).toContain('TLS verification is off');
  expect(text).toContain('machineq runbook LoginFailed');
  expect(text).not.toContain('hunter2');
});

test('rights follow the flags, and can be asked for a ServiceAccount', async () => {
  const world = await idleWorld();
  world.cluster.deny({ verb: 'patch', resource: 'secrets' });
  expect((await doctor(world)).unwell).toEqual([]);
  expect((await doctor(world, { protectSecrets: true })).unwell).toEqual(['rbac failed ClusterForbidden']);

  const reviews = calls('POST', /\/subjectaccessreviews$/);
  const response = { status: 201, headers: {}, body: '{"status":{"allowed":false}}' };
  world.network.inject({ when: reviews, fault: { kind: 'answer', response } });
  const { text } = await doctor(world, {}, { account: { namespace: 'ops', name: 'mq' } });
  expect(text).toContain('ServiceAccount ops/mq cannot watch machines.machine.openshift.io');
  expect(world.network.calls.find(({ request }) => reviews(request))!.request.body).toContain('serviceaccount:ops:mq');
});

test('a rival fails the check, unless it is to be taken over', async () => {
  const world = await idleWorld();
  world.cluster.create({
    apiVersion: LEASES.apiVersion,
    kind: 'Lease',
    metadata: { namespace: NS, name: 'cluster-api-provider-openstack-leader' },
    spec: {
      holderIdentity: 'stock',
      leaseDurationSeconds: 120,
      renewTime: new Date(world.clock.now()).toISOString().replace('Z', '000Z'),
    },
  });
  expect((await doctor(world)).unwell).toEqual(['control failed RivalController']);
  expect((await doctor(world, { takeOver: true })).unwell).toEqual(['control warning RivalController']);
});

test('before a switch-over, what would be refused is named, and alike objects are grouped', async () => {
  const world = new World({ start: false });
  world.cluster.create(sampleSecret('ct', { userData: 'x', postprocessor: 'ct' }));
  world.cluster.create(sampleSecret('loop', { userData: '{{ range .X }}' }));
  world.cluster.create(machineSet(0, { userDataSecret: { name: 'ct' } }));
  world.cluster.create(machineSet(0, { flavor: [3] }, 'broken'));
  for (const name of ['a', 'b']) {
    world.apply(name, { userDataSecret: { name: 'loop' } });
    world.patch(name, { spec: { providerID: `openstack:///${name}` } });
  }
  const { checks } = await doctor(world);
  expect(checks.filter(({ status }) => status !== 'ok')).toMatchObject([
    { area: 'control', status: 'warning', code: 'ControllerGone' },
    { area: 'specs', status: 'failed', objects: [`MachineSet ${NS}/broken`] },
    { area: 'user-data', status: 'failed', message: expect.stringContaining('postprocessor "ct"') },
    { area: 'user-data', status: 'warning', objects: [`Machine ${NS}/a`, `Machine ${NS}/b`] },
  ]);
});

test('a missing CRD hides nothing else', async () => {
  const world = await idleWorld();
  world.cluster.uninstall('machines');
  const { unwell, text } = await doctor(world);
  expect(unwell).toEqual(['crds failed ClusterRejected', 'specs failed ClusterRejected']);
  expect(text).toContain('Logged in');
});

test.each([
  [CLOUD, 'credentials failed CloudUnavailable'],
  [CLUSTER, 'cluster failed ClusterUnavailable'],
])('when %s never answers, that is the one failure, and the queues are still checked', async (origin, failure) => {
  const world = await idleWorld();
  world.network.inject({ when: ({ url }) => url.startsWith(origin), fault: { kind: 'hang' } });
  const { unwell, text } = await doctor(world);
  expect(unwell.filter((line) => !line.endsWith('skipped'))).toEqual([failure]);
  expect(text).toContain('All five answer');
});
