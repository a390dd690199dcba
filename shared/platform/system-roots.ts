import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { rootCertificates } from 'node:tls';

/** Where Debian, Red Hat, SUSE and Alpine keep their bundles. */
const BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem',
  '/etc/ssl/cert.pem',
];
const FOLDERS = ['/etc/ssl/certs', '/etc/pki/tls/certs'];
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** The CAs that a Go program finds on this host, and those that Node trusts. Node 20 has no call for either list. */
export function systemRoots(): string[] {
  const { SSL_CERT_FILE, SSL_CERT_DIR, NODE_EXTRA_CA_CERTS } = process.env;
  const inFolders = (SSL_CERT_DIR ? SSL_CERT_DIR.split(delimiter) : FOLDERS).flatMap((folder) =>
    ifReadable(() => readdirSync(folder).map((name) => join(folder, name))),
  );
  const files = [SSL_CERT_FILE || BUNDLES.find((path) => existsSync(path)), NODE_EXTRA_CA_CERTS, ...inFolders];
  const found = files.flatMap((file) =>
    file ? ifReadable(() => readFileSync(file, 'utf8').match(CERTIFICATE) ?? []) : [],
  );
  // Most are listed several times, and parsing is what costs.
  return [...new Map([...rootCertificates, ...found].map((pem) => [pem.replace(/\s/g, ''), pem])).values()];
}

function ifReadable(read: () => string[]): string[] {
  try {
    return read();
  } catch {
    return [];
  }
}
