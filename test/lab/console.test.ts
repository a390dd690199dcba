// The console on a real API server, with real tokens and roles. The cloud is simulated, as it plays no part.
import { CreateTableCommand, DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { Stack } from 'aws-cdk-lib';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { createHistoryTable } from '../../infra/history.ts';
import { systemClock } from '../../shared/platform/clock.ts';
import { systemRandom } from '../../shared/platform/random.ts';
import { SimulatedCloud } from '../../shared/simulator/cloud/cloud.ts';
import { serveOnLoopback } from '../../shared/simulator/loopback.ts';
import { sampleMachine, sampleSecrets } from '../../shared/simulator/samples.ts';
import { machineq, scratch } from '../cli/child.ts';
import { type Json, rawApi } from '../contract/kubernetes-api.ts';
import { newApp, removeAssemblies, resourcesOf } from '../infra/synth.ts';
import { installCrds, labApiServer } from './crds.ts';
import { writeControllerKubeconfig } from './support/controller-kubeconfig.ts';
import { COMMAND } from './support/controller.ts';
import { kubeconfigPath } from './support/lab.ts';
import { installAccount } from './support/manifests.ts';
import { startMoto } from './support/moto.ts';
import { deleteNamespace } from './support/namespaces.ts';
import { until } from './support/until.ts';

const server = labApiServer();
const api = rawApi(server);
beforeAll(installCrds);
afterAll(() => server.transport.close());

const machinesIn = (namespace: string) => `/apis/machine.openshift.io/v1beta1/namespaces/${namespace}/machines`;

/** A namespace whose one Machine, which is named after it, will fail. */
async function troubledNamespace(prefix: string) {
  const cloud = new SimulatedCloud({ clock: systemClock, random: systemRandom, origin: '' });
  const wire = await serveOnLoopback(cloud);
  cloud.origin = wire.origin;
  const { metadata } = await api.ok('POST', '/api/v1/namespaces', { metadata: { generateName: `${prefix}-` } });
  const [namespace, name] = [metadata.name as string, `${prefix}-worker`];
  const path = `${machinesIn(namespace)}/${name}`;
  onTestFinished(async () => {
    await api.ok('PATCH', path, { metadata: { finalizers: null } });
    await deleteNamespace(api, namespace);
    await wire.close();
  });
  for (const secret of sampleSecrets(cloud.cloudsYaml(), namespace))
    await api.ok('POST', `/api/v1/namespaces/${namespace}/secrets`, secret);
  const machine = sampleMachine(name, { flavor: `${prefix}-typo` }, namespace);
  await api.ok('POST', machinesIn(namespace), machine);
  const { flavor } = (sampleMachine(name) as Json).spec.providerSpec.value;
  return {
    namespace,
    machine: `${namespace}/${name}`,
    mend: () => api.ok('PATCH', path, { spec: { providerSpec: { value: { flavor } } } }),
    booted: () => until('its server is booted', () => cloud.history().length === 1),
  };
}

/** A ServiceAccount with those rules in its namespace, and its token for the console. */
async function userOf(namespace: string, name: string, rules: object[]) {
  const [metadata, apiVersion] = [{ namespace, name }, 'rbac.authorization.k8s.io/v1'];
  const { token: forApiServer } = await installAccount(server, [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata },
    { apiVersion, kind: 'Role', metadata, rules },
    // By a group, which only counts if the console passes the groups on.
    {
      ...{ apiVersion, kind: 'RoleBinding', metadata, roleRef: { kind: 'Role', name } },
      subjects: [
        name === 'reader'
          ? { kind: 'Group', name: `system:serviceaccounts:${namespace}` }
          : { kind: 'ServiceAccount', ...metadata },
      ],
    },
  ]);
  const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${name}/token`;
  return { forApiServer, token: (await api.ok('POST', path, { spec: { audiences: ['machineq'] } })).status.token };
}

/** `seen` has every answer's text. */
function browser(address: string, token: string) {
  const seen: string[] = [];
  const send = async (path: string, body?: object): Promise<Json> => {
    const init = { method: body ? 'POST' : 'GET', body: JSON.stringify(body) };
    const headers = { authorization: `Bearer ${token}` };
    const response = await fetch(new URL(`/api/${path}`, address), { ...init, headers });
    seen.push(await response.text());
    return { http: response.status, ...JSON.parse(seen.at(-1)!) };
  };
  const act = async (verb: string, body: object) => send(verb, { ...body, confirm: (await send(verb, body)).confirm });
  return { seen, send, act };
}

async function controller(flags: string[], env = {}) {
  const child = machineq(['run', ...flags], env, [COMMAND]);
  const line = await until('it starts', () => /.*"started".*/.exec(child.output.stdout)?.[0], {
    explain: () => child.output.stderr,
  });
  return { ...child, ui: JSON.parse(line).ui as string };
}

const toMachines = (...verbs: string[]) => ({ apiGroups: ['machine.openshift.io'], resources: ['machines'], verbs });
const TO_FREEZE = {
  ...{ apiGroups: ['coordination.k8s.io'], resources: ['leases'] },
  ...{ resourceNames: ['machineq-controls'], verbs: ['patch'] },
};

test('in the cluster, each user sees and changes only what Kubernetes allows them', async () => {
  const [own, other] = [await troubledNamespace('own'), await troubledNamespace('stranger')];
  const flags = ['-A', '--install-namespace', own.namespace, '--ui-port', '8081'];
  const account = await writeControllerKubeconfig(scratch(), server, own.namespace, undefined, flags);
  onTestFinished(account.uninstall);
  // Its Lease would go on saying that it serves the namespaces of later tests.
  const presence = '/apis/coordination.k8s.io/v1/namespaces/default/leases?labelSelector=machineq.io/controller';
  onTestFinished(async () => void (await api.ok('DELETE', presence)));
  const [, ...printed] = account.objects.at(-1).spec.template.spec.containers[0].args;
  const onLoopback = ['metrics', 'ui'].flatMap((what) => [`--${what}-port=0`, `--${what}-address=127.0.0.1`]);
  const run = await controller([...printed, ...onLoopback, '--kubeconfig', account.path]);

  const accounts = {
    reader: await userOf(own.namespace, 'reader', [toMachines('list')]),
    operator: await userOf(other.namespace, 'operator', [toMachines('list', 'patch'), TO_FREEZE]),
    nobody: await userOf(other.namespace, 'nobody', [toMachines('get')]),
  };
  const [reader, operator, nobody] = Object.values(accounts).map(({ token }) => browser(run.ui, token)) as Json[];
  for (const token of ['nonsense', accounts.reader.forApiServer, server.token!])
    expect(await browser(run.ui, token).send('overview')).toMatchObject({ http: 401, code: 'kubernetes' });
  for (const view of ['overview', 'machines', 'letters', 'actions', 'live'])
    expect((await nobody.send(view)).http).toBe(403);

  for (const user of [reader, operator])
    await until('its problem opens', async () => (await user.send('overview')).status.problems.length > 0);
  const [theirs] = (await operator.send('letters')).problems;
  expect(await operator.act('freeze', { reason: 'for the stranger' })).toMatchObject({
    done: true,
    report: { freezes: [{ namespace: other.namespace }] },
  });

  const { status, sets, clouds, ready } = await reader.send('overview');
  expect(status).toMatchObject({ machines: 1, problems: [{ count: 1 }], namespaces: [{ freezes: [] }] });
  expect([status.queues, sets.length, clouds.length, ready.at(-1).machines]).toEqual([undefined, 1, 1, 1]);
  expect(await reader.send('machines')).toMatchObject({ total: 1, namespaces: [own.namespace] });
  expect(await reader.send('machines?q=stranger')).toMatchObject({ total: 0 });
  expect(await reader.send('letters')).toMatchObject({ totalLetters: 1, warnings: [] });
  expect(await reader.send(`letters?problem=${theirs.id}`)).toMatchObject({ totalLetters: 0 });
  expect(await reader.send('actions')).toMatchObject({ http: 200, entries: [] });
  const { explanation, history } = await reader.send(`machines/${own.machine}`);
  expect([explanation.phase, explanation.eventsError, history.length > 0]).toEqual(['Failed', undefined, true]);
  // A near miss is where a name would be suggested.
  expect((await reader.send('redrive', { targets: ['strenger-worker'] })).http).toBe(400);
  expect((await reader.send('discard', { targets: [theirs.shown[0].id] })).http).toBe(400);
  await own.mend();
  for (const verb of ['redrive', 'discard', 'freeze']) {
    const body = verb === 'freeze' ? {} : { targets: [] };
    const preview = await reader.send(verb, body);
    expect([preview.http, preview.confirm]).toEqual([200, undefined]);
    expect(JSON.stringify(preview.report)).toMatch(/may not change/);
    expect((await reader.send(verb, { ...body, confirm: 'anyway' })).http).toBe(409);
  }
  expect(reader.seen.join()).not.toContain('stranger');

  // What is there and what is not are refused alike.
  for (const namespace of [other.namespace, 'absent']) {
    const error = `system:serviceaccount:${own.namespace}:reader may not list Machines in namespace ${namespace}.`;
    const views = ['machines', 'letters', 'actions'].map((view) => `${view}?namespace=${namespace}`);
    for (const view of [...views, `machines/${namespace}/stranger-worker`])
      expect(await reader.send(view)).toEqual({ http: 403, error });
    expect(await reader.send('unfreeze', { namespace })).toEqual({ http: 403, error });
  }

  await other.mend();
  expect((await operator.act('unfreeze', {})).done).toBe(true);
  expect((await operator.act('redrive', { targets: [] })).report.results).toMatchObject([
    { machine: other.machine, outcome: 'reopened' },
  ]);
  await other.booted();
  const user = `system:serviceaccount:${other.namespace}:operator`;
  expect((await operator.send('actions')).entries).toMatchObject(
    ['redrive', 'unfreeze', 'freeze'].map((code) => ({ code, user, via: 'console' })),
  );
  const { code, stdout } = await run.stop('SIGTERM');
  expect(code).toBe(0);
  for (const unwanted of [accounts.reader.token, '"level":"error"', 'ClusterForbidden'])
    expect(stdout).not.toContain(unwanted);
});

test("with the API server's own audience, its tokens get in, and here only to read", async () => {
  const { namespace } = await troubledNamespace('plain');
  const review = await api.ok('POST', '/apis/authentication.k8s.io/v1/tokenreviews', { spec: { token: server.token } });
  const flags = ['--ui-port=0', `--ui-audience=${review.status.audiences[0]}`, '--ui-read-only'];
  const run = await controller(['--kubeconfig', kubeconfigPath, '-n', namespace, ...flags]);
  const admin = browser(run.ui, server.token!);
  expect(await admin.send('session')).toMatchObject({ user: 'admin', readOnly: true, signIn: 'kubernetes' });
  expect((await admin.send('overview')).status).toMatchObject({ machines: 1, queues: { create: {} } });
  expect((await admin.send('freeze', {})).http).toBe(403);
});

test('machineq ui finds the queues on SQS, leaves the letters to other readers, and redrives', async () => {
  const moto = await startMoto();
  onTestFinished(() => moto.stop());
  const { namespace, machine, mend, booted } = await troubledNamespace('sqs');
  const urls = await moto.createQueues(namespace);
  const app = newApp();
  createHistoryTable(new Stack(app, 'ops'));
  const [table] = resourcesOf(app.synth().getStackByName('ops').template, 'AWS::DynamoDB::Table');
  removeAssemblies();
  await new DynamoDBClient(moto.clientConfig).send(new CreateTableCommand({ ...table.Properties, TableName: 'past' }));
  const scope = ['--kubeconfig', kubeconfigPath, '-n', namespace];
  await controller(
    [...scope, '--history-table=past', ...Object.entries(urls).map(([queue, url]) => `--queue-url=${queue}=${url}`)],
    moto.env,
  );
  const { output } = machineq(['ui', ...scope, '--port=0'], moto.env, [COMMAND]);
  const address = new URL(await until('it prints its address', () => output.stdout, { explain: () => output.stderr }));
  const ui = browser(address.origin, address.searchParams.get('token')!);
  const depth = async () => (await ui.send('overview')).status.queues?.['dead-letter'];
  await until('the letter is on the queue', async () => (await depth())?.ready === 1);

  for (const tab of await Promise.all([ui.send('letters'), ui.send('letters')]))
    expect(tab).toMatchObject({ problems: [{ shown: [{ machine, copies: 1 }] }], warnings: [] });
  expect(await depth()).toMatchObject({ ready: 1, inFlight: 0 });

  await mend();
  await until('the preview sees it mended', async () => (await ui.send('redrive', { targets: [] })).confirm);
  expect(await ui.act('redrive', { targets: [] })).toMatchObject({ done: true, report: { warnings: [] } });
  await booted();
  expect(await ui.send('letters')).toMatchObject({ totalLetters: 0 });
  expect(await depth()).toMatchObject({ ready: 0, inFlight: 0 });
  expect((await ui.send('actions')).entries).toMatchObject([{ code: 'redrive', user: 'admin', via: 'console' }]);
});
