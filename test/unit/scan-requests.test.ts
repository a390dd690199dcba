import { brotliCompressSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { type CloudScan, readMessage } from '../../shared/reconcile/messages.ts';
import { otherTenants, scanRequests } from '../../shared/reconcile/scan-requests.ts';
import { digest } from '../../shared/text/json.ts';
import { named } from '../support/named.ts';

const tenantIn = (namespace: string) => ({
  namespace,
  credentials: { namespace, secret: `${namespace}-cloud-config`, cloudName: 'openstack' },
  clusters: [digest(namespace, 6)],
  blind: null,
});
const common = { api: 'openshift', full: false, at: 1 };

test.each([
  ['numbered', named('tenant', 1000), 1],
  ['long, random', named('tenant', 1000).map((name) => digest(name, 63)), 8],
])('1,000 tenants with %s names all arrive, in few messages', (_, names, most) => {
  const bodies = scanRequests(common, names.map(tenantIn)).map((request) => JSON.stringify(request));
  const received = bodies.map(readMessage) as CloudScan[];
  expect(received.length).toBeLessThanOrEqual(most);
  expect(received.flatMap((request) => [request, ...otherTenants(request)!])).toMatchObject(names.map(tenantIn));
});

test.each([
  ['is not compressed', 'nonsense'],
  ['holds something else', brotliCompressSync('[7]').toString('base64')],
  ['unpacks to megabytes', brotliCompressSync(`[${' '.repeat(2 ** 21)}]`).toString('base64')],
])('a list of tenants that %s is refused', (_, others) => {
  expect(otherTenants({ ...scanRequests(common, [tenantIn('a')])[0]!, others })).toBeUndefined();
});
