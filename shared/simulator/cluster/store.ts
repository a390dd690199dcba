import type { Kind } from './kinds.ts';
import { deepFreeze, type KubeObject } from './objects.ts';

/** Between this many changes and twice as many are remembered, for watches and paged lists. */
const HISTORY_KEPT = 10_000;

export interface Change {
  type: 'ADDED' | 'MODIFIED' | 'DELETED';
  /** As the direct helpers take it: `pods`, `machines`. */
  plural: string;
  kind: Kind;
  object: KubeObject;
  previous: KubeObject | undefined;
}

export function keyOf({ namespace = '', name }: { namespace?: string; name: string }): string {
  return `${namespace}/${name}`;
}

/** What etcd is to the real server: objects, one revision counter, and recent history. It checks nothing. */
export class Store {
  /** The oldest revision that can still be read or watched from. */
  oldestRevision = 1;
  private history: Change[] = [];
  private readonly collections = new Map<string, Map<string, KubeObject>>();
  private readonly listeners = new Set<(change: Change) => void>();
  private readonly unannounced: Change[] = [];
  private announcing = false;

  get revision(): number {
    return this.oldestRevision + this.history.length;
  }

  get(kind: Kind, namespace: string | undefined, name: string): KubeObject | undefined {
    return this.collection(kind).get(keyOf({ namespace: kind.namespaced ? namespace : '', name }));
  }

  /** In key order, as they were at `revision`, starting after the key `after`. */
  list(kind: Kind, revision = this.revision, after = ''): KubeObject[] {
    const later = this.changesSince(kind, revision);
    const objects = later.length > 0 ? new Map(this.collection(kind)) : this.collection(kind);
    for (const { object, previous } of later.reverse()) {
      if (previous) objects.set(keyOf(object.metadata), previous);
      else objects.delete(keyOf(object.metadata));
    }
    const keys = [...objects.keys()].filter((key) => key > after);
    return keys.sort().map((key) => objects.get(key)!);
  }

  changesSince(kind: Kind, revision: number): Change[] {
    return this.history.slice(revision - this.oldestRevision).filter((change) => change.kind.id === kind.id);
  }

  put(kind: Kind, object: KubeObject): KubeObject {
    return this.record(kind, object, false);
  }

  remove(kind: Kind, object: KubeObject): KubeObject {
    return this.record(kind, object, true);
  }

  /** Forgets all history but the last `keep` changes. */
  compact(keep = 0): void {
    this.oldestRevision = this.revision - keep;
    this.history = this.history.slice(this.history.length - keep);
  }

  subscribe(listener: (change: Change) => void): () => void {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }

  /** Tells the listeners what has changed, in order. Held back until a request is over, so that they may write. */
  announce(): void {
    if (this.announcing) return;
    this.announcing = true;
    try {
      for (let change; (change = this.unannounced.shift());) for (const listener of this.listeners) listener(change);
    } finally {
      this.announcing = false;
    }
  }

  private record(kind: Kind, written: KubeObject, removed: boolean): KubeObject {
    const metadata = { ...written.metadata, resourceVersion: String(this.revision + 1) };
    const object = deepFreeze({ ...written, metadata });
    const key = keyOf(metadata);
    const collection = this.collection(kind);
    const previous = collection.get(key);
    if (removed) collection.delete(key);
    else collection.set(key, object);

    const type = removed ? 'DELETED' : previous ? 'MODIFIED' : 'ADDED';
    const change: Change = { type, plural: kind.plural, kind, object, previous };
    this.unannounced.push(change);
    if (this.history.push(change) >= 2 * HISTORY_KEPT) this.compact(HISTORY_KEPT);
    return object;
  }

  private collection({ id }: Kind): Map<string, KubeObject> {
    let collection = this.collections.get(id);
    if (!collection) this.collections.set(id, (collection = new Map<string, KubeObject>()));
    return collection;
  }
}
