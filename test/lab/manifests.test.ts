import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { scratch } from '../cli/child.ts';
import { rawApi } from '../contract/kubernetes-api.ts';
import { labApiServer } from './crds.ts';
import { kubectl } from './support/kubectl.ts';
import { installAccount, printedManifests } from './support/manifests.ts';
import { until } from './support/until.ts';

const server = labApiServer();
const api = rawApi(server);
/** The first two are a boolean and a number to a careless YAML writer. */
const NAMESPACES = ['no', '1e3', 'openshift-config'];
const created: string[] = [];

beforeAll(async () => {
  for (const name of NAMESPACES) {
    const labels = { 'pod-security.kubernetes.io/warn': 'restricted' };
    const { status } = await api.call('POST', '/api/v1/namespaces', { metadata: { name, labels } });
    if (status === 201) created.push(name);
  }
});
afterAll(async () => {
  const paths = created.map((name) => `/api/v1/namespaces/${name}`);
  for (const path of paths) await api.ok('DELETE', path);
  // Their names are fixed, so the next run needs them gone.
  for (const path of paths) await until(`${path} is gone`, async () => (await api.call('GET', path)).status === 404);
  await server.transport.close();
});

const IMAGE = ['--image', 'registry.example/machineq:1'];
const SQS = [...IMAGE, '--stack', 'demo', '--aws-region', 'eu-west-1'];
const ROLE = ['--role-arn', 'arn:aws:iam::123456789012:role/forwarder'];

test.each([
  ['the embedded queue', ['-n', 'no', ...IMAGE, '--allow-secret-namespace', '1e3', '--name', 'on']],
  ['a volume claim, everywhere', ['-A', '--install-namespace', '1e3', ...IMAGE, '--volume-claim', '007']],
  [
    'placement, a proxy and CAs',
    [
      '-n',
      'no',
      ...IMAGE,
      '--plain-kubernetes',
      '--volume-claim',
      'c',
      '--node-selector',
      'on=1',
      '--proxy-secret',
      'y',
      '--trust-bundle',
      'n',
    ],
  ],
  ['the console', ['-n', 'no', ...IMAGE, '--ui-port', '8081', '--ui-url', 'https://machineq.example.com']],
  ['replicas on SQS', ['-n', 'no', ...SQS, '--aws-secret', 'null', '--replicas', '3']],
  ['the forwarder', ['-n', '1e3', '--mode', 'forward', ...SQS, ...ROLE, '--token-audience', 'a: b\n---\n# c']],
  ['Lambda with a token, and the CRDs', ['-n', 'no', '--mode', 'lambda', '--crds']],
  ['Lambda on EKS', ['-A', '--mode', 'lambda', '--group', 'machineq', '--plain-kubernetes']],
])('the API server accepts, without a warning, the manifests for %s', async (_, flags) => {
  const { text, objects } = await printedManifests(flags);
  const file = join(scratch(), 'manifests.yaml');
  writeFileSync(file, text);
  const strictly = ['--server-side', '--force-conflicts', '--validate=strict', '--warnings-as-errors'];
  const { items } = JSON.parse(await kubectl(['apply', '-f', file, '--dry-run=server', '-o', 'json', ...strictly]));
  expect(items).toMatchObject(objects);
});

test.each([
  ['by the client', [], []],
  ['by the server', ['--server-side'], ['--server-side']],
  ['by the client, and then by the server', [], ['--server-side']],
])("applied %s, the Deployment replaces release 0.1.0's container", async (_, earlier, later) => {
  const current = (await printedManifests(['-n', 'no', ...IMAGE])).objects.at(-1);
  const released = structuredClone(current);
  released.spec.template.spec.containers[0].name = 'machineq';
  await kubectl(['apply', '-f', '-', ...earlier], [released]);
  onTestFinished(async () => void (await kubectl(['delete', '-f', '-'], [current])));
  await kubectl(['apply', '-f', '-', ...later], [current]);
  const { spec } = await api.ok('GET', '/apis/apps/v1/namespaces/no/deployments/machineq');
  expect(spec.template.spec.containers).toMatchObject([{ name: 'manager' }]);
});

async function accountOf(...flags: string[]) {
  const { may, uninstall } = await installAccount(server, (await printedManifests(flags)).objects);
  onTestFinished(uninstall);
  return may;
}

const machines = { group: 'machine.openshift.io', resource: 'machines' };

test("the controller's rights end at its namespaces", async () => {
  const may = await accountOf('-n', 'no', ...IMAGE, '--allow-secret-namespace', '1e3');
  const caMap = { verb: 'get', resource: 'configmaps', namespace: 'openshift-config' };
  expect(await may({ verb: 'patch', ...machines, subresource: 'status', namespace: 'no' })).toBe(true);
  expect(await may({ verb: 'get', resource: 'secrets', namespace: '1e3' })).toBe(true);
  expect(await may({ ...caMap, name: 'cloud-provider-config' })).toBe(true);

  expect(await may({ ...caMap, name: 'another' })).toBe(false);
  expect(await may({ verb: 'get', resource: 'secrets', namespace: 'kube-system' })).toBe(false);
  expect(await may({ verb: 'list', resource: 'secrets', namespace: 'no' })).toBe(false);
  expect(await may({ verb: 'patch', ...machines, namespace: '1e3' })).toBe(false);
  expect(await may({ verb: 'delete', ...machines, namespace: 'no' })).toBe(false);
});

test('the forwarder may watch Machines, but not change them or read a Secret', async () => {
  const may = await accountOf('-A', '--install-namespace', 'no', '--mode', 'forward', ...SQS, ...ROLE);
  expect(await may({ verb: 'watch', ...machines })).toBe(true);
  expect(await may({ verb: 'patch', ...machines, namespace: 'no' })).toBe(false);
  expect(await may({ verb: 'get', resource: 'secrets', namespace: 'no' })).toBe(false);
});
