import { KubeObject } from '../kubernetes/objects.ts';
import type { ClusterReader, MachineApi, MachineView } from './machine-api.ts';
import { noneIfNotServed, type Related, relatedKey, slimmed, withRelated } from './related.ts';

/** Reads an object together with those that it refers to. */
export function readWithRelated(
  { kube }: Pick<ClusterReader, 'kube'>,
  api: MachineApi,
  object: KubeObject,
): Promise<MachineView> {
  return withRelated(kube, object.metadata.namespace, (related) => api.read(object, related));
}

/** Every Machine of one API, a page at a time. An absent namespace means all of them. */
export async function eachMachine(
  { kube }: Pick<ClusterReader, 'kube'>,
  api: MachineApi,
  { namespace, selector }: { namespace?: string; selector?: string },
  take: (view: MachineView) => void,
): Promise<void> {
  const others = new Map<string, KubeObject>();
  for (const kind of api.relatedKinds ?? []) {
    const keep = (objects: KubeObject[]): void => {
      for (const one of objects) others.set(relatedKey(kind, one.metadata.namespace, one.metadata.name), slimmed(one));
    };
    await kube.eachPage({ ...kind, namespace }, KubeObject, {}, keep).catch(noneIfNotServed);
  }
  const listing = kube.eachPage({ ...api.resource, namespace }, KubeObject, { labelSelector: selector }, (objects) => {
    for (const object of objects) {
      const related: Related = (kind, name) => others.get(relatedKey(kind, object.metadata.namespace, name));
      take(api.read(object, related));
    }
  });
  await (api.optional ? listing.catch(noneIfNotServed) : listing);
}
