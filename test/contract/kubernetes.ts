import { expect, test } from 'vitest';
import type { Json } from './kubernetes-api.ts';
import { builtInKindsContract } from './kubernetes-built-ins.ts';
import {
  type ClusterUnderTest,
  failure,
  GROUP,
  invalid,
  type Scratch,
  scratchNamespace,
} from './kubernetes-scratch.ts';

const FINALIZER = 'example.com/hold';

/** What machineq relies on in a Kubernetes API server that serves OpenShift's Machines. */
export function kubernetesContract(server: ClusterUnderTest) {
  const scratch = scratchNamespace(server);
  machinesContract(scratch);
  builtInKindsContract(scratch);
}

function machinesContract({ api, namespace, machines, names, pass }: Scratch) {
  const machine = (metadata: Json) => ({
    apiVersion: `${GROUP}/v1beta1`,
    kind: 'Machine',
    metadata,
    spec: { providerSpec: { value: { flavor: 'small' } } },
  });
  const create = (name: string, metadata = {}) => api.ok('POST', machines, machine({ name, ...metadata }));

  test('a create fills in the metadata and drops the status', async () => {
    const { status, body } = await api.call('POST', machines, {
      ...machine({ generateName: 'w-', labels: {} }),
      status: { phase: 'Running' },
    });
    expect(status).toBe(201);
    expect(body.metadata).toMatchObject({ namespace, generation: 1, name: expect.stringMatching(/^w-\w{5}$/) });
    expect(body.metadata.uid).toMatch(/^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/);
    expect([body.status, body.metadata.labels]).toEqual([undefined, undefined]);
    expect(await api.ok('GET', `${machines}/${body.metadata.name}`)).toEqual(body);
  });

  test('a create is refused for a taken name, a bad name or a missing namespace', async () => {
    await create('a');
    expect(await api.call('POST', machines, machine({ name: 'a' }))).toMatchObject(
      failure(409, 'AlreadyExists', { message: `machines.${GROUP} "a" already exists` }),
    );
    expect(await api.call('POST', machines, machine({ name: 'A_' }))).toMatchObject(invalid('metadata.name'));
    expect(
      await api.call('POST', machines.replace(namespace, `${namespace}-not`), machine({ name: 'a' })),
    ).toMatchObject(failure(404, 'NotFound', { details: { kind: 'namespaces' } }));
  });

  test('a missing object gets a Status, and a missing resource only plain text', async () => {
    const missing = failure(404, 'NotFound', {
      message: `machines.${GROUP} "a" not found`,
      details: { name: 'a', group: GROUP, kind: 'machines' },
    });
    expect(await api.call('GET', `${machines}/a`)).toMatchObject(missing);
    expect(await api.call('PATCH', `${machines}/a/status`, {})).toMatchObject(missing);
    expect(await api.call('DELETE', `${machines}/a`)).toMatchObject(missing);
    expect(await api.call('GET', '/apis/absent.example.com/v1/things')).toEqual({
      status: 404,
      body: '404 page not found\n',
    });
  });

  test('a wrong token is refused', async () => {
    expect(await api.call('GET', machines, undefined, { authorization: 'Bearer wrong' })).toMatchObject(
      failure(401, 'Unauthorized'),
    );
  });

  test('spec and status are written apart, and only the spec counts as a generation', async () => {
    await create('a');
    const patch = (id: string) => ({ metadata: { labels: { id } }, spec: { providerID: id }, status: { phase: id } });
    expect(await api.ok('PATCH', `${machines}/a`, patch('one'))).not.toHaveProperty('status');
    expect(await api.ok('PATCH', `${machines}/a/status`, patch('two'))).toMatchObject({
      metadata: { generation: 2, labels: { id: 'one' } },
      spec: { providerID: 'one' },
      status: { phase: 'two' },
    });
    const { metadata } = await api.ok('PATCH', `${machines}/a`, { metadata: { labels: { id: null } } });
    expect([metadata.generation, metadata.labels]).toEqual([2, undefined]);
  });

  test('a write that changes nothing keeps the resourceVersion', async () => {
    const created = await create('a', { labels: { x: '1', y: '2' } });
    const patched = await api.ok('PATCH', `${machines}/a`, { metadata: { labels: { y: '2', z: null } } });
    const replaced = await api.ok('PUT', `${machines}/a`, created);
    expect([patched, replaced]).toEqual([created, created]);
  });

  test.each(['', '/status'])('a stale resourceVersion conflicts on machines%s', async (suffix) => {
    const stale = await create('a');
    const patch = {
      metadata: { resourceVersion: stale.metadata.resourceVersion, labels: { x: '1' } },
      status: { phase: 'Running' },
    };
    await api.ok('PATCH', `${machines}/a${suffix}`, patch);
    const conflict = failure(409, 'Conflict', { message: expect.stringContaining('the object has been modified') });
    expect(await api.call('PATCH', `${machines}/a${suffix}`, patch)).toMatchObject(conflict);
    expect(await api.call('PUT', `${machines}/a${suffix}`, stale)).toMatchObject(conflict);
  });

  test('a uid guards against a namesake, except in a status patch', async () => {
    const { uid, resourceVersion } = (await create('a')).metadata;
    await api.ok('DELETE', `${machines}/a`);
    const current = await create('a');
    const conflict = failure(409, 'Conflict');
    expect
      .soft(await api.call('PUT', `${machines}/a`, { ...current, metadata: { ...current.metadata, uid } }))
      .toMatchObject(conflict);
    expect.soft(await api.call('DELETE', `${machines}/a`, { preconditions: { uid } })).toMatchObject(conflict);
    expect
      .soft(await api.call('DELETE', `${machines}/a`, { preconditions: { resourceVersion } }))
      .toMatchObject(conflict);
    expect
      .soft(await api.call('PATCH', `${machines}/a`, { metadata: { uid, resourceVersion } }))
      .toMatchObject(conflict);
    expect.soft(await api.call('PATCH', `${machines}/a`, { metadata: { uid } })).toMatchObject(invalid('metadata.uid'));
    expect
      .soft(await api.call('PATCH', `${machines}/a/status`, { metadata: { uid }, status: { phase: 'Failed' } }))
      .toMatchObject({ status: 200, body: { status: { phase: 'Failed' } } });
  });

  test('a PUT needs a resourceVersion, and a patch a known format', async () => {
    await create('a');
    expect(await api.call('PUT', `${machines}/a`, machine({ name: 'a' }))).toMatchObject(
      invalid('metadata.resourceVersion'),
    );
    expect(await api.call('PATCH', `${machines}/a`, {}, { 'content-type': 'application/json' })).toMatchObject(
      failure(415, 'UnsupportedMediaType'),
    );
  });

  test('label values and the size of annotations are checked', async () => {
    await create('a');
    const patch = (metadata: Json) => api.call('PATCH', `${machines}/a`, { metadata });
    for (const x of ['two words', '-a', 'a'.repeat(64)])
      expect(await patch({ labels: { x } })).toMatchObject(invalid('metadata.labels'));
    for (const x of ['', 'm1.Small_2', 'a'.repeat(63)]) expect((await patch({ labels: { x } })).status).toBe(200);
    expect((await patch({ annotations: { x: 'a'.repeat(256 * 1024 - 1) } })).status).toBe(200);
    expect(await patch({ annotations: { x: 'é'.repeat(128 * 1024) } })).toMatchObject(invalid('metadata.annotations'));
  });

  test('a finalizer holds a deleted object, and none can be added then', async () => {
    await create('a', { finalizers: [FINALIZER] });
    const { metadata } = await api.ok('DELETE', `${machines}/a`);
    expect(metadata).toMatchObject({
      generation: 2,
      deletionGracePeriodSeconds: 0,
      deletionTimestamp: expect.any(String),
    });
    expect((await api.ok('DELETE', `${machines}/a`)).metadata).toEqual(metadata);
    expect(
      await api.call('PATCH', `${machines}/a`, { metadata: { finalizers: [FINALIZER, 'example.com/more'] } }),
    ).toMatchObject(invalid('metadata.finalizers'));
    await api.ok('PATCH', `${machines}/a`, { metadata: { finalizers: [] } });
    expect((await api.call('GET', `${machines}/a`)).status).toBe(404);
  });

  test('the pages of a list show one moment', async () => {
    for (const name of ['c', 'a', 'd', 'b']) await create(name);
    const first = await api.ok('GET', `${machines}?limit=2`);
    await api.ok('DELETE', `${machines}/c`);
    await create('e');
    const second = await api.ok('GET', `${machines}?limit=2&continue=${first.metadata.continue}`);
    expect([...first.items, ...second.items].map((item) => item.metadata.name)).toEqual(['a', 'b', 'c', 'd']);
    expect(second).toMatchObject({
      kind: 'MachineList',
      metadata: { continue: '', resourceVersion: first.metadata.resourceVersion },
    });
  });

  test('lists select by label and by field, in one namespace or all', async () => {
    await create('a', { labels: { role: 'web', gpu: '' } });
    await create('b', { labels: { role: 'db' } });
    await create('c');
    const selections = {
      'role=web': 'a',
      'role!=web': 'bc',
      role: 'ab',
      '!gpu,role': 'b',
      'role in (web, db),gpu': 'a',
      'role notin (db)': 'ac',
    };
    for (const [selector, expected] of Object.entries(selections)) {
      expect(await names(`${machines}?labelSelector=${encodeURIComponent(selector)}`), selector).toEqual([...expected]);
    }
    expect(
      await names(`/apis/${GROUP}/v1beta1/machines?fieldSelector=metadata.namespace=${namespace},metadata.name!=b`),
    ).toEqual(['a', 'c']);
    expect(await api.call('GET', `${machines}?fieldSelector=spec.providerID=x`)).toMatchObject(
      failure(400, 'BadRequest'),
    );
  });

  test('a watch replays from a resourceVersion, follows its selection, and ends on time', async () => {
    const { resourceVersion } = (await create('a', { labels: { in: 'yes' } })).metadata;
    await api.ok('PATCH', `${machines}/a`, { spec: { providerID: 'x' } });
    const read = await api.watch(
      `${machines}?watch=true&timeoutSeconds=2&labelSelector=in&resourceVersion=${resourceVersion}`,
    );
    await create('b');
    await api.ok('PATCH', `${machines}/b`, { metadata: { labels: { in: 'yes' } } });
    await api.ok('PATCH', `${machines}/a`, { metadata: { labels: null } });
    await api.ok('DELETE', `${machines}/b`);
    await pass(2000);
    expect((await read()).map(({ type, object }) => `${type} ${object.metadata.name}`)).toEqual([
      'MODIFIED a',
      'ADDED b',
      'DELETED a',
      'DELETED b',
    ]);
  });

  // A watch with no resourceVersion is not part of the contract: Kubernetes 1.34 refuses it on an older etcd.
  test('a watch continues a list, and leaves a bookmark before it ends', async () => {
    const { resourceVersion } = (await api.ok('GET', machines)).metadata;
    const query = `watch=true&timeoutSeconds=5&allowWatchBookmarks=true&resourceVersion=${resourceVersion}`;
    const read = await api.watch(`${machines}?${query}`);
    await create('a');
    await pass(5000);
    const events = await read();
    expect(events[0]).toMatchObject({ type: 'ADDED', object: { metadata: { name: 'a' } } });
    expect(events.at(-1)).toMatchObject({
      type: 'BOOKMARK',
      object: { kind: 'Machine', metadata: { resourceVersion: expect.stringMatching(/^\d+$/) } },
    });
  });

  test('the server describes itself, and what the caller may do', async () => {
    expect((await api.ok('GET', '/version')).gitVersion).toMatch(/^v1\.\d+/);
    expect((await api.ok('GET', '/apis')).groups).toContainEqual(expect.objectContaining({ name: GROUP }));
    expect((await api.ok('GET', `/apis/${GROUP}/v1beta1`)).resources).toContainEqual(
      expect.objectContaining({ name: 'machines', kind: 'Machine', namespaced: true }),
    );
    const review = { spec: { resourceAttributes: { verb: 'patch', group: GROUP, resource: 'machines' } } };
    expect(await api.call('POST', '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews', review)).toMatchObject({
      status: 201,
      body: { status: { allowed: true } },
    });
  });

  test('a list can be had as a table of printer columns', async () => {
    await create('a', { labels: { [`${GROUP}/zone`]: 'az1' } });
    const table = await api.ok('GET', machines, undefined, { accept: 'application/json;as=Table;v=v1;g=meta.k8s.io' });
    const row = Object.fromEntries(
      table.columnDefinitions.map(({ name }: Json, at: number) => [name, table.rows[0].cells[at]]),
    );
    expect(row).toMatchObject({ Name: 'a', Zone: 'az1', Phase: null, Age: expect.stringMatching(/^\d+s$/) });
  });
}
