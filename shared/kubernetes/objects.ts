import * as z from 'zod';

const Strings = z.record(z.string(), z.string());

export const Metadata = z.object({
  name: z.string(),
  namespace: z.string().optional(),
  uid: z.string(),
  resourceVersion: z.string(),
  generation: z.number().optional(),
  creationTimestamp: z.string().optional(),
  deletionTimestamp: z.string().optional(),
  labels: Strings.optional(),
  annotations: Strings.optional(),
  finalizers: z.array(z.string()).optional(),
  ownerReferences: z
    .array(z.object({ apiVersion: z.string(), kind: z.string(), name: z.string(), controller: z.boolean().optional() }))
    .optional(),
});
export type Metadata = z.infer<typeof Metadata>;

export const KubeObject = z.looseObject({ metadata: Metadata });
export type KubeObject = z.infer<typeof KubeObject>;

export interface Kind {
  /** `v1`, or `group/version`. */
  apiVersion: string;
  /** Used instead where the cluster does not serve `apiVersion`. */
  olderVersion?: string;
  plural: string;
  /** For kinds whose objects are large, since a page is held in memory whole. */
  pageSize?: number;
}

export interface Target extends Kind {
  namespace?: string;
  name?: string;
  subresource?: string;
  /** Asks for a list of the objects' metadata alone. A server that cannot give one sends them whole. */
  metadataOnly?: boolean;
}

export const SECRETS: Kind = { apiVersion: 'v1', plural: 'secrets' };
export const CONFIG_MAPS: Kind = { apiVersion: 'v1', plural: 'configmaps' };
export const NAMESPACES: Kind = { apiVersion: 'v1', plural: 'namespaces' };
export const NODES: Kind = { apiVersion: 'v1', plural: 'nodes', pageSize: 100 };
export const PODS: Kind = { apiVersion: 'v1', plural: 'pods', pageSize: 100 };
export const DAEMON_SETS: Kind = { apiVersion: 'apps/v1', plural: 'daemonsets' };
export const EVENTS: Kind = { apiVersion: 'v1', plural: 'events' };
export const CERTIFICATE_REQUESTS: Kind = {
  apiVersion: 'certificates.k8s.io/v1',
  plural: 'certificatesigningrequests',
};
export const TOKEN_REVIEWS: Kind = { apiVersion: 'authentication.k8s.io/v1', plural: 'tokenreviews' };
export const ACCESS_REVIEWS: Kind = { apiVersion: 'authorization.k8s.io/v1', plural: 'subjectaccessreviews' };
export const LEASES: Kind = { apiVersion: 'coordination.k8s.io/v1', plural: 'leases' };

/** Only such a name can exist, and only such a name is safe as a path segment: `..` survives URL encoding. */
export function isObjectName(name: string): boolean {
  return name.length <= 253 && /^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$/.test(name);
}

export function isLabelValue(value: string): boolean {
  return value.length <= 63 && /^[A-Za-z0-9]([\w.-]*[A-Za-z0-9])?$/.test(value);
}

export function pathOf({ apiVersion, plural, namespace, name, subresource }: Target): string {
  const root = apiVersion.includes('/') ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
  const scope = namespace === undefined ? [] : ['namespaces', namespace];
  const segments = [...scope, plural, name, subresource].filter((segment) => segment !== undefined);
  return [root, ...segments.map(encodeURIComponent)].join('/');
}
