import * as z from 'zod';
import { proxyUrl } from '../platform/proxy.ts';
import { UserError } from '../platform/user-error.ts';
import { quoted } from '../text/plain.ts';
import { firstIssue } from '../text/schema-errors.ts';
import { readYaml } from '../text/yaml.ts';

/** As in Go, a null or an empty text is the same as no key. */
function optional<T>(schema: z.ZodType<T>): z.ZodOptional<z.ZodType<T | undefined>> {
  return z.preprocess((value) => (value === null || value === '' ? undefined : value), schema.optional()).optional();
}
const string = z.string({
  error: ({ input }) => (input === undefined ? 'is missing' : 'must be text (put it in quotes)'),
});
const text = optional(string);
const flag = optional(z.union([z.boolean(), z.stringbool()], 'must be true or false'));
const data = optional(
  string
    .transform((value) => value.replace(/\s/g, ''))
    .pipe(z.base64('must be base64'))
    .transform((value) => Buffer.from(value, 'base64')),
);

const Cluster = z.object({
  server: string.refine(
    (server) => /^https?:\/\/[^/]/i.test(serverUrl(server)) && URL.canParse(serverUrl(server)),
    'must be an HTTP or HTTPS URL',
  ),
  'certificate-authority': text,
  'certificate-authority-data': data,
  'insecure-skip-tls-verify': flag,
  'tls-server-name': text,
  'proxy-url': optional(string.refine(proxyUrl, 'must be an http, https or socks5 URL')),
  'disable-compression': flag,
  extensions: optional(z.array(z.object({ name: text, extension: z.unknown().optional() }))),
});
const Exec = z.object({
  apiVersion: z
    .enum(['v1', 'v1beta1', 'v1alpha1'].map((version) => `client.authentication.k8s.io/${version}`))
    .default('client.authentication.k8s.io/v1beta1'),
  command: string.min(1),
  args: optional(z.array(string)),
  env: optional(z.array(z.object({ name: string.min(1), value: text }))),
  installHint: text,
  provideClusterInfo: flag,
  interactiveMode: optional(z.enum(['Never', 'IfAvailable', 'Always'])),
});
const User = z.object({
  token: optional(string.trim()),
  tokenFile: text,
  username: text,
  password: text,
  'client-certificate': text,
  'client-certificate-data': data,
  'client-key': text,
  'client-key-data': data,
  as: text,
  'as-uid': text,
  'as-groups': optional(z.array(string)),
  'as-user-extra': optional(z.record(z.string(), optional(z.array(string)))),
  exec: optional(Exec),
  'auth-provider': optional(z.object({ name: string, config: optional(z.record(z.string(), z.unknown())) })),
});
const Context = z.object({ cluster: text, user: text, namespace: text });

export type Cluster = z.infer<typeof Cluster>;
export type User = z.infer<typeof User>;
export type Exec = z.infer<typeof Exec>;

/** Only the entries in use are looked into, so that a stale one does no harm. */
const entries = optional(z.array(z.looseObject({ name: text }).nullable()));
const Kubeconfig = z.object({
  kind: optional(z.literal('Config')),
  'current-context': text,
  contexts: entries,
  clusters: entries,
  users: entries,
});
export type Kubeconfig = z.infer<typeof Kubeconfig> & { source: string };

export interface Entry<Value> {
  value: Value;
  /** The file that it is in. */
  source: string;
  /** Such as `users[2].user`. */
  path: string;
}

export interface Chosen {
  cluster: Entry<Cluster>;
  /** Absent if no user has `userName`. kubectl then calls without credentials. */
  user?: Entry<User>;
  userName: string;
  namespace?: string;
}

/** It quotes no value. */
export class KubeconfigError extends UserError {
  readonly problem: string;

  constructor(source: string, problem: string) {
    super(`Cannot read the kubeconfig ${source}: ${problem}`);
    this.problem = problem;
  }
}

/** Like kubectl, it reads only the first document, and takes an empty text for an empty kubeconfig. */
export function readKubeconfig(yaml: string, source: string): Kubeconfig {
  const { data, error } = Kubeconfig.safeParse(readYaml(yaml)[0]?.value ?? {});
  if (error) throw new UserError(`it must hold the text of a kubeconfig (${firstIssue(error)}).`);
  return { ...data, source };
}

/** As in kubectl, the first file to define a name wins. */
export function chooseContext(files: Kubeconfig[], name: string): Chosen {
  const context = find(files, 'context', name, Context);
  if (!context) throw new UserError(`The kubeconfig has no context named ${quoted(name)}.`);
  const { cluster: clusterName = '', user: userName = '', namespace } = context.value;
  const cluster = find(files, 'cluster', clusterName, Cluster);
  if (!cluster) {
    throw new UserError(`The context ${quoted(name)} has no server URL: no cluster is named ${quoted(clusterName)}.`);
  }
  const user = find(files, 'user', userName, User);
  refuseContradiction(cluster, clusterContradiction);
  if (user) refuseContradiction(user, userContradiction);
  return { cluster, user, userName, namespace: namespace?.trim() };
}

/** To kubectl, a bare `host:port` is plain HTTP. */
export function serverUrl(server: string): string {
  return server.includes('://') ? server.trim() : `http://${server.trim()}`;
}

function find<Value>(
  files: Kubeconfig[],
  kind: 'context' | 'cluster' | 'user',
  name: string,
  schema: z.ZodType<Value>,
): Entry<Value> | undefined {
  for (const { source, [`${kind}s` as const]: list = [] } of files) {
    const [entry, twin] = list.filter((each) => each && (each.name ?? '') === name);
    if (!entry) continue;
    if (twin) throw new KubeconfigError(source, `two ${kind}s are named ${quoted(name)}.`);
    const path = `${kind}s[${list.indexOf(entry)}].${kind}`;
    const { data, error } = schema.safeParse(entry[kind] ?? {});
    if (error)
      throw new KubeconfigError(source, `${path}${error.issues[0]?.path.length ? '.' : ': '}${firstIssue(error)}.`);
    return { value: data, source, path };
  }
  return undefined;
}

function refuseContradiction<Value>(entry: Entry<Value>, contradiction: (value: Value) => string | undefined): void {
  const problem = contradiction(entry.value);
  if (problem) throw new KubeconfigError(entry.source, `${entry.path} has ${problem}.`);
}

function clusterContradiction(cluster: Cluster): string | undefined {
  const { 'certificate-authority': file, 'certificate-authority-data': embedded } = cluster;
  if (file && embedded) return 'both certificate-authority and certificate-authority-data';
  if ((file ?? embedded) && cluster['insecure-skip-tls-verify'])
    return 'both a certificate authority and insecure-skip-tls-verify';
  return undefined;
}

function userContradiction(user: User): string | undefined {
  const has = (field: 'client-certificate' | 'client-key'): number =>
    [user[field], user[`${field}-data`]].filter(Boolean).length;
  if (has('client-certificate') > 1) return 'both client-certificate and client-certificate-data';
  if (has('client-certificate') && has('client-key') > 1) return 'both client-key and client-key-data';
  if (has('client-certificate') && !has('client-key')) return 'a client certificate without its key';
  if ((user.token ?? user.tokenFile) && user.username) return 'both a token and a username';
  if (user.exec && user['auth-provider']) return 'both exec and auth-provider';
  if (!user.as && (user['as-uid'] || user['as-groups']?.length || Object.keys(user['as-user-extra'] ?? {}).length))
    return 'as-uid, as-groups or as-user-extra without "as"';
  return undefined;
}
