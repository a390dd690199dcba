import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import type { Json } from './kubernetes-api.ts';
import { failure, invalid, type Scratch } from './kubernetes-scratch.ts';

/** The rules of Secrets, Leases, Events, Nodes and Pods. */
export function builtInKindsContract({ api, namespace, core, budgets, leases, names }: Scratch) {
  async function createPod(name: string, nodeName = `${namespace}-node`) {
    const spec = { nodeName, containers: [{ name: 'main', image: 'none' }] };
    await api.ok('POST', `${core}/pods`, { metadata: { name, labels: { app: 'web' } }, spec });
    const status = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };
    await api.ok('PATCH', `${core}/pods/${name}/status`, { status });
  }
  const evict = (name: string, deleteOptions?: Json) =>
    api.call('POST', `${core}/pods/${name}/eviction`, {
      apiVersion: 'policy/v1',
      kind: 'Eviction',
      metadata: { name },
      deleteOptions,
    });

  test('pods can be listed by node', async () => {
    await createPod('here');
    await createPod('there', 'another-node');
    const { items } = await api.ok('GET', `/api/v1/pods?fieldSelector=spec.nodeName=${namespace}-node`);
    expect(items.map((pod: Json) => [pod.metadata.name, pod.kind])).toEqual([['here', undefined]]);
  });

  test("a Secret's stringData becomes data", async () => {
    const secret = await api.ok('POST', `${core}/secrets`, {
      metadata: { name: 'a' },
      data: { x: 'eA==' },
      stringData: { y: 'é' },
    });
    expect([secret.type, secret.data, secret.stringData]).toEqual(['Opaque', { x: 'eA==', y: 'w6k=' }, undefined]);
  });

  test("a Lease's times need microseconds, and a PUT makes a missing one", async () => {
    const lease = (renewTime: string) => ({ metadata: { name: 'a' }, spec: { holderIdentity: 'me', renewTime } });
    const valid = lease('2026-01-01T00:00:00.000000Z');
    expect(await api.call('POST', leases, lease('2026-01-01T00:00:00.000Z'))).toMatchObject(failure(400, 'BadRequest'));
    const { status, body } = await api.call('PUT', `${leases}/a`, valid);
    expect(status).toBe(201);
    expect(await api.call('PUT', `${leases}/a`, valid)).toMatchObject(invalid('metadata.resourceVersion'));
    expect(await api.ok('DELETE', `${leases}/a`)).toMatchObject({
      kind: 'Status',
      status: 'Success',
      details: { uid: body.metadata.uid },
    });
    expect(await api.call('PUT', `${leases}/a`, body)).toMatchObject(failure(409, 'Conflict'));
  });

  test("an Event lives in its object's namespace", async () => {
    const event = (namespace: string) => ({
      metadata: { generateName: 'a.' },
      involvedObject: { kind: 'Machine', name: 'a', namespace },
      reason: 'Created',
    });
    expect(await api.call('POST', `${core}/events`, event('other'))).toMatchObject(invalid('involvedObject.namespace'));
    await api.ok('POST', `${core}/events`, event(namespace));
    expect(await names(`${core}/events?fieldSelector=involvedObject.name=a,reason=Created`)).toHaveLength(1);
  });

  test('a Node keeps the status it is created with, and its provider id', async () => {
    const node = `/api/v1/nodes/${namespace}`;
    const status = { addresses: [{ type: 'InternalIP', address: '192.0.2.1' }] };
    expect(
      await api.ok('POST', '/api/v1/nodes', {
        metadata: { name: namespace },
        spec: { providerID: 'test:///a' },
        status,
      }),
    ).toMatchObject({ status });
    expect
      .soft(await api.call('PATCH', node, { spec: { providerID: 'test:///b' } }))
      .toMatchObject(invalid('spec.providerID'));
    expect(await api.ok('DELETE', node)).toMatchObject({ kind: 'Status', status: 'Success' });
  });

  test('evictions spend a disruption budget, and are then refused', async () => {
    await createPod('a');
    await createPod('b');
    await api.ok('POST', budgets, {
      metadata: { name: 'web' },
      spec: { minAvailable: 1, selector: { matchLabels: { app: 'web' } } },
    });
    const status = {
      observedGeneration: 1,
      disruptionsAllowed: 1,
      currentHealthy: 2,
      desiredHealthy: 1,
      expectedPods: 2,
    };
    // What a real disruption controller writes too. It may first write an outdated count, so the eviction is repeated.
    await api.ok('PATCH', `${budgets}/web/status`, { status });

    await expect.poll(() => evict('a')).toMatchObject({ status: 201, body: { kind: 'Status', status: 'Success' } });
    expect((await api.ok('GET', `${budgets}/web`)).status.disruptionsAllowed).toBe(0);
    await api.ok('PATCH', `${budgets}/web/status`, { status: { currentHealthy: 1 } });
    expect(await evict('b')).toMatchObject(
      failure(429, 'TooManyRequests', {
        message: "Cannot evict pod as it would violate the pod's disruption budget.",
        details: {
          causes: [
            {
              reason: 'DisruptionBudget',
              message: 'The disruption budget web needs 1 healthy pods and has 1 currently',
            },
          ],
        },
      }),
    );
    await api.ok('PATCH', `${core}/pods/b/status`, { status: { phase: 'Succeeded' } });
    expect((await evict('b')).status).toBe(201);
    expect(await evict('b')).toMatchObject(failure(404, 'NotFound'));
  });

  test('a namespace that is being deleted takes no new object and no eviction', async () => {
    const doomed = `${core}-doomed`;
    await api.ok('POST', '/api/v1/namespaces', { metadata: { name: `${namespace}-doomed` } });
    const pod = (name: string) => ({
      metadata: { name },
      spec: { nodeName: 'any', containers: [{ name: 'main', image: 'none' }] },
    });
    await api.ok('POST', `${doomed}/pods`, pod('a'));
    expect(await api.ok('DELETE', doomed)).toMatchObject({ status: { phase: 'Terminating' } });

    const refused = failure(403, 'Forbidden', { details: { causes: [{ reason: 'NamespaceTerminating' }] } });
    const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name: 'a' } };
    // A real server checks against a cache of the namespaces.
    await expect.poll(() => api.call('POST', `${doomed}/pods/a/eviction`, eviction)).toMatchObject(refused);
    expect(await api.call('POST', `${doomed}/pods`, pod('b'))).toMatchObject(refused);
    await api.ok('DELETE', `${doomed}/pods/a`, { gracePeriodSeconds: 0 });
  });

  test('an evicted pod stays until its kubelet deletes it', async () => {
    await createPod('a');
    expect(await evict('a', { preconditions: { uid: randomUUID() } })).toMatchObject(failure(409, 'Conflict'));
    await evict('a');
    expect((await api.ok('GET', `${core}/pods/a`)).metadata.deletionGracePeriodSeconds).toBe(30);
    await evict('a', { gracePeriodSeconds: 1 });
    expect((await api.ok('GET', `${core}/pods/a`)).metadata.deletionGracePeriodSeconds).toBe(1);
    await api.ok('DELETE', `${core}/pods/a`, { gracePeriodSeconds: 0 });
    expect(await names(`${core}/pods`)).toEqual([]);
  });
}
