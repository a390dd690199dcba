import { randomUUID } from 'node:crypto';
import { afterAll, afterEach, beforeAll, expect } from 'vitest';
import { type ApiServer, type Json, rawApi } from './kubernetes-api.ts';

export const GROUP = 'machine.openshift.io';

export interface ClusterUnderTest extends ApiServer {
  /** Lets that much of the server's time go by, if it does not pass by itself. */
  pass?(ms: number): Promise<void>;
}

export type Scratch = ReturnType<typeof scratchNamespace>;

/** A namespace for the suite, emptied after each test. */
export function scratchNamespace(server: ClusterUnderTest) {
  const api = rawApi(server);
  const namespace = `contract-${randomUUID().slice(0, 8)}`;
  const machines = `/apis/${GROUP}/v1beta1/namespaces/${namespace}/machines`;
  const core = `/api/v1/namespaces/${namespace}`;
  const budgets = `/apis/policy/v1/namespaces/${namespace}/poddisruptionbudgets`;
  const leases = `/apis/coordination.k8s.io/v1/namespaces/${namespace}/leases`;
  const names = async (path: string) => (await api.ok('GET', path)).items.map((item: Json) => item.metadata.name);

  beforeAll(() => api.ok('POST', '/api/v1/namespaces', { metadata: { name: namespace } }));
  afterEach(async () => {
    for (const path of [machines, budgets, leases, `${core}/pods`, `${core}/secrets`, `${core}/events`]) {
      for (const name of await names(path)) {
        await api.call('PATCH', `${path}/${name}`, { metadata: { finalizers: null } });
        await api.call('DELETE', `${path}/${name}`, { gracePeriodSeconds: 0 });
      }
    }
  });
  afterAll(() => api.ok('DELETE', core));

  return { api, namespace, machines, core, budgets, leases, names, pass: (ms: number) => server.pass?.(ms) };
}

export const failure = (code: number, reason: string, more = {}) => ({
  status: code,
  body: { kind: 'Status', status: 'Failure', code, reason, ...more },
});

export const invalid = (field: string) =>
  failure(422, 'Invalid', { details: { causes: expect.arrayContaining([expect.objectContaining({ field })]) } });
