import { expect, test } from 'vitest';
import { sampleSecret } from '../../../shared/simulator/samples.ts';
import { answer, cloudWrites, DISKS, provision, remove } from '../../support/requests.ts';
import { calls, CLOUD, type Loose, NOTHING, NS, ON_LAMBDA, World } from '../../support/world.ts';

const CREDENTIALS = 'openstack-cloud-credentials';
const EVERYTHING = { trunk: true, ...DISKS };

test('the credentials Secret is deleted just before its Machines, and they still go', async () => {
  const world = await World.running(['a', 'b'], EVERYTHING);
  world.cluster.delete('secrets', NS, CREDENTIALS);
  world.cluster.delete('secrets', NS, 'worker-user-data');
  await remove(world, 'a', 'b');
  expect(world.counts()).toEqual(NOTHING);
  expect(world.cluster.get('secrets', NS, CREDENTIALS)).toBeUndefined();
});

test.runIf(ON_LAMBDA)('a Secret that no running function has read outlasts its Machines, and no more', async () => {
  const world = await World.running(['a', 'b']);
  world.cluster.delete('secrets', NS, CREDENTIALS);
  for (const name of ['a', 'b']) {
    expect(world.cluster.get('secrets', NS, CREDENTIALS)).toBeDefined();
    world.restart();
    await remove(world, name);
  }
  expect(world.counts()).toEqual(NOTHING);
  expect(world.cluster.get('secrets', NS, CREDENTIALS)).toBeUndefined();
});

test.runIf(ON_LAMBDA)(
  'a role that may not protect Secrets goes on working, and the log says what it lacks',
  async () => {
    const world = new World();
    const allow = world.cluster.deny({ resource: 'secrets', verb: 'patch' });
    await provision(world, {}, 'a');
    await remove(world, 'a');
    await provision(world, {}, 'b');
    expect(world.logs.find(({ level }) => level === 'warn').message).toContain(`${NS}/${CREDENTIALS} is not protected`);

    allow();
    await world.runFor({ minutes: 15 });
    world.cluster.delete('secrets', NS, CREDENTIALS);
    world.restart();
    await remove(world, 'b');
    expect(world.counts()).toEqual(NOTHING);
  },
);

test.runIf(ON_LAMBDA)('the Secret of Machines at rest is protected after an upgrade', async () => {
  const world = new World({ start: false });
  world.start({ policy: { protectSecrets: false } });
  await provision(world);
  world.join('worker-1');
  await world.runFor({ minutes: 5 });
  world.restart();
  await world.until(
    'it has the finalizer',
    () => world.cluster.get<Loose>('secrets', NS, CREDENTIALS).metadata.finalizers,
    15,
  );
});

test('with the Secret gone and nothing remembered, the finalizer stays until the Secret is back', async () => {
  const world = await World.running(['worker-1'], {}, { policy: { protectSecrets: false } });
  world.cluster.delete('secrets', NS, CREDENTIALS);
  world.restart();
  world.delete('worker-1');
  expect((await world.heldBy('worker-1', 'SecretMissing')).message).toContain(`${NS}/${CREDENTIALS}`);
  await world.runFor({ minutes: 30 });
  expect(world.machine('worker-1').metadata.finalizers).toHaveLength(1);

  world.cluster.create(sampleSecret(CREDENTIALS, { 'clouds.yaml': world.cloud.cloudsYaml() }));
  await world.gone('worker-1');
  expect(world.counts()).toEqual(NOTHING);
});

test.each([
  ['SecretMissing', { cloudsSecret: { name: 'never' } }],
  ['SecretMissing', { userDataSecret: { name: 'never' } }],
  ['CredentialsInvalid', { cloudName: 'never' }],
  ['SecretNamespaceRefused', { cloudsSecret: { name: CREDENTIALS, namespace: 'elsewhere' } }],
  ['InvalidConfiguration', { cloudsSecret: null }],
])('a Machine that never got past %s is deleted without the cloud: %j', async (reason, spec) => {
  const world = new World();
  world.apply('worker-1', spec);
  await world.heldBy('worker-1', reason);
  await remove(world, 'worker-1');
  expect(world.cloud.calls.total).toBe(0);
});

