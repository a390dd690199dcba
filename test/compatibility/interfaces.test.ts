import { expect, test } from 'vitest';
import { PROBES } from './probes/all.ts';
import { released } from './released.ts';

test.each(Object.entries(PROBES))('%s: all that the release offered is still there', async (name, probe) => {
  const present = await probe();
  const missing = Object.entries<string[]>(released(`interfaces/${name}`)).flatMap(([heading, lines]) =>
    lines.filter((line) => !present[heading]?.includes(line)).map((line) => `${heading}: ${line}`),
  );
  expect(missing).toEqual([]);
});
