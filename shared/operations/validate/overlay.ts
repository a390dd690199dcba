import type { KubeClient } from '../../kubernetes/client.ts';
import { KubeObject } from '../../kubernetes/objects.ts';
import { noneIfNotServed, relatedKey } from '../../machines/related.ts';
import { mapAt, textAt } from './problems.ts';

/** The cluster as `get` would see it once these objects were applied. */
export function withApplied(kube: KubeClient, objects: readonly KubeObject[]): KubeClient {
  const applied = new Map(
    objects.map((object) => {
      const [apiVersion = '', kind = ''] = [textAt(object, ['apiVersion']), textAt(object, ['kind'])];
      const plural = `${kind.toLowerCase().replace(/y$/, 'ie')}s`;
      const { namespace, name } = object.metadata;
      return [relatedKey({ apiVersion, plural }, namespace, name), kind === 'Secret' ? storedSecret(object) : object];
    }),
  );
  const get: KubeClient['get'] = async (target, schema) => {
    const object = applied.get(relatedKey(target, target.namespace, target.name ?? ''));
    // Applying leaves the status as it is, and an OpenStackCluster's holds the network.
    const live = object?.kind === 'OpenStackCluster' && (await kube.get(target, KubeObject).catch(noneIfNotServed));
    return schema.safeParse(live ? { ...object, status: live.status } : object).data ?? kube.get(target, schema);
  };
  return Object.assign(Object.create(kube) as KubeClient, { get });
}

function storedSecret(secret: KubeObject): KubeObject {
  const entries = (section: string): [string, string][] =>
    Object.keys(mapAt(secret, [section])).map((key) => [key, textAt(secret, [section, key]) ?? '']);
  const encoded = entries('stringData').map(([key, text]) => [key, Buffer.from(text).toString('base64')] as const);
  return { ...secret, data: Object.fromEntries([...entries('data'), ...encoded]) };
}
