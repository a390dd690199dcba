import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import type { TlsOptions } from '../../../shared/platform/transport.ts';
import { scratch } from '../../cli/child.ts';
import { certificate, realTransport, stubServer } from '../../support/stub-server.ts';

const root = await certificate('Root CA');
const [issuing, sibling] = await Promise.all([certificate('Issuing CA', root), certificate('Sibling CA', root)]);
const leaf = await certificate('server', issuing);

async function reach(tls: TlsOptions) {
  const url = await stubServer((_, response) => response.end('reached'), {
    key: leaf.key,
    cert: `${leaf.cert}\n${issuing.cert}`,
  });
  return (await realTransport().send({ method: 'GET', url, headers: {}, timeoutMs: 600_000, tls })).body;
}

test('an issuing CA is trusted without its root, and vouches only for what it issued', async () => {
  expect(await reach({ ca: issuing.cert })).toBe('reached');
  await expect(reach({ ca: sibling.cert })).rejects.toThrow('issuer certificate');
});

test.each(['SSL_CERT_FILE', 'SSL_CERT_DIR', 'NODE_EXTRA_CA_CERTS'])(
  "%s adds to the system's roots, which a CA of one's own replaces",
  async (variable) => {
    await expect(reach({})).rejects.toThrow('issuer certificate');
    const folder = scratch();
    writeFileSync(join(folder, 'root.pem'), root.cert);
    vi.stubEnv(variable, variable === 'SSL_CERT_DIR' ? folder : join(folder, 'root.pem'));
    expect(await reach({})).toBe('reached');
    expect(await reach({ ca: sibling.cert, alsoSystemRoots: true })).toBe('reached');
    await expect(reach({ ca: sibling.cert })).rejects.toThrow('issuer certificate');
  },
);

test("a key that is not the certificate's is named, and nothing counts as sent", async () => {
  await expect(reach({ ca: root.cert, cert: leaf.cert, key: root.key })).rejects.toMatchObject({
    message: expect.stringContaining('the client certificate or its key cannot be used'),
    maybeSent: false,
  });
});
