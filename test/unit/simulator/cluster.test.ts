import { beforeEach, expect, test } from 'vitest';
import { NoAnswer } from '../../../shared/platform/transport.ts';
import { SimulatedCluster } from '../../../shared/simulator/cluster/cluster.ts';
import { rawApi } from '../../contract/kubernetes-api.ts';
import { seededRandom } from '../../support/seeded-random.ts';
import { SimulatedNetwork } from '../../support/simulated-network.ts';
import { VirtualClock } from '../../support/virtual-clock.ts';

const MACHINES = '/apis/machine.openshift.io/v1beta1/namespaces/fleet/machines';
let clock: VirtualClock;
let cluster: SimulatedCluster;
let api: ReturnType<typeof rawApi>;

beforeEach(() => {
  const origin = 'https://cluster.test';
  clock = new VirtualClock();
  cluster = new SimulatedCluster({ clock, random: seededRandom(1) });
  const transport = new SimulatedNetwork({ clock });
  transport.attach(origin, cluster);
  api = rawApi({ transport, origin, token: 'any' });
});

const create = (name: string, more = {}) =>
  cluster.create({
    apiVersion: 'machine.openshift.io/v1beta1',
    kind: 'Machine',
    metadata: { name, namespace: 'fleet' },
    ...more,
  });

test('the direct helpers and HTTP see the same objects, and only HTTP writes are counted', async () => {
  create('a', { status: { phase: 'Running' } });
  cluster.patch('machines', 'fleet', 'a', { spec: { providerID: 'x' } });
  const patched = await api.ok('PATCH', `${MACHINES}/a/status`, { status: { errorReason: 'y' } });
  expect(patched).toMatchObject({ spec: { providerID: 'x' }, status: { phase: 'Running', errorReason: 'y' } });
  expect(cluster.list('machines')).toEqual([patched]);
  expect(() => (cluster.get('machines', 'fleet', 'a')!.spec!.providerID = 'z')).toThrow(TypeError);
  cluster.delete('machines', 'fleet', 'a');
  expect(cluster.get('machines', 'fleet', 'a')).toBeUndefined();
  expect([cluster.writes, [...cluster.writeCounts]]).toEqual([1, [['machines/status', 1]]]);
});

test("Cluster API's Machines are apart from OpenShift's", async () => {
  create('a', { apiVersion: 'cluster.x-k8s.io/v1beta1' });
  expect([cluster.list('machines').length, cluster.list('machines.cluster.x-k8s.io').length]).toEqual([0, 1]);
  const { items } = await api.ok('GET', '/apis/cluster.x-k8s.io/v1beta1/machines');
  expect(items).toMatchObject([{ apiVersion: 'cluster.x-k8s.io/v1beta1' }]);
});

test('a listener may write, and later listeners still hear changes in order', () => {
  const heard: string[] = [];
  cluster.onChange(({ type, plural, object }) => {
    if (type === 'ADDED' && plural === 'machines') cluster.delete(plural, 'fleet', object.metadata.name);
  });
  cluster.onChange(({ type, plural }) => heard.push(`${type} ${plural}`));
  create('a');
  expect(heard).toEqual(['ADDED namespaces', 'ADDED machines', 'DELETED machines']);
});

test('after a compaction, old watches and page tokens get 410', async () => {
  const { resourceVersion } = create('a').metadata;
  create('b');
  const page = await api.ok('GET', `${MACHINES}?limit=1`);
  create('c');
  cluster.compact();
  const read = await api.watch(`${MACHINES}?watch=true&resourceVersion=${resourceVersion}`);
  expect(await read()).toMatchObject([{ type: 'ERROR', object: { code: 410, reason: 'Expired' } }]);
  expect((await api.call('GET', `${MACHINES}?continue=${page.metadata.continue}`)).status).toBe(410);
});

test('a watch with no resourceVersion starts with what exists', async () => {
  create('a');
  const read = await api.watch(`${MACHINES}?watch=true&timeoutSeconds=1`);
  await clock.advance(1000);
  expect(await read()).toMatchObject([{ type: 'ADDED', object: { metadata: { name: 'a' } } }]);
});

