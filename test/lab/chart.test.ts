import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { CHART_DIR } from '../../infra/kubernetes/chart-files.ts';
import { sampleMachine } from '../../shared/simulator/samples.ts';
import type { Json } from '../contract/kubernetes-api.ts';
import { openHelm } from './support/helm.ts';
import { kubectlPath, scriptOf } from './support/lab.ts';
import { until } from './support/until.ts';

// A cluster of its own: the chart has to be the first to install the CRDs, and the last test makes it look like OpenShift.
const dir = mkdtempSync(join(tmpdir(), 'machineq-chart-'));
const kubeconfig = join(dir, 'kubernetes/kubeconfig');
const env = { ...process.env, LAB_DIR: dir, LAB_KUBE_PORT: String(Number(process.env.LAB_KUBE_PORT || 26443) + 10) };
const cluster = (verb: string) => promisify(execFile)(scriptOf('kubernetes'), [verb], { env });
const { helm } = await openHelm(dir, kubeconfig);

async function kubectl(line: string, ...items: object[]) {
  const args = ['--kubeconfig', kubeconfig, '--cache-dir', join(dir, 'cache'), ...line.split(' ')];
  const running = promisify(execFile)(kubectlPath, args);
  running.child.stdin!.end(items.length > 0 ? JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) : undefined);
  return (await running).stdout;
}
const get = async (what: string): Promise<Json> => JSON.parse(await kubectl(`get ${what} -o json`));
const may = (what: string) => kubectl(`auth can-i ${what}`).then(Boolean, () => false);
const KINDS = 'deployment,sa,secret,service,cm,pvc,netpol,role,rolebinding,clusterrole,clusterrolebinding';
const ownedBy = async (release: string) =>
  (await get(`${KINDS} -A -l app.kubernetes.io/instance=${release}`)).items.map(({ kind }: Json) => kind).sort();

async function deploy(release: string, namespace: string, values: object) {
  const { stdout, stderr } = await helm(['upgrade', '--install', release, CHART_DIR, '-n', namespace], values);
  // The API server's warnings would be here, those of the "restricted" standard among them.
  expect(stderr).toBe('');
  return stdout;
}

async function serve(...kinds: [group: string, kind: string, plural: string, scope: string][]) {
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const definitions = kinds.map(([group, kind, plural, scope]) => ({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: { group, scope, names: { kind, plural }, versions: [{ name: 'v1', served: true, storage: true, schema }] },
  }));
  await kubectl('create -f -', ...definitions);
  await untilServed(...definitions.map(({ metadata }) => metadata.name));
}

const untilServed = (...names: string[]) =>
  until(`${names.join()} are served`, async () => {
    const listed = await kubectl('api-resources -o name').catch(() => '');
    return names.every((name) => listed.split('\n').includes(name));
  });

beforeAll(async () => {
  await cluster('up');
  const labels = { 'pod-security.kubernetes.io/warn': 'restricted' };
  const names = ['fleet', 'capi', 'aws', 'openshift-machine-api', 'openshift-config'];
  await kubectl(
    'create -f -',
    ...names.map((name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } })),
  );
});
afterAll(async () => {
  await cluster('down');
  rmSync(dir, { recursive: true });
});

const image = { repository: 'registry.example/machineq' };
const crds = { install: true };

test('install, upgrade, roll back and uninstall: the CRDs, the Machines and the claim stay', async () => {
  const as = '-n fleet --as system:serviceaccount:fleet:mq';
  const values = { image, crds, persistence: { enabled: true } };
  expect(await deploy('mq', 'fleet', values)).toContain('rollout status deployment/mq');
  await untilServed('machines.machine.openshift.io');
  await kubectl('create -f -', sampleMachine('worker', {}, 'fleet'));
  const kept = async () => {
    const { items } = await get('crd,machines.machine.openshift.io,pvc -n fleet');
    return items.map(({ kind, metadata }: Json) => [kind, metadata.uid, metadata.deletionTimestamp]);
  };
  const before = await kept();
  expect(before).toHaveLength(4);
  await until('its rights are in force', () => may(`patch machines.machine.openshift.io ${as}`));
  expect(await may(`patch secrets ${as}`)).toBe(false);

  await deploy('mq', 'fleet', {
    ...values,
    image: { ...image, tag: '2' },
    controller: { protectSecrets: true },
    console: { enabled: true },
  });
  const { spec } = (await get('deployment mq -n fleet')).spec.template;
  expect(spec).toMatchObject({ securityContext: { fsGroup: 1000 }, containers: [{ image: `${image.repository}:2` }] });
  await until('the new right is in force', () => may(`patch secrets ${as}`));
  expect(await ownedBy('mq')).toContain('Service');

  await helm(['rollback', 'mq', '1', '-n', 'fleet']);
  await until('the new right is withdrawn', async () => !(await may(`patch secrets ${as}`)));
  expect(await ownedBy('mq')).not.toContain('Service');

  await helm(['uninstall', 'mq', '-n', 'fleet']);
  await until('only the claim is left', async () => (await ownedBy('mq')).join() === 'PersistentVolumeClaim');
  expect(await kept()).toEqual(before);

  // A new release takes them up again, and an upgrade that no longer names them leaves them too.
  await deploy('mq', 'fleet', values);
  await deploy('mq', 'fleet', { image });
  expect(await kept()).toEqual(before);
});

