// The console's pages load this too, so it imports nothing.
export const PAGE_SIZE = 50;
export const MACHINE_SORTS = ['attention', 'name', 'phase', 'set', 'flavor', 'zone', 'age'] as const;

/** Pages count from 1. A list that has shrunk gives its last page, not an empty one. */
export function pageOf<T>(items: readonly T[], page = 1): T[] {
  const end = Math.min(page, Math.ceil(items.length / PAGE_SIZE)) * PAGE_SIZE;
  return items.slice(end - PAGE_SIZE, end);
}
