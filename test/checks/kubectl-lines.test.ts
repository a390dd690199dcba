import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { packageRoot } from '../../shared/platform/package-root.ts';

/** Where a cluster has both Machine APIs, kubectl takes a bare `machines` for Cluster API's. */
const AMBIGUOUS =
  /\b(kubectl|oc) (-\S+ \S+ )*(get|describe|edit|patch|delete|scale|annotate|label|wait) machine(set)?s?(?![\w.]).*/g;

test('the runbook and the pages for operators name the group of each Machine that they give to kubectl', () => {
  const docs = join(packageRoot(), 'docs');
  const pages = readdirSync(docs).filter((name) => name.endsWith('.md'));
  expect(pages.flatMap((page) => readFileSync(join(docs, page), 'utf8').match(AMBIGUOUS) ?? [])).toEqual([]);
});
