/** A Map that forgets its least recently written entry once it is full. */
export class BoundedMap<K, V> extends Map<K, V> {
  private readonly capacity: number;

  constructor(capacity: number) {
    super();
    this.capacity = capacity;
  }

  override set(key: K, value: V): this {
    this.delete(key);
    if (this.size >= this.capacity) this.delete(this.keys().next().value as K);
    return super.set(key, value);
  }

  /** The entry for `key`, made if it is missing. Counts as a write, so entries in use stay. */
  obtain(key: K, make: () => V): V {
    const value = this.get(key) ?? make();
    this.set(key, value);
    return value;
  }
}