test.each([
  ['names what does not exist', { networks: [{ filter: { name: 'nope' } }], image: 'nope', serverGroupName: 'new' }],
  ['no longer asks for what was made', { trunk: null, rootVolume: null, additionalBlockDevices: null }],
  ['is malformed', { networks: 'all', flavor: 7, cloudsSecret: null }],
])('a running Machine whose spec %s is deleted in full, with no look-up', async (_what, edit) => {
  const world = await World.running(['worker-1'], EVERYTHING);
  world.edit('worker-1', edit);
  const earlier = world.network.calls.length;
  await remove(world, 'worker-1');

  const urls = world.network.calls.slice(earlier).map(({ request }) => request.url);
  expect(urls.filter((url) => /\/(images|flavors|networks|subnets|os-server-groups)\b/.test(url))).toEqual([]);
  expect(world.counts()).toEqual(NOTHING);
});

test.each(['ACTIVE', 'ERROR', 'SHUTOFF'])(
  'a slow %s server goes first, then its trunk, then its port, with no detach',
  async (status) => {
    const world = await World.running(['worker-1'], { trunk: true });
    world.cloud.admin.setServerStatus(world.server('worker-1').id, status);
    world.cloud.timings.deleteServer = 100_000;
    const earlier = cloudWrites(world).length;
    await remove(world, 'worker-1');

    expect([...new Set(cloudWrites(world).slice(earlier))]).toEqual([
      'DELETE servers',
      'DELETE trunks',
      'DELETE ports',
    ]);
    expect(world.network.calls.filter((call) => call.status === 409 && call.request.url.startsWith(CLOUD))).toEqual([]);
    expect(world.counts()).toEqual(NOTHING);
  },
);

test('a trunk that is still in use is waited for, and a port that is missing by then is done', async () => {
  const world = await World.running(['worker-1'], { trunk: true });
  const fault = answer(409, { NeutronError: { type: 'TrunkInUse', message: 'Trunk is currently in use.' } });
  world.network.inject({ when: calls('DELETE', /\/trunks\//), fault });
  world.delete('worker-1');
  await world.heldBy('worker-1', 'ResourceInUse');
  await world.runFor({ minutes: 5 });
  expect(world.counts()).toEqual({ ...NOTHING, ports: 1, trunks: 1 });

  world.cloud.admin.deletePort(world.cloud.inventory().ports[0]!.id);
  await world.gone('worker-1');
});

test.each(['with', 'without'])(
  'a paused Machine is moved %s its record, deleted and unpaused, and nothing is left',
  async (record) => {
    const world = new World();
    world.cloud.settings.membersMayChooseFloatingIp = true;
    await provision(world, { ...EVERYTHING, floatingIP: '198.18.0.50' });
    world.patch('worker-1', { metadata: { annotations: { 'cluster.x-k8s.io/paused': '' } } });
    await world.runFor({ seconds: 5 });
    const { apiVersion, kind, metadata, spec }: Loose = structuredClone(world.machine('worker-1'));
    world.patch('worker-1', { metadata: { finalizers: null } });
    world.delete('worker-1');
    if (record === 'without') delete metadata.annotations['machineq.io/record'];
    world.cluster.create({
      apiVersion,
      kind,
      metadata: { ...metadata, uid: undefined, resourceVersion: undefined },
      spec,
    });
    expect(world.machine('worker-1').metadata.uid).not.toBe(metadata.uid);

    const before = world.cloud.inventory();
    world.delete('worker-1');
    await world.runFor({ minutes: 20 });
    expect(world.cloud.inventory()).toEqual(before);

    world.patch('worker-1', { metadata: { annotations: { 'cluster.x-k8s.io/paused': null } } });
    await world.gone('worker-1');
    expect(world.counts()).toEqual(NOTHING);
  },
);
