import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { TLSSocket } from 'node:tls';
import { expect, test, vi } from 'vitest';
import * as z from 'zod';
import { KubeClient } from '../../../shared/kubernetes/client.ts';
import { loadKubeconfig } from '../../../shared/kubernetes/kubeconfig.ts';
import { PODS } from '../../../shared/kubernetes/objects.ts';
import { systemClock } from '../../../shared/platform/clock.ts';
import { machineq } from '../../cli/child.ts';
import { COUNTING_PLUGIN, execOf, kubeconfigFile, kubeconfigText } from '../../support/kubeconfigs.ts';
import { certificate, realTransport, stubServer } from '../../support/stub-server.ts';

/** The server echoes the login, unless that is among the `refused`. */
async function setUp(exec: object, cluster: object = {}, plugin = COUNTING_PLUGIN) {
  const refused = new Set<string | undefined>();
  const server = await stubServer(({ headers: { authorization } }, response) =>
    response.writeHead(refused.has(authorization) ? 401 : 200).end(JSON.stringify(authorization)),
  );
  const path = kubeconfigFile(kubeconfigText({ exec }, { server, ...cluster }), { plugin });
  const kube = new KubeClient(realTransport(), loadKubeconfig(path).access);
  const call = () => kube.get(PODS, z.unknown());
  return {
    path,
    server,
    refused,
    kube,
    call,
    twentyCalls: async () => [...new Set(await Promise.all(Array.from({ length: 20 }, call)))],
    runs: () =>
      readFileSync(join(dirname(path), 'runs'), 'utf8')
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
  };
}

test('one run serves concurrent and later requests, and one more follows their 401s', async () => {
  const { twentyCalls, call, refused, runs } = await setUp(execOf({ token: 'RUN' }));
  expect(await twentyCalls()).toEqual(['Bearer 1']);
  expect(await call()).toBe('Bearer 1');
  refused.add('Bearer 1');
  expect(await twentyCalls()).toEqual(['Bearer 2']);
  expect(runs()).toHaveLength(2);
});

test("a watch's 401 renews too, and a lasting 401 is reported", async () => {
  const { kube, call, refused } = await setUp(execOf({ token: 'RUN' }));
  refused.add('Bearer 1').add('Bearer 2').add('Bearer 3');
  await expect(kube.watch(PODS, {}, 60, new AbortController().signal).next()).rejects.toThrow('HTTP 401');
  await expect(call()).rejects.toThrow('HTTP 401');
  expect(await call()).toBe('Bearer 4');
});

test('a credential is kept until it expires', async () => {
  const { call } = await setUp(execOf({ token: 'RUN', expirationTimestamp: '2030-01-01T02:00:00+02:00' }));
  const now = vi.spyOn(systemClock, 'now').mockReturnValue(Date.UTC(2030, 0, 1) - 1);
  expect([await call(), await call()]).toEqual(['Bearer 1', 'Bearer 1']);
  now.mockReturnValue(Date.UTC(2030, 0, 1));
  expect(await call()).toBe('Bearer 2');
});

test('the plugin gets its env, and the cluster if it asks for it', async () => {
  const extensions = [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'a' } }];
  const exec = execOf({ token: 'RUN' }, { provideClusterInfo: true, env: [{ name: 'PREFIX', value: 'run-' }] });
  const { call, runs, server } = await setUp(exec, { extensions });
  expect(await call()).toBe('Bearer run-1');
  const spec = { cluster: { server, config: { audience: 'a' } }, interactive: false };
  expect(runs()).toEqual([{ kind: 'ExecCredential', apiVersion: exec.apiVersion, spec }]);
});

test("the plugin's client certificate is presented", async () => {
  const [own, client] = await Promise.all([certificate('server'), certificate('operator')]);
  const server = await stubServer(
    ({ socket }, response) => response.end(JSON.stringify((socket as TLSSocket).getPeerCertificate().subject.CN)),
    { ...own, ca: client.cert, requestCert: true },
  );
  const exec = execOf({ clientCertificateData: client.cert, clientKeyData: client.key });
  const { call } = await setUp(exec, { server, 'certificate-authority-data': btoa(own.cert) });
  expect(await call()).toBe('operator');
});

test.each([
  [execOf({}, { command: './absent', installHint: 'Install it\nwith apt.' }), 'was not found. Install it with apt.'],
  [execOf({}, { interactiveMode: 'Always' }), 'standard input is not a terminal'],
  [execOf({}, { args: ['hunter2'] }), 'did not print an ExecCredential'],
  [execOf({ token: 'hunter2' }, { apiVersion: 'client.authentication.k8s.io/v1beta1' }), 'but the kubeconfig asks for'],
  [execOf({ clientKeyData: 'hunter2' }), 'only one of a client certificate and its key'],
  [execOf({}), 'neither a token nor a client certificate'],
  [execOf({}, { command: 'yes', args: ['hunter2'] }), 'printed more than 1 MiB'],
])('faulty plugin %# is named, and its output is not', async (exec, why) => {
  const message = await (await setUp(exec)).call().catch((error) => error.message);
  expect(message).toContain(why);
  expect(message).not.toContain('hunter2');
});

test('a plugin that hangs with nobody to answer it is ended', async () => {
  const { call } = await setUp(execOf({}), {}, '#!/bin/sh\nexec sleep 600\n');
  vi.spyOn(systemClock, 'sleep').mockResolvedValue();
  await expect(call()).rejects.toThrow('did not finish within 5 minutes');
});

test('a prompt is shown, and without a terminal it gets no input instead of hanging', async () => {
  const { path } = await setUp(execOf({}), {}, '#!/bin/sh\necho "Password:" >&2\nread -r answer || exit 7\n');
  const { stderr, code } = await machineq(['run', '--kubeconfig', path]).ended;
  expect(stderr).toMatch(/Password:[^]*failed\s+with\s+exit\s+code\s+7/);
  expect(code).toBe(3);
});
