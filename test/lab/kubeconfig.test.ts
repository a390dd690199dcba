import { execFile } from 'node:child_process';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import * as z from 'zod';
import { KubeClient } from '../../shared/kubernetes/client.ts';
import { loadKubeconfig } from '../../shared/kubernetes/kubeconfig.ts';
import { COUNTING_PLUGIN, execOf, kubeconfigFile, kubeconfigText } from '../support/kubeconfigs.ts';
import { realTransport } from '../support/stub-server.ts';
import { labApiServer } from './crds.ts';
import { kubectl } from './support/kubectl.ts';
import { kubectlPath } from './support/lab.ts';

const { origin, token, tls } = labApiServer();
const REVIEW = { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' };
const Review = z.object({ status: z.object({ userInfo: z.looseObject({ username: z.string() }) }) });

function open(user: object, plugin = COUNTING_PLUGIN) {
  const text = kubeconfigText(user, { server: origin, 'certificate-authority': 'ca.pem' });
  const path = kubeconfigFile(text, { 'ca.pem': tls!.ca!, token: `${token}\n`, plugin });
  const kube = new KubeClient(realTransport(), loadKubeconfig(path).access);
  const whoAmI = async () =>
    (await kube.create({ ...REVIEW, plural: 'selfsubjectreviews' }, REVIEW, Review)).status.userInfo;
  return { path, kube, whoAmI };
}

test.each([
  ['a token file', { tokenFile: 'token' }],
  ['an exec plugin', { exec: execOf({ token }) }],
  [
    'impersonation',
    { token, as: 'Zoë 李', 'as-uid': '7', 'as-groups': ['a,b', 'c'], 'as-user-extra': { 'x.test/Why': ['1', '2'] } },
  ],
])('with %s, the API server takes us for whom it takes kubectl', async (_, user) => {
  const { path, whoAmI } = open(user);
  const flags = ['--kubeconfig', path, '--cache-dir', join(dirname(path), 'cache')];
  const { stdout } = await promisify(execFile)(kubectlPath, [...flags, 'auth', 'whoami', '-o', 'json']);
  expect(await whoAmI()).toEqual(JSON.parse(stdout).status.userInfo);
});

test("a plugin's token that the API server refuses is renewed", async () => {
  const [stale, good] = ['stale', token].map((each) => execOf({ token: each }).args[0]);
  const plugin = '#!/bin/sh\nif [ -e "$0.ran" ]; then echo "$2"; else touch "$0.ran"; echo "$1"; fi\n';
  const { whoAmI } = open({ exec: execOf({}, { args: [stale, good] }) }, plugin);
  expect(await whoAmI()).toEqual(await open({ token }).whoAmI());
});

test('a large list comes gzipped', async () => {
  const [name, data] = [`large-${process.pid}`, { text: 'é'.repeat(100_000) }];
  await kubectl(
    ['create', '-n', 'default', '-f', '-'],
    [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data }],
  );
  onTestFinished(async () => void (await kubectl(['delete', '-n', 'default', 'configmap', name])));
  const target = { apiVersion: 'v1', kind: 'ConfigMap', plural: 'configmaps', namespace: 'default' };
  const query = { fieldSelector: `metadata.name=${name}` };
  const { headers, body } = await open({ token }).kube.send('GET', target, { query });
  expect(headers['content-encoding']).toBe('gzip');
  expect(JSON.parse(body).items[0].data).toEqual(data);
});
