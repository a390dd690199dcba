import type { LRUCache } from 'lru-cache';

/** The entry for `key`, made if it is missing. */
export function obtain<Value extends object>(
  cache: LRUCache<string, Value>,
  key: string,
  make: () => NoInfer<Value>,
): Value {
  const value = cache.get(key) ?? make();
  cache.set(key, value);
  return value;
}
