import { rmSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { beforeEach, expect, test, vi } from 'vitest';
import * as z from 'zod';
import { readEmbeddedKubeconfig } from '../../../functions/lambda/embedded-kubeconfig.ts';
import { KubeClient } from '../../../shared/kubernetes/client.ts';
import { loadKubeconfig, serviceAccountConfig } from '../../../shared/kubernetes/kubeconfig.ts';
import { PODS } from '../../../shared/kubernetes/objects.ts';
import { UserError } from '../../../shared/platform/user-error.ts';
import { kubeconfigFile, kubeconfigText } from '../../support/kubeconfigs.ts';
import { realTransport, stubServer } from '../../support/stub-server.ts';

const PEM = '-----BEGIN CERTIFICATE-----\n';
const token = 'hunter2';
const loginOf = async (path?: string) => (await loadKubeconfig(path).access()).headers.authorization;

beforeEach(() => void vi.stubEnv('KUBERNETES_SERVICE_HOST', undefined));

test.each([
  [{ tokenFile: 'token' }, 'Bearer from-file'],
  [{ token, tokenFile: 'token' }, 'Bearer from-file'],
  [{ token, tokenFile: 'absent' }, 'Bearer hunter2'],
  [{ token, tokenFile: '', exec: null, as: null }, 'Bearer hunter2'],
  [{ token, exec: { apiVersion: 'client.authentication.k8s.io/v1', command: './absent' } }, 'Bearer hunter2'],
  [{ username: 'a' }, `Basic ${btoa('a:')}`],
])('the user %j logs in as kubectl does', async (user, login) => {
  expect(await loginOf(kubeconfigFile(kubeconfigText(user), { token: ' from-file\n' }))).toBe(login);
});

test('a token file may be rotated, and the last token bridges the gap', async () => {
  const path = kubeconfigFile(kubeconfigText({ tokenFile: 'token' }), { token: 'old' });
  const [file, { access }] = [join(dirname(path), 'token'), loadKubeconfig(path)];
  const seen = [];
  for (const step of [() => rmSync(file), () => writeFileSync(file, ''), () => writeFileSync(file, 'new')]) {
    step();
    seen.push((await access()).headers.authorization);
  }
  expect(seen).toEqual(['Bearer old', 'Bearer old', 'Bearer new']);
});

test.each(['a file', 'a secret'])('impersonation in %s is sent with one header for each value', async (place) => {
  const seen: object[] = [];
  const server = await stubServer(({ headersDistinct }, response) => {
    seen.push(Object.fromEntries(Object.entries(headersDistinct).filter(([name]) => name.startsWith('imp'))));
    response.end('{}');
  });
  const text = kubeconfigText(
    { token, as: '李', 'as-uid': '1', 'as-groups': ['a,b', 'c'], 'as-user-extra': { 'a.b/C d%': ['x', 'y'] } },
    { server },
  );
  const access =
    place === 'a file' ? loadKubeconfig(kubeconfigFile(text)).access : async () => readEmbeddedKubeconfig(text);
  await new KubeClient(realTransport(), access).get(PODS, z.unknown());
  expect(seen).toEqual([
    {
      'impersonate-user': [Buffer.from('李').toString('latin1')],
      'impersonate-uid': ['1'],
      'impersonate-group': ['a,b', 'c'],
      'impersonate-extra-a.b%2fc%20d%25': ['x', 'y'],
    },
  ]);
});

const plain = kubeconfigText({ token });
test.each([
  ['a stale context', plain.replace('clusters:', '  - { name: old, context: { cluster: "", user: "" } }\n$&')],
  ['a stale cluster', plain.replace('users:', '  - { name: old, cluster: { server: "" } }\n$&')],
  ['a user with nothing in it', `${plain}  - { name: old, user: null }\n`],
  ['a second document', `${plain}---\n${kubeconfigText({ token: 'other' })}`],
  ['yes for true', plain.replace('server:', 'insecure-skip-tls-verify: yes\n      $&')],
])('%s is no obstacle, in a file or a secret', async (_, text) => {
  expect(await loginOf(kubeconfigFile(text))).toBe('Bearer hunter2');
  expect(readEmbeddedKubeconfig(text).headers.authorization).toBe('Bearer hunter2');
});

test('UTF-16 is read', async () => {
  expect(await loginOf(kubeconfigFile(Buffer.from(`\ufeff${plain}`, 'utf16le')))).toBe('Bearer hunter2');
});

test('KUBECONFIG may list empty and missing files, and a path starts from the file that names it', async () => {
  const users = kubeconfigFile('users: [{ name: u, user: { tokenFile: token } }]', { token: 'first' });
  vi.stubEnv('KUBECONFIG', [kubeconfigFile(''), '', `${users}.absent`, users, kubeconfigFile(plain)].join(delimiter));
  expect(await loginOf()).toBe('Bearer first');
});

test('a server without a scheme is plain HTTP, and gets no token', async () => {
  const { access } = loadKubeconfig(kubeconfigFile(kubeconfigText({ token }, { server: 'localhost:8001' })));
  const { server, headers } = await access();
  expect({ server, headers }).toEqual({ server: 'http://localhost:8001', headers: {} });
});

test("a pod's service account gives the token, the CA and the namespace", async () => {
  const folder = dirname(kubeconfigFile('', { token, 'ca.crt': PEM, namespace: 'machines\n' }));
  const { access, ...place } = serviceAccountConfig('::1', '443', folder);
  expect(place).toEqual({ server: 'https://[::1]:443', namespace: 'machines' });
  expect(await access()).toMatchObject({ headers: { authorization: 'Bearer hunter2' }, tls: { ca: PEM } });
});

test.each([
  ['', 'names a cluster'],
  [token, 'must hold the text of a kubeconfig'],
  [`kind: Pod\n${plain}`, 'kind'],
  [kubeconfigText({ token: 123 }), 'users[0].user.token: must be text'],
  [kubeconfigText({ tokenFile: 'absent' }), 'users[0].user.tokenFile: ENOENT'],
  [kubeconfigText({ token, 'as-groups': ['a'] }), 'without "as"'],
  [kubeconfigText({ token, username: 'a' }), 'both a token and a username'],
  [kubeconfigText({ 'client-certificate-data': btoa(PEM) }), 'without its key'],
  [kubeconfigText({ token }, { server: undefined }), 'clusters[0].cluster.server: is missing'],
  [kubeconfigText({ token }, { 'proxy-url': `ftp://a:${token}@proxy.test` }), 'proxy-url: must be'],
  [kubeconfigText({ token }, { 'certificate-authority': 'absent' }), 'certificate-authority: ENOENT'],
  [kubeconfigText({ token }, { 'certificate-authority-data': PEM }), 'must be base64'],
  [kubeconfigText({ token }, { 'certificate-authority-data': btoa(token) }), 'not in PEM format'],
  [kubeconfigText({}, { 'certificate-authority-data': btoa(PEM), 'insecure-skip-tls-verify': true }), 'both a cert'],
  [kubeconfigText({ token }, {}, { clusters: null }), 'no cluster is named "c"'],
  [`${plain}  - { name: u, user: {} }\n`, 'two users are named "u"'],
])('faulty kubeconfig %# gets one line at the start, with no secret in it', (text, why) => {
  const load = () => loadKubeconfig(kubeconfigFile(text));
  expect(load).toThrow(UserError);
  expect(load).toThrow(why);
  expect(load).not.toThrow(/\n|hunter2/);
});
