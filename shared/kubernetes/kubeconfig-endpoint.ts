import { decodeText } from '../text/decode.ts';
import { messageOf } from '../text/plain.ts';
import type { ClusterEndpoint } from './client.ts';
import { type Chosen, type Entry, KubeconfigError, serverUrl, type User } from './kubeconfig-format.ts';

/** Gives the text of a file that the kubeconfig `source` names. */
export type ReadNamedFile = (path: string, source: string) => string;

/** What a context says by itself, without running a plugin. */
export function endpointOf({ cluster, user }: Chosen, readFile: ReadNamedFile): ClusterEndpoint {
  const { server, ...settings } = cluster.value;
  const login = user && sendsCredentials(server) ? user : { ...cluster, value: {} };
  const cert = pemOf(login, 'client-certificate', readFile);
  const { headers, repeatedHeaders } = impersonation(user?.value ?? {});
  const authorization = authorizationOf(login, readFile);
  return {
    server: serverUrl(server),
    headers: { ...headers, ...(authorization && { authorization }) },
    repeatedHeaders,
    tls: {
      ca: pemOf(cluster, 'certificate-authority', readFile),
      cert,
      key: cert && pemOf(login, 'client-key', readFile),
      servername: settings['tls-server-name'],
      insecure: settings['insecure-skip-tls-verify'],
    },
    proxy: settings['proxy-url'],
    gzip: !settings['disable-compression'],
  };
}

/** A forgotten `https://` must not put a token on the wire in the clear. */
export function sendsCredentials(server: string): boolean {
  return server.includes('://');
}

function pemOf<Field extends string>(
  { value, source, path }: Entry<Partial<Record<NoInfer<Field>, string> & Record<`${NoInfer<Field>}-data`, Buffer>>>,
  field: Field,
  readFile: ReadNamedFile,
): string | undefined {
  const { [field]: file, [`${field}-data`]: data } = value as Record<string, string | Buffer | undefined>;
  try {
    const pem = typeof file === 'string' ? readFile(file, source) : data && decodeText(data as Buffer);
    if (pem !== undefined && !pem.includes('-----BEGIN ')) throw new Error('it is not in PEM format');
    return pem;
  } catch (error) {
    throw new KubeconfigError(source, `${path}.${field}${file ? '' : '-data'}: ${messageOf(error)}`);
  }
}

function authorizationOf({ value, source, path }: Entry<User>, readFile: ReadNamedFile): string | undefined {
  const { token, tokenFile, username, password = '' } = value;
  try {
    if (tokenFile) return `Bearer ${readFile(tokenFile, source).trim()}`;
  } catch (error) {
    if (!token) throw new KubeconfigError(source, `${path}.tokenFile: ${messageOf(error)}`);
  }
  if (token) return `Bearer ${token}`;
  return username && `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
}

function impersonation(user: User): Pick<ClusterEndpoint, 'headers' | 'repeatedHeaders'> {
  if (!user.as) return { headers: {} };
  const lists = Object.entries(user['as-user-extra'] ?? {}).map(
    ([key, values = []]) => [`impersonate-extra-${headerName(key)}`, values.map(headerValue)] as const,
  );
  const uid = user['as-uid'];
  return {
    headers: { 'impersonate-user': headerValue(user.as), ...(uid && { 'impersonate-uid': headerValue(uid) }) },
    repeatedHeaders: { 'impersonate-group': (user['as-groups'] ?? []).map(headerValue), ...Object.fromEntries(lists) },
  };
}

/** The API server lowers a name's case, and then undoes its percent signs. */
function headerName(key: string): string {
  return encodeURIComponent(key).replaceAll('(', '%28').replaceAll(')', '%29').toLowerCase();
}

/** The API server reads UTF-8, and Node writes one byte for each character. */
function headerValue(value: string): string {
  return Buffer.from(value).toString('latin1');
}
