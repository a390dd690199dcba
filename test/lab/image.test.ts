import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import {
  chmodSync,
  chownSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { MINUTE, systemClock } from '../../shared/platform/clock.ts';
import { packageRoot, packageVersion } from '../../shared/platform/package-root.ts';
import { systemRandom } from '../../shared/platform/random.ts';
import { SimulatedCloud } from '../../shared/simulator/cloud/cloud.ts';
import { serveOnLoopback } from '../../shared/simulator/loopback.ts';
import { sampleMachine, sampleSecrets } from '../../shared/simulator/samples.ts';
import { type Json, rawApi } from '../contract/kubernetes-api.ts';
import { installCrds, labApiServer } from './crds.ts';
import { Buildah, type Container, type Pod, startContainer } from './support/buildah.ts';
import { installAccount, printedManifests } from './support/manifests.ts';
import { deleteNamespace } from './support/namespaces.ts';
import { until } from './support/until.ts';

const STRAYS = ['admin.conf', 'docs/notes.txt', 'infra/clouds.yaml', 'cli/commands/kubeconfig', 'shared/text/.env'];
/** As OpenShift picks one: in no passwd file, and in the root group. */
const RANDOM_USER = `${1_000_000_000 + parseInt(systemRandom.hex(4), 16)}:0`;

const dir = mkdtempSync(join(tmpdir(), 'machineq-image-'));
const context = join(dir, 'context');
let sources: string[];
let buildah: Buildah;
let image: Container;

function write(path: string, text: string) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

beforeAll(async () => {
  buildah = await Buildah.open(dir);
  const listed = execFileSync('git', ['ls-files', '-z', '-co', '--exclude-standard'], { cwd: packageRoot() });
  sources = String(listed)
    .split('\0')
    .filter((file) => file && existsSync(join(packageRoot(), file)));
  for (const file of sources) cpSync(join(packageRoot(), file), join(context, file));
  for (const file of STRAYS) write(join(context, file), 'password: stray\n');
  await buildah.commitStandIn('node:24-bookworm-slim');
  image = await buildah.build(context, join(context, 'Dockerfile'), 'machineq');
}, 15 * MINUTE);
afterAll(() => rmSync(dir, { recursive: true, force: true }));

function start(pod: Pod, entrypoint?: string[]) {
  const child = startContainer(image, pod, entrypoint);
  onTestFinished(() => void child.kill('SIGKILL'));
  const running = { child, output: '', ended: once(child, 'close').then(([code]) => code) };
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (running.output += text));
  return running;
}

async function finish(pod: Pod, entrypoint?: string[]) {
  const running = start(pod, entrypoint);
  return { code: await running.ended, output: running.output };
}

test('the build sees every source file, and no stray credentials', async () => {
  write(join(dir, 'Contextfile'), 'FROM scratch\nCOPY . /\n');
  const { root } = await buildah.build(context, join(dir, 'Contextfile'), 'context');
  const isThere = (file: string) => existsSync(join(root, file));
  const code = sources.filter((file) => /^(cli|functions|infra|shared)\/.*\.tsx?$/.test(file));
  expect(code.filter(isThere)).toEqual(code);
  expect([...STRAYS, 'test'].filter(isThere)).toEqual([]);
});

test("it runs as its own user, with the manual and without the build's tools", async () => {
  const user = image.config.User;
  expect(user).toBe('1000:1000');
  expect(await finish({ user, args: ['--version'] })).toEqual({ code: 0, output: `${packageVersion()}\n` });
  expect(await finish({ user, args: ['runbook', 'LeaseLost'] })).toEqual({
    code: 0,
    output: expect.stringContaining('release --undo'),
  });
  expect(readdirSync(join(image.root, 'app/node_modules'))).not.toContain('typescript');
});

test('these tests give it a root that even root cannot write to', async () => {
  const { output } = await finish({ user: '0:0', args: ['-c', ': >/tmp/file'] }, ['sh']);
  expect(output).toContain('Read-only file system');
});

