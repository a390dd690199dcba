import { describe, expect, test } from 'vitest';
import { RECORD_ANNOTATION } from '../../shared/lifecycle/record.ts';
import { MINUTE, SECOND } from '../../shared/platform/clock.ts';
import { readControls } from '../../shared/reconcile/safety/controls.ts';
import { DEFAULT_PASSWORD } from '../../shared/simulator/cloud/controls/setup.ts';
import { named } from '../support/named.ts';
import { type TenantApi, TenantWorld } from '../support/tenants.ts';
import { CLOUD, type Loose } from '../support/world.ts';

async function atRest(count: number, { api = 'openshift' as TenantApi, ownProject = false } = {}) {
  const world = new TenantWorld(api);
  for (const namespace of named('tenant', count)) world.addTenant(namespace, { ownProject });
  await world.settle();
  return world;
}

const urls = (calls: Loose[], pattern: RegExp) =>
  calls.map(({ request }) => request.url as string).filter((url) => pattern.test(url));

function breakServer(world: TenantWorld, namespace: string) {
  world.cloud.admin.setServerStatus(world.recordIn(namespace).attempt.serverId, 'SHUTOFF');
  return world.until(`${namespace} shows it`, () => world.recordIn(namespace).server.status === 'SHUTOFF', 0.75);
}

const blindIn = async (world: TenantWorld, namespace: string) => {
  const reading = readControls(world.runtime(), namespace);
  await world.runFor({ seconds: 1 });
  return Object.values((await reading).blindClouds ?? {}).map(({ cause }) => cause.code);
};

test.each<TenantApi>(['openshift', 'machineq'])(
  'tenants of %s with the same credentials share a scan, and a change is read only where it belongs',
  async (api) => {
    const world = await atRest(60, { api });
    // Long enough for a full list.
    for (let minute = 0; minute < 11; minute++) {
      const { cloud, cluster } = await world.callsDuring(() => world.runFor({ minutes: 1 }));
      expect(cloud).toHaveLength(2);
      expect(cluster.length).toBeLessThanOrEqual(60);
      expect(urls(cluster, /tenant-\d+\/(?!secrets)/)).toEqual([]);
    }

    const { cluster } = await world.callsDuring(() => breakServer(world, 'tenant-41'));
    expect(urls(cluster, /tenant-(?!41)\d+\/(?!secrets)/)).toEqual([]);
    world.cloud.admin.deleteServer(world.recordIn('tenant-7').attempt.serverId);
    await world.until('the deletion shows', () => world.recordIn('tenant-7').failure, 0.75);

    // Only a full list shows this.
    world.cloud.admin.deleteServer(world.recordIn('tenant-8').attempt.serverId);
    world.cloud.admin.archiveDeletedServers();
    await world.until('the archived server shows', () => world.recordIn('tenant-8').failure, 10.5);
  },
);

test('a server without a stamp is still traced to its namespace, and its Machines are not read at every full list', async () => {
  const world = await atRest(5);
  const { serverId } = world.recordIn('tenant-3').attempt;
  const { tags } = world.cloud.inventory().servers.find(({ id }) => id === serverId)!;
  world.cloud.admin.edit(serverId, { description: '', tags: tags.filter((tag) => tag.split(':').length === 2) });
  await breakServer(world, 'tenant-3');
  const lists = async () =>
    urls((await world.callsDuring(() => world.runFor({ minutes: 10 }))).cluster, /tenant-\d+\/machines\?/);
  expect(await lists()).toEqual([expect.stringContaining('tenant-3/')]);
  expect(await lists()).toEqual([]);
  world.cloud.admin.deleteServer(serverId);
  world.cloud.admin.archiveDeletedServers();
  await world.until('the archived server shows', () => world.recordIn('tenant-3').failure, 10.5);
});

test('210 projects are each listed every 30 s, spread out, with no new login', async () => {
  const world = await atRest(210, { ownProject: true });
  const perSecond: number[] = [];
  const fullPerMinute = Array<number>(10).fill(0);
  let clusterCalls = 0;
  for (let second = 0; second < 600; second++) {
    const { cloud, cluster } = await world.callsDuring(() => world.runFor({ seconds: 1 }));
    expect(urls(cloud, /servers\/detail/)).toHaveLength(cloud.length);
    perSecond.push(cloud.length);
    fullPerMinute[Math.floor(second / 60)]! += cloud.length - urls(cloud, /changes-since/).length;
    clusterCalls += cluster.length;
  }
  const sum = (counts: number[]) => counts.reduce((a, b) => a + b);
  expect([sum(perSecond), sum(fullPerMinute)]).toEqual([210 * 20, 210]);
  expect(Math.max(...perSecond)).toBeLessThanOrEqual(3 * (210 / 30));
  expect(Math.max(...fullPerMinute)).toBeLessThanOrEqual(2 * (210 / 10));
  expect(clusterCalls / 10).toBeLessThanOrEqual(60);
  await breakServer(world, 'tenant-100');
});

