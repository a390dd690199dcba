import { NotServed } from '../kubernetes/client.ts';
import { type Kind, KubeObject } from '../kubernetes/objects.ts';
import type { MachineApi, Reading, Related } from '../machines/machine-api.ts';
import type { Runtime } from './runtime.ts';

export function relatedKey({ apiVersion, plural }: Kind, namespace: string | undefined, name: string): string {
  return `${apiVersion.split('/')[0]}/${plural}/${namespace}/${name}`;
}

/** Reads an object together with those that it refers to, fetching each as the adapter asks for it. */
export async function readWithRelated(
  { kube }: Pick<Runtime, 'kube'>,
  api: MachineApi,
  object: KubeObject,
): Promise<Reading> {
  const { namespace } = object.metadata;
  const fetched = new Map<string, KubeObject | undefined>();
  for (;;) {
    const wanted = new Map<string, Kind & { name: string }>();
    const reading = api.read(object, (kind, name) => {
      const key = relatedKey(kind, namespace, name);
      if (!fetched.has(key)) wanted.set(key, { ...kind, name });
      return fetched.get(key);
    });
    if (wanted.size === 0) return reading;
    const fetch = async ([key, target]: [string, Kind & { name: string }]): Promise<unknown> =>
      fetched.set(key, await kube.get({ ...target, namespace }, KubeObject).catch(noneIfNotServed));
    await Promise.all([...wanted].map(fetch));
  }
}

/** Every Machine of one API, a page at a time. An absent namespace means all of them. */
export async function eachReading(
  { kube }: Pick<Runtime, 'kube'>,
  api: MachineApi,
  { namespace, selector }: { namespace?: string; selector?: string },
  take: (reading: Reading) => void,
): Promise<void> {
  const others = new Map<string, KubeObject>();
  for (const kind of api.relatedKinds ?? []) {
    const keep = (objects: KubeObject[]): void => {
      for (const one of objects) others.set(relatedKey(kind, one.metadata.namespace, one.metadata.name), one);
    };
    await kube.eachPage({ ...kind, namespace }, KubeObject, {}, keep).catch(noneIfNotServed);
  }
  await kube.eachPage({ ...api.resource, namespace }, KubeObject, { labelSelector: selector }, (objects) => {
    for (const object of objects) {
      const related: Related = (kind, name) => others.get(relatedKey(kind, object.metadata.namespace, name));
      take(api.read(object, related));
    }
  });
}

/** The Machines that this runtime is responsible for, under all of its APIs. */
export async function listReadings(runtime: Runtime): Promise<{ api: MachineApi; reading: Reading }[]> {
  const all: { api: MachineApi; reading: Reading }[] = [];
  const scope = { namespace: runtime.namespace, selector: runtime.policy.selector };
  for (const api of runtime.apis) await eachReading(runtime, api, scope, (reading) => all.push({ api, reading }));
  return all;
}

function noneIfNotServed(error: unknown): undefined {
  if (error instanceof NotServed) return undefined;
  throw error;
}
