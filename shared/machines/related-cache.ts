import type { Kind, KubeObject } from '../kubernetes/objects.ts';
import type { MachineApi, MachineView } from './machine-api.ts';
import { relatedKey, slimmed } from './related.ts';

interface Dependent {
  api: MachineApi;
  object: KubeObject;
  uses: string[];
}

/** What a watch has seen of the objects that Machines refer to, and which Machines a change to one concerns. */
export class RelatedCache {
  private readonly objects = new Map<string, KubeObject>();
  /** From a watch's own key, which is all that a removal gives. */
  private readonly keys = new Map<string, string>();
  private readonly dependents = new Map<string, Dependent>();
  private readonly usedBy = new Map<string, Set<string>>();

  /** Without an object, forgets that Machine. */
  read(key: string, api: MachineApi, object: KubeObject | undefined): MachineView | undefined {
    for (const used of this.dependents.get(key)?.uses ?? []) {
      this.usedBy.get(used)?.delete(key);
      if (this.usedBy.get(used)?.size === 0) this.usedBy.delete(used);
    }
    this.dependents.delete(key);
    if (!object) return undefined;

    const uses: string[] = [];
    if (api.relatedKinds) this.dependents.set(key, { api, object, uses });
    return api.read(object, (kind, name) => {
      const used = relatedKey(kind, object.metadata.namespace, name);
      uses.push(used);
      this.usedBy.set(used, (this.usedBy.get(used) ?? new Set<string>()).add(key));
      return this.objects.get(used);
    });
  }

  /** Returns the Machines to read again. */
  note(watchKey: string, kind: Kind, object: KubeObject | undefined): [string, Dependent][] {
    const key = object ? relatedKey(kind, object.metadata.namespace, object.metadata.name) : this.keys.get(watchKey);
    if (key === undefined) return [];
    if (object && this.objects.get(key)?.metadata.resourceVersion === object.metadata.resourceVersion) return [];
    if (object) {
      this.objects.set(key, slimmed(object));
      this.keys.set(watchKey, key);
    } else {
      this.objects.delete(key);
      this.keys.delete(watchKey);
    }
    return [...(this.usedBy.get(key) ?? [])].flatMap((user): [string, Dependent][] => {
      const dependent = this.dependents.get(user);
      return dependent ? [[user, dependent]] : [];
    });
  }
}
