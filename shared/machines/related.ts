import { type KubeClient, NotServed } from '../kubernetes/client.ts';
import { type Kind, KubeObject } from '../kubernetes/objects.ts';

/** Another object in the Machine's namespace. */
export type Related = (kind: Kind, name: string) => KubeObject | undefined;
export const NOTHING_RELATED: Related = () => undefined;

export function relatedKey({ apiVersion, plural }: Kind, namespace: string | undefined, name: string): string {
  return `${apiVersion.split('/')[0]}/${plural}/${namespace}/${name}`;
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
