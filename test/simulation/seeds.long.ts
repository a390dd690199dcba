import { expect, test } from 'vitest';
import { BUGS } from './bugs.ts';
import { LASTING_TROUBLES } from './checks/notices.ts';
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

test.each(LASTING_TROUBLES)('the person on call is told, on Lambda too, when %s', async (lasting) => {
  for (const [seed, lambda] of [
    [1, false],
    [2, true],
    [3, true],
  ] as const)
    expect((await runSeed(seed, { lasting, lambda })).violation).toBeUndefined();
});

test.each(Object.entries(BUGS))(
  'the checker catches it when %s',
  async (_story, { bug, breaks, theme = 'none', from = 1, ...rest }) => {
    for (let seed = from; seed <= SEEDS_TO_CATCH_A_BUG; seed++) {
      if ((await runSeed(seed, { bug, theme, ...rest })).violation?.promise !== breaks) continue;
      expect((await runSeed(seed, { theme, ...rest })).violation).toBeUndefined();
      return;
    }
    expect.fail(`no history broke "${breaks}"`);
  },
);
