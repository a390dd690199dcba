import { type KubeClient, NotServed } from '../kubernetes/client.ts';
import { type Kind, KubeObject } from '../kubernetes/objects.ts';
import { isObject } from '../text/json.ts';

/** Another object in the Machine's namespace. */
export type Related = (kind: Kind, name: string) => KubeObject | undefined;
export const NOTHING_RELATED: Related = () => undefined;

export function relatedKey({ apiVersion, plural }: Kind, namespace: string | undefined, name: string): string {
  return `${apiVersion.split('/')[0]}/${plural}/${namespace}/${name}`;
}

export const COPIES_OF_THE_OBJECT = [
  'kubectl.kubernetes.io/last-applied-configuration',
  'cluster.x-k8s.io/conversion-data',
];
const UNREAD_STATUS = ['deprecated', 'v1beta2', 'nodeInfo', 'addresses', 'lastUpdated', 'failureDomains', 'bastion'];

/** For keeping thousands: without the bulky parts that no Machine is read from. */
export function slimmed(object: KubeObject): KubeObject {
  const { metadata, status } = object;
  const without = <T>(fields: Record<string, T>, keys: readonly string[]): Record<string, T> =>
    Object.fromEntries(Object.entries(fields).filter(([key]) => !keys.includes(key)));
  const brief = (one: unknown): unknown =>
    isObject(one)
      ? { type: one.type, status: one.status, ...(one.status === 'Unknown' && { reason: one.reason }) }
      : one;
  return {
    metadata: { ...metadata, annotations: metadata.annotations && without(metadata.annotations, COPIES_OF_THE_OBJECT) },
    spec: object.spec,
    status: isObject(status)
      ? {
          ...without(status, UNREAD_STATUS),
          conditions: Array.isArray(status.conditions) ? status.conditions.map(brief) : undefined,
        }
      : status,
  };
}

/** Runs `read` until it has every object that it asks for, fetching them in between. */
export async function withRelated<T>(
  kube: KubeClient,
  namespace: string | undefined,
  read: (related: Related) => T,
): Promise<T> {
  const fetched = new Map<string, KubeObject | undefined>();
  for (;;) {
    const wanted = new Map<string, Kind & { name: string }>();
    const result = read((kind, name) => {
      const key = relatedKey(kind, namespace, name);
      if (!fetched.has(key)) wanted.set(key, { ...kind, name });
      return fetched.get(key);
    });
    if (wanted.size === 0) return result;
    const fetch = async ([key, target]: [string, Kind & { name: string }]): Promise<unknown> =>
      fetched.set(key, await kube.get({ ...target, namespace }, KubeObject).catch(noneIfNotServed));
    await Promise.all([...wanted].map(fetch));
  }
}

export function noneIfNotServed(error: unknown): undefined {
  if (error instanceof NotServed) return undefined;
  throw error;
}
