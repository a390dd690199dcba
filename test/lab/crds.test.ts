import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { openShiftCrds } from '../../shared/machines/openshift/crds.ts';
import { rawApi } from '../contract/kubernetes-api.ts';
import { applyCrds, CRDS_PATH, labApiServer } from './crds.ts';

const group = `scratch-${randomUUID().slice(0, 8)}.example.com`;
const definitions = openShiftCrds.map((crd) => ({
  ...crd,
  metadata: { name: `${crd.spec.names.plural}.${group}` },
  spec: { ...crd.spec, group },
}));
const server = labApiServer();
const api = rawApi(server);

beforeAll(() => applyCrds(definitions));
afterAll(async () => {
  for (const { metadata } of definitions) await api.call('DELETE', `${CRDS_PATH}/${metadata.name}`);
  await server.transport.close();
});

const time = '2026-01-01T00:00:00Z';
const trouble = {
  errorReason: 'InvalidConfiguration',
  errorMessage: 'no such flavor',
  conditions: [
    {
      type: 'Drainable',
      status: 'False',
      reason: 'HookPresent',
      message: 'held',
      severity: 'Warning',
      lastTransitionTime: time,
    },
  ],
};
const machineSpec = {
  providerSpec: { value: { flavor: 'small', networks: [{ UUID: 'a', anything: { deep: [1] } }] } },
  providerID: 'openstack:///a',
  lifecycleHooks: { preDrain: [{ name: 'a', owner: 'b' }], preTerminate: [{ name: 'c', owner: 'd' }] },
  taints: [{ key: 'a', value: 'b', effect: 'NoSchedule', timeAdded: time }],
  metadata: { labels: { a: 'b' }, annotations: { c: 'd' } },
  authoritativeAPI: 'MachineAPI',
};

async function store(kind: string, spec: object, status: object) {
  const path = `/apis/${group}/v1beta1/namespaces/default/${kind.toLowerCase()}s`;
  await api.ok('POST', path, { apiVersion: `${group}/v1beta1`, kind, metadata: { name: 'a' }, spec });
  await api.ok('PATCH', `${path}/a/status`, { status });
  const stored = await api.ok('GET', `${path}/a`);
  return { spec: stored.spec, status: stored.status };
}

test('our Machine definition keeps every field', async () => {
  const status = {
    ...trouble,
    phase: 'Failed',
    lastUpdated: time,
    addresses: [{ type: 'InternalIP', address: '192.0.2.1' }],
    nodeRef: { apiVersion: 'v1', kind: 'Node', name: 'a', uid: 'b' },
    providerStatus: { anything: true },
    authoritativeAPI: 'Migrating',
  };
  expect(await store('Machine', machineSpec, status)).toEqual({ spec: machineSpec, status });
});

test('our MachineSet definition keeps every field', async () => {
  const spec = {
    replicas: 0,
    deletePolicy: 'Oldest',
    selector: { matchLabels: { a: 'b' }, matchExpressions: [{ key: 'a', operator: 'In', values: ['b'] }] },
    template: { metadata: { labels: { a: 'b' } }, spec: machineSpec },
  };
  const status = { ...trouble, replicas: 2, readyReplicas: 1, availableReplicas: 1, observedGeneration: 1 };
  expect(await store('MachineSet', spec, status)).toEqual({ spec, status });
});