test('a cloud that is down costs its namespaces few calls, and each is told of the beginning and the end', async () => {
  const world = new TenantWorld('openshift', { stuckAfterMs: 2 * MINUTE });
  for (const namespace of named('tenant', 200)) world.addTenant(namespace);
  await world.settle();
  world.joinAll();
  await world.runFor({ minutes: 3 });
  const told = (state: string) =>
    world.logs.filter(({ message, code }) => code === 'CloudUnavailable' && message.startsWith(state)).length;
  const onLeases = async (minutes: number) =>
    urls((await world.callsDuring(() => world.runFor({ minutes }))).cluster, /tenant-\d+\/leases/).length;
  world.cloud.faults.serviceDown('nova');
  await world.runFor({ seconds: 40 });
  // Twenty notes in each of six rounds, at a read and a write each.
  expect(await onLeases(1)).toBeLessThanOrEqual(20 * 6 * 2);
  await world.until('all are told', () => told('Problem') === 200, 2);
  await world.runFor({ minutes: 1 });
  expect(await onLeases(5)).toBeLessThanOrEqual(2 * 200);
  world.cloud.faults.serviceUp('nova');
  await world.until('all are told of the end', () => told('Resolved') === 200, 3);
});

describe('a tenant whose record claims the project of others', () => {
  const OTHER = 'https://other.test';
  const secrets: Record<string, [(yaml: string, world: TenantWorld) => string, string]> = {
    'a wrong password': [(yaml) => yaml.replaceAll(DEFAULT_PASSWORD, 'wrong'), 'LoginFailed'],
    'a cloud that hangs': [(yaml) => yaml.replaceAll(CLOUD, OTHER), 'CloudUnavailable'],
    nonsense: [() => 'clouds: 7', 'CredentialsInvalid'],
  };

  test.each(Object.keys(secrets))('and whose Secret holds %s, gets nothing and blinds nobody', async (what) => {
    const [edit, code] = secrets[what]!;
    const world = await atRest(4);
    world.network.attach(OTHER, world.cloud);
    world.network.inject({ when: ({ url }) => url.startsWith(OTHER), fault: { kind: 'hang' } });
    // The first, in whose name the others' requests go.
    world.setCloudsYaml('tenant-0', edit(world.cloud.cloudsYaml(), world));
    await world.runFor({ minutes: 2 });
    world.cloud.admin.setServerStatus(world.recordIn('tenant-0').attempt.serverId, 'SHUTOFF');

    for (const namespace of ['tenant-1', 'tenant-2', 'tenant-3']) {
      const began = world.clock.now();
      const { cluster } = await world.callsDuring(() => breakServer(world, namespace));
      expect(world.clock.now() - began).toBeLessThanOrEqual(31 * SECOND);
      expect(urls(cluster, /tenant-0\/machines/)).toEqual([]);
      expect(await blindIn(world, namespace)).toEqual([]);
    }
    expect(await blindIn(world, 'tenant-0')).toEqual([code]);

    world.setCloudsYaml('tenant-0', world.cloud.cloudsYaml());
    await world.until('it sees again', () => world.recordIn('tenant-0').server.status === 'SHUTOFF', 2);
    await world.runFor({ minutes: 1 });
    expect(await blindIn(world, 'tenant-0')).toEqual([]);
  });

  test("and names another's Secret, is refused it", async () => {
    const world = await atRest(2);
    const record = world.recordIn('tenant-0');
    record.cloud.credentials.namespace = 'tenant-1';
    const annotations = { [RECORD_ANNOTATION]: JSON.stringify(record) };
    world.cluster.delete('secrets', 'tenant-0', 'openstack-cloud-credentials');
    world.cluster.patch('machines', 'tenant-0', 'worker-0', { metadata: { annotations } });
    world.cloud.admin.setServerStatus(record.attempt.serverId, 'SHUTOFF');
    await breakServer(world, 'tenant-1');
    await world.runFor({ minutes: 1 });
    expect(await blindIn(world, 'tenant-0')).toEqual(['SecretNamespaceRefused']);
    expect(world.recordIn('tenant-0').server.status).toBe('ACTIVE');
  });
});

test('a rotation that revokes the old password loses no scan', async () => {
  const world = await atRest(40);
  world.cloud.setup.changePassword('the-new-one');
  const rotated = world.cloud.cloudsYaml().replaceAll(DEFAULT_PASSWORD, 'the-new-one');
  for (const namespace of named('tenant', 40)) world.setCloudsYaml(namespace, rotated);
  await world.runFor({ minutes: 6 });
  await breakServer(world, 'tenant-39');
  expect(world.logs.filter(({ message }) => message.startsWith('Cloud scan failed'))).toEqual([]);
});

test('without the right to list Leases, it reads each, and says so once', async () => {
  const world = new TenantWorld('openshift', { start: false });
  const body = JSON.stringify({ kind: 'Status', code: 403, reason: 'Forbidden', message: 'leases is forbidden' });
  world.network.inject({
    when: ({ url }) => url.includes('/leases?'),
    fault: { kind: 'answer', response: { status: 403, headers: {}, body } },
  });
  world.start();
  world.addTenant('tenant-0');
  await world.settle();
  const { cluster } = await world.callsDuring(() => world.runFor({ seconds: 30 }));
  expect(urls(cluster, /tenant-0\/leases\/machineq-controls/)).toHaveLength(3);
  expect(world.logs.filter(({ message }) => message.includes('Leases by itself'))).toHaveLength(1);
});
