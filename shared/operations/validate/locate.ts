import { type Document, isAlias, isMap, isNode, isScalar, isSeq, type Pair } from 'yaml';
import type { Path } from './problems.ts';

/** Where a path's key is written, in any letter case and through aliases, and how its value is. Failing that, its parent. */
export function locate(document: Document.Parsed, path: Path): { offset: number; typed?: string } {
  let node: unknown = document.contents;
  let offset = startOf(node) ?? 0;
  for (const step of path) {
    const parent = resolved(document, node);
    if (isSeq(parent)) {
      node = parent.items[Number(step)];
      offset = startOf(node) ?? offset;
      continue;
    }
    const pairs = pairsOf(document, parent);
    const pair =
      pairs.findLast((one) => keyOf(one) === `${step}`) ??
      pairs.findLast((one) => keyOf(one)?.toLowerCase() === `${step}`.toLowerCase());
    if (!pair) return { offset };
    node = pair.value;
    offset = startOf(pair.key) ?? offset;
  }
  const value = resolved(document, node);
  return { offset, typed: isScalar(value) ? value.source : undefined };
}

/** Each key that its map has had before, with the offsets of the two. */
export function* repeatedKeys(node: unknown): Generator<{ key: string; offset: number; earlier: number }> {
  if (isSeq(node)) for (const item of node.items) yield* repeatedKeys(item);
  if (!isMap(node)) return;
  const seen = new Map<string, number>();
  for (const pair of node.items) {
    const [key, offset] = [keyOf(pair), startOf(pair.key) ?? 0];
    if (key !== undefined && key !== '<<') {
      const earlier = seen.get(key);
      if (earlier !== undefined) yield { key, offset, earlier };
      seen.set(key, offset);
    }
    yield* repeatedKeys(pair.value);
  }
}

/** The pairs of a map, after those that it merges. Of two with one key, the later counts. */
function pairsOf(document: Document.Parsed, node: unknown): Pair[] {
  const map = resolved(document, node);
  if (isSeq(map)) return map.items.toReversed().flatMap((item) => pairsOf(document, item));
  if (!isMap(map)) return [];
  const merges = map.items.filter((pair) => keyOf(pair) === '<<');
  return [...merges.flatMap(({ value }) => pairsOf(document, value)), ...map.items];
}

function resolved(document: Document.Parsed, node: unknown): unknown {
  return isAlias(node) ? node.resolve(document) : node;
}

function keyOf({ key }: Pair): string | undefined {
  return isScalar(key) ? key.source : undefined;
}

function startOf(node: unknown): number | undefined {
  return isNode(node) ? node.range?.[0] : undefined;
}