test('as the printed pod, under a random user, it gives a Machine a server and takes it away', async () => {
  const namespace = `image-${systemRandom.hex(8)}`;
  const server = labApiServer();
  const api = rawApi(server);
  const cloud = new SimulatedCloud({
    clock: systemClock,
    random: systemRandom,
    origin: '',
    timings: { bind: 100, spawn: 100 },
  });
  const wire = await serveOnLoopback(cloud);
  cloud.origin = wire.origin;
  await installCrds();
  await api.ok('POST', '/api/v1/namespaces', { metadata: { name: namespace } });
  const machines = `/apis/machine.openshift.io/v1beta1/namespaces/${namespace}/machines`;
  onTestFinished(async () => {
    await api.call('PATCH', `${machines}/worker`, { metadata: { finalizers: null } });
    await deleteNamespace(api, namespace);
    await Promise.all([wire.close(), server.transport.close()]);
  });
  for (const secret of sampleSecrets(cloud.cloudsYaml(), namespace))
    await api.ok('POST', `/api/v1/namespaces/${namespace}/secrets`, secret);

  const flags = `-n ${namespace} --plain-kubernetes --image machineq --volume-claim state --ui-port 7780`;
  const { objects } = await printedManifests(flags.split(' '));
  const { token, uninstall } = await installAccount(server, objects);
  onTestFinished(uninstall);
  const { securityContext, containers } = objects.at(-1).spec.template.spec;
  const [{ args, env, volumeMounts }] = containers;

  const [account, volume] = [join(dir, 'account'), join(dir, 'volume')];
  for (const [name, text] of Object.entries({ token, namespace, 'ca.crt': server.tls!.ca! })) {
    write(join(account, name), text);
    chmodSync(join(account, name), 0o644);
  }
  mkdirSync(volume);
  for (const folder of [account, volume]) chmodSync(folder, 0o755);
  const { hostname, port } = new URL(server.origin);
  const pod = {
    user: RANDOM_USER,
    args: [...args, ...['metrics', 'ui'].flatMap((what) => [`--${what}-port=0`, `--${what}-address=127.0.0.1`])],
    env: {
      ...Object.fromEntries(env.filter(({ value }: Json) => value).map(({ name, value }: Json) => [name, value])),
      KUBERNETES_SERVICE_HOST: hostname,
      KUBERNETES_SERVICE_PORT: port,
    },
    mounts: { '/var/run/secrets/kubernetes.io/serviceaccount': account, [volumeMounts[0].mountPath]: volume },
  };
  // A fresh volume is root's, until the kubelet gives it to the pod's fsGroup.
  expect(await finish(pod)).toEqual({ code: 2, output: expect.stringContaining('EACCES') });
  chownSync(volume, 0, securityContext.fsGroup);
  chmodSync(volume, 0o2775);
  const controller = start({ ...pod, group: securityContext.fsGroup });
  const patience = { explain: () => controller.output };

  await api.ok('POST', machines, sampleMachine('worker', {}, namespace));
  const read = () => api.call('GET', `${machines}/worker`);
  await until('it is Provisioned', async () => (await read()).body.status?.phase === 'Provisioned', patience);
  expect(cloud.inventory().servers).toMatchObject([{ name: 'worker', status: 'ACTIVE' }]);

  const origins = new Set(controller.output.match(/http:\/\/127\.0\.0\.1:\d+/g));
  origins.delete(wire.origin);
  const answersTo = (path: string) => Promise.all([...origins].map(async (at) => (await fetch(at + path)).text()));
  expect(await answersTo('/metrics')).toContainEqual(expect.stringContaining('machineq_queue_up{queue="poll"} 1'));
  expect(await answersTo('/app.js')).toContainEqual(expect.stringContaining('No dead letters'));

  await api.ok('DELETE', `${machines}/worker`);
  await until('it is gone', async () => (await read()).status === 404, patience);
  expect(cloud.inventory()).toMatchObject({ servers: [], ports: [] });
  controller.child.kill('SIGTERM');
  expect(await controller.ended, controller.output).toBe(0);
});