test('going down breaks watches and answers 503', async () => {
  const read = await api.watch(`${MACHINES}?watch=true`);
  cluster.down = true;
  await expect(read()).rejects.toThrow(NoAnswer);
  expect([cluster.openWatches, (await api.call('GET', MACHINES)).status]).toEqual([0, 503]);
  cluster.down = false;
  expect((await api.call('GET', MACHINES)).status).toBe(200);
});

test('an uninstalled resource is a plain 404, and comes back empty', async () => {
  create('a');
  cluster.uninstall('machines');
  expect(await api.call('GET', `${MACHINES}/a`)).toEqual({ status: 404, body: '404 page not found\n' });
  cluster.install('machines');
  expect((await api.ok('GET', MACHINES)).items).toEqual([]);
});

test('a denied verb gets 403, and an access review says so', async () => {
  const allow = cluster.deny({ verb: 'list', resource: 'machines' });
  const allowed = async (verb: string) => {
    const review = { spec: { resourceAttributes: { verb, group: 'machine.openshift.io', resource: 'machines' } } };
    return (await api.ok('POST', '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews', review)).status.allowed;
  };
  expect([await allowed('list'), await allowed('get')]).toEqual([false, true]);
  expect(await api.call('GET', MACHINES)).toMatchObject({ status: 403, body: { reason: 'Forbidden' } });
  allow();
  expect((await api.call('GET', MACHINES)).status).toBe(200);
});

test('5,000 Machines page and watch correctly while history is trimmed', async () => {
  for (let index = 0; index < 5000; index++) create(`m-${index}`);
  const names = new Set<string>();
  let page = { continue: '', resourceVersion: '' };
  for (const round of ['a', 'b', 'c']) {
    for (const { metadata } of cluster.list('machines'))
      cluster.patch('machines', 'fleet', metadata.name, { spec: { round } });
  }
  do {
    const { items, metadata } = await api.ok('GET', `${MACHINES}?limit=500&continue=${page.continue}`);
    for (const item of items) names.add(item.metadata.name);
    page = metadata;
  } while (page.continue);
  expect(names.size).toBe(5000);

  cluster.delete('machines', 'fleet', 'm-7');
  const read = await api.watch(`${MACHINES}?watch=true&timeoutSeconds=1&resourceVersion=${page.resourceVersion}`);
  await clock.advance(1000);
  expect(await read()).toMatchObject([{ type: 'DELETED', object: { metadata: { name: 'm-7' } } }]);
});

test('a webhook may refuse a write, be down, or edit it, and sees none by the direct helpers', async () => {
  create('a');
  const annotate = () => api.call('PATCH', `${MACHINES}/a`, { metadata: { annotations: { kept: '1', lost: '2' } } });
  let remove = cluster.admit(() => ({ refuse: 'not today' }));
  const denied = { status: 403, body: { message: expect.stringContaining('denied the request: not today') } };
  expect([await annotate(), await api.call('DELETE', `${MACHINES}/a`)]).toMatchObject([denied, denied]);
  create('b');
  remove();
  remove = cluster.admit(() => 'down');
  expect(await annotate()).toMatchObject({ status: 500, body: { reason: 'InternalError' } });
  remove();
  cluster.admit(({ object }) => void delete object.metadata.annotations?.lost);
  const { metadata } = (await annotate()).body;
  expect(metadata.annotations).toEqual({ kept: '1' });
  expect((await annotate()).body.metadata.resourceVersion).toBe(metadata.resourceVersion);
});

test('a deleted namespace takes nothing new, loses its objects, and goes with the last of them', async () => {
  create('a');
  create('held', { metadata: { name: 'held', namespace: 'fleet', finalizers: ['example.com/hold'] } });
  cluster.deleteNamespace('fleet');
  const secret = await api.call('POST', '/api/v1/namespaces/fleet/secrets', { metadata: { name: 'new' } });
  expect(secret).toMatchObject({ status: 403, body: { details: { causes: [{ reason: 'NamespaceTerminating' }] } } });
  expect(cluster.list('machines')).toMatchObject([{ metadata: { name: 'held', deletionGracePeriodSeconds: 0 } }]);
  expect(cluster.get('namespaces', undefined, 'fleet')?.status).toEqual({ phase: 'Terminating' });
  cluster.patch('machines', 'fleet', 'held', { metadata: { finalizers: null } });
  expect(cluster.get('namespaces', undefined, 'fleet')).toBeUndefined();
});
