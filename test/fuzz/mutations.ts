import * as fc from 'fast-check';
import type { Loose } from '../support/world.ts';

/** Fixed, so that a run of the tests is repeatable. FUZZ_RUNS and FUZZ_SEED go further. */
export function runs(usual: number) {
  return { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? usual) };
}

const awkward = fc.constantFrom(
  ...[null, '', ' ', 0, -1, 1e308, 2 ** 53, 0.5, true, [], {}, [[]], [null], 'x'.repeat(300)],
  ...['..', '../..', '%', '\ud800', '\u001b[2J', '__proto__', 'constructor', '{{', '(', 'a/b?c#d'],
  JSON.parse('{"__proto__":{"polluted":true},"constructor":1}'),
);

/** Replaces or removes a few values, at any depth. Random input would rarely get past a reader's first check. */
export const damage = fc
  .array(fc.tuple(fc.nat(), fc.oneof(awkward, fc.constant(undefined), fc.jsonValue({ maxDepth: 2 }))), {
    minLength: 1,
    maxLength: 3,
  })
  .map((edits) => (original: unknown): Loose => {
    const root = { value: JSON.parse(JSON.stringify(original)) };
    for (const [where, replacement] of edits) {
      const places = placesIn(root);
      const [parent, key] = places[where % places.length]!;
      parent[key] = replacement === undefined ? undefined : JSON.parse(JSON.stringify(replacement));
    }
    return JSON.parse(JSON.stringify(root)).value ?? null;
  });

function placesIn(parent: Loose): [Loose, string][] {
  if (typeof parent !== 'object' || parent === null) return [];
  return Object.keys(parent).flatMap((key) => [[parent, key] as [Loose, string], ...placesIn(parent[key])]);
}

/** Cuts out and puts in characters that mean something to YAML, JSON or a template. */
export const typos = fc
  .array(
    fc.tuple(
      fc.nat(),
      fc.nat(6),
      fc.constantFrom(...':-"\'[]{}&*!|>#%@`\\\t\n ,.', '{{', '}}', '!!binary ', '<<: ', '\0', ''),
    ),
    { minLength: 1, maxLength: 4 },
  )
  .map(
    (edits) => (text: string) =>
      edits.reduce(
        (all, [where, cut, put]) => all.slice(0, where % all.length) + put + all.slice((where % all.length) + cut),
        text,
      ),
  );
