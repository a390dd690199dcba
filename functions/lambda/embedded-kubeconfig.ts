import * as z from 'zod';
import type { ClusterAccess } from '../../shared/kubernetes/client.ts';
import { UserError } from '../../shared/platform/user-error.ts';
import { quoted } from '../../shared/text/plain.ts';
import { firstIssue } from '../../shared/text/schema-errors.ts';
import { readYaml } from '../../shared/text/yaml.ts';

export type ClusterEndpoint = Awaited<ReturnType<ClusterAccess>>;

const PLUGINS_AND_FILES = [
  'exec',
  'auth-provider',
  'tokenFile',
  'client-certificate',
  'client-key',
  'certificate-authority',
];

const pem = z
  .string()
  .transform((data) => Buffer.from(data, 'base64').toString())
  .optional();
const Cluster = z.looseObject({
  server: z.url({ protocol: /^https?$/ }),
  'certificate-authority-data': pem,
  'insecure-skip-tls-verify': z.boolean().optional(),
  'tls-server-name': z.string().optional(),
  'proxy-url': z.url({ protocol: /^https?$/ }).optional(),
});
const User = z.looseObject({
  token: z.string().trim().optional(),
  'client-certificate-data': pem,
  'client-key-data': pem,
});
const name = z.string();
const Kubeconfig = z.object({
  'current-context': name,
  contexts: z.array(z.object({ name, context: z.object({ cluster: name, user: name }) })),
  clusters: z.array(z.object({ name, cluster: Cluster })),
  users: z.array(z.object({ name, user: User })),
});

/** Reads a kubeconfig that holds its own credentials. The Kubernetes client's parser would add a third to a cold start. */
export function readEmbeddedKubeconfig(text: string): ClusterEndpoint {
  const { data, error } = Kubeconfig.safeParse(readYaml(text)[0]?.value);
  if (error) throw new UserError(`it must hold the text of a kubeconfig (${firstIssue(error)}).`);
  const { context } = named(data.contexts, 'context', data['current-context']);
  const { cluster } = named(data.clusters, 'cluster', context.cluster);
  const { user } = named(data.users, 'user', context.user);

  const field = PLUGINS_AND_FILES.find((each) => user[each] ?? cluster[each]);
  if (field) {
    throw new UserError(
      `its kubeconfig has "${field}", but a Lambda function has no plugins or files. Embed a token or a client ` +
        'certificate (kubectl config view --minify --flatten), or use IAM for an EKS cluster.',
    );
  }
  const { token, 'client-certificate-data': cert, 'client-key-data': key } = user;
  if (!token && !(cert && key)) throw new UserError('its user has neither a token nor a client certificate and key.');
  const {
    'certificate-authority-data': ca,
    'tls-server-name': servername,
    'insecure-skip-tls-verify': insecure,
  } = cluster;
  return {
    server: cluster.server,
    headers: token ? { authorization: `Bearer ${token}` } : {},
    tls: { ca, cert, key, servername, insecure },
    proxy: cluster['proxy-url'],
  };
}

function named<Entry extends { name: string }>(entries: Entry[], kind: string, wanted: string): Entry {
  const entry = entries.find((each) => each.name === wanted);
  if (!entry) throw new UserError(`its kubeconfig has no ${kind} named ${quoted(wanted)}.`);
  return entry;
}
