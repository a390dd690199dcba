import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { KubeClient } from '../../../shared/kubernetes/client.ts';
import { parseKubeconfig } from '../../../shared/kubernetes/kubeconfig.ts';
import { PODS } from '../../../shared/kubernetes/objects.ts';
import { kubeconfigText } from '../../support/kubeconfigs.ts';
import { realTransport, stubServer } from '../../support/stub-server.ts';

const accessOf = (user: object, cluster = {}) => parseKubeconfig(kubeconfigText(user, cluster), 'sample').access;

test("an auth-provider's unexpired OIDC token is sent", async () => {
  const jwt = ['{}', '{"exp":99999999999}', ''].map((part) => Buffer.from(part).toString('base64url')).join('.');
  const user = { 'auth-provider': { name: 'oidc', config: { 'id-token': jwt } } };
  expect((await accessOf(user)()).headers.authorization).toBe(`Bearer ${jwt}`);
});

test('an expired OIDC token is named as the cause', async () => {
  const jwt = ['{}', '{"exp":1}', ''].map((part) => Buffer.from(part).toString('base64url')).join('.');
  const config = { 'id-token': jwt, 'client-id': 'a', 'refresh-token': 'b', 'idp-issuer-url': 'unused' };
  await expect(accessOf({ 'auth-provider': { name: 'oidc', config } })()).rejects.toThrow('has no valid token');
});

test.each([
  ['larger than 64 MiB', Buffer.concat(Array(65).fill(gzipSync(Buffer.alloc(2 ** 20))))],
  ['not valid gzip', gzipSync('"cut short"').subarray(0, 15)],
])('a packed answer that is %s is refused', async (why, body) => {
  const server = await stubServer((_, response) => response.writeHead(200, { 'content-encoding': 'gzip' }).end(body));
  await expect(new KubeClient(realTransport(), accessOf({}, { server })).get(PODS, z.string())).rejects.toThrow(why);
});
