import { expect, test } from 'vitest';
import { BUGS } from './bugs.ts';
import { runSeed } from './random.ts';
import { failureReport } from './report.ts';

const SEEDS = 100;
const SEEDS_TO_CATCH_A_BUG = 300;

test('the promises hold in a fixed set of random histories', async () => {
  for (let seed = 1; seed <= SEEDS; seed++) {
    const { violation } = await runSeed(seed);
    if (violation)
      expect.fail(failureReport(violation, (await runSeed(seed, { traced: true })).trace!, `--seed ${seed}`));
  }
});

test.each(Object.entries(BUGS))(
  'the checker catches it when %s',
  async (_story, { bug, breaks, mishaps, theme = 'none' }) => {
    for (let seed = 1; seed <= SEEDS_TO_CATCH_A_BUG; seed++) {
      if ((await runSeed(seed, { bug, mishaps, theme })).violation?.promise !== breaks) continue;
      expect((await runSeed(seed, { mishaps, theme })).violation).toBeUndefined();
      return;
    }
    expect.fail(`no history broke "${breaks}"`);
  },
);