test("under Cluster API, our kinds and Cluster API's right to them outlast the release", async () => {
  await deploy('provider', 'capi', { api: 'machineq', image, crds, machines: { allNamespaces: true } });
  await helm(['uninstall', 'provider', '-n', 'capi']);
  await until('it is gone', async () => (await ownedBy('provider')).length === 0);
  const { items } = await get('crd,clusterrole -l cluster.x-k8s.io/provider=infrastructure-machineq');
  expect(items.map(({ metadata }: Json) => metadata.deletionTimestamp)).toEqual([undefined, undefined, undefined]);
});

test('one release goes from the embedded queue to replicas on SQS, to the forwarder, and to Lambda', async () => {
  const sqs = { stack: 'demo', region: 'eu-west-1', roleArn: 'arn:aws:iam::123456789012:role/r' };
  const command = async () => (await get('deployment moving -n aws')).spec.template.spec.containers[0].args[0];
  await deploy('moving', 'aws', { image });
  await deploy('moving', 'aws', { image, sqs, replicas: 2 });
  await deploy('moving', 'aws', { image });
  expect(await command()).toBe('run');
  await deploy('moving', 'aws', { image, sqs, mode: 'forward' });
  expect(await command()).toBe('forward');
  expect(await deploy('moving', 'aws', { mode: 'lambda' })).toContain('get secret moving-token');
  const left = ['ClusterRole', 'ClusterRoleBinding', 'Role', 'RoleBinding', 'Secret', 'ServiceAccount'];
  await until('the Deployment is gone', async () => (await ownedBy('moving')).join() === left.join());
});

test("it notices OpenShift, takes that cluster's proxy, and leaves the CAs that are injected", async () => {
  await serve(
    ['security.openshift.io', 'SecurityContextConstraints', 'securitycontextconstraints', 'Cluster'],
    ['config.openshift.io', 'Proxy', 'proxies', 'Cluster'],
    ['monitoring.coreos.com', 'PodMonitor', 'podmonitors', 'Namespaced'],
    ['monitoring.coreos.com', 'PrometheusRule', 'prometheusrules', 'Namespaced'],
  );
  const namespace = 'openshift-machine-api';
  const on = { enabled: true };
  const values = { image, persistence: on, podMonitor: on, alerts: on, dashboard: on };
  await deploy('machineq', namespace, values);
  await kubectl(`patch cm machineq-trusted-ca -n ${namespace} -p {"data":{"ca-bundle.crt":"injected"}}`);
  const status = { httpsProxy: 'http://proxy.example:3128', noProxy: '.cluster.local' };
  await kubectl('create -f -', {
    apiVersion: 'config.openshift.io/v1',
    kind: 'Proxy',
    metadata: { name: 'cluster' },
    status,
  });
  await deploy('machineq', namespace, values);

  const { items } = await get(
    `deployment/machineq cm/machineq-trusted-ca netpol/machineq podmonitor/machineq prometheusrule/machineq -n ${namespace}`,
  );
  const { spec } = items[0].spec.template;
  expect(spec.priorityClassName).toBe('system-cluster-critical');
  expect(spec.securityContext).not.toHaveProperty('fsGroup');
  expect(spec.containers[0].env).toContainEqual({ name: 'HTTPS_PROXY', value: status.httpsProxy });
  expect(spec.containers[0].env).toContainEqual({
    name: 'NO_PROXY',
    value: '$(KUBERNETES_SERVICE_HOST),.cluster.local',
  });
  expect(items[1].data).toEqual({ 'ca-bundle.crt': 'injected' });
});
