import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { CHART_DIR, chartFiles } from '../../infra/kubernetes/chart-files.ts';

const read = (path: string) => readFileSync(join(CHART_DIR, path), 'utf8');
const manual = (page: string) => read(`../../../docs/${page}.md`);

test.each(Object.entries(chartFiles()))('the chart has %s as "npm run chart" writes it', (path, text) => {
  expect(read(path)).toBe(text);
});

test('each value is in the schema, and each group of them in the manual', () => {
  const values = parse(read('values.yaml'));
  const { properties } = JSON.parse(read('values.schema.json'));
  expect(Object.keys(properties).sort()).toEqual(['global', ...Object.keys(values)].sort());
  for (const [key, value] of Object.entries<object>(values)) {
    if (properties[key].properties) expect(Object.keys(properties[key].properties), key).toEqual(Object.keys(value));
    expect(manual('helm')).toMatch(new RegExp(`\`${key}[.\`]`));
  }
});

test('the dashboard asks only for metrics and labels that the manual lists', () => {
  const rows = [...manual('monitoring').matchAll(/^\| `(machineq_\w+)` +\|[^|]+\|([^|]+)\|/gm)];
  const labelsOf = new Map(rows.map(([, name, labels]) => [name, labels!.match(/\w+/g) ?? []]));
  const { panels } = JSON.parse(read('generated/dashboard.json'));
  expect(panels).not.toEqual([]);
  for (const { targets } of panels) {
    const { expr, legendFormat = '' } = targets[0];
    const metrics: string[] = expr.match(/machineq_\w+/g).map((name: string) => name.replace(/_(bucket|count)$/, ''));
    expect([...labelsOf.keys()]).toEqual(expect.arrayContaining(metrics));
    const used = `${expr} ${legendFormat}`.match(/(?<=by \([\w, ]*)\w+|\w+(?==~?")|(?<=\{\{)\w+/g);
    expect(['namespace', 'le', ...labelsOf.get(metrics[0])!], expr).toEqual(expect.arrayContaining(used!));
  }
});
