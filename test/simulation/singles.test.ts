import { expect, test } from 'vitest';
import { rollBack } from './bugs.ts';
import { extensionsOf, runScript, type Script, scriptText } from './exhaustive.ts';
import { failureReport } from './report.ts';

test.each([
  ['openshift', 'plain'],
  ['openshift', 'full'],
  ['cluster-api', 'plain'],
  ['cluster-api', 'full'],
] as const)(
  '%s, %s: the promises hold with any one fault at any call',
  { timeout: 600_000 },
  async (dialect, shape) => {
    const clean: Script = { dialect, shape, faults: [] };
    const result = await runScript(clean);
    expect(result.violation).toBeUndefined();
    expect(result.calls.filter(({ label }) => /^POST .*\/servers$/.test(label))).toHaveLength(1);

    for (const script of extensionsOf(clean, result)) {
      const { violation } = await runScript(script);
      if (violation)
        expect.fail(
          failureReport(
            violation,
            (await runScript(script, { traced: true })).trace!,
            `--script ${scriptText(script)}`,
          ),
        );
    }
  },
);

test('the checker catches it when a server is rolled back because saving its provider id seemed to fail', async () => {
  const clean: Script = { dialect: 'openshift', shape: 'plain', faults: [] };
  const result = await runScript(clean, { bug: rollBack });
  expect(result.violation).toBeUndefined();
  const lostAnswers = extensionsOf(clean, result).filter(({ faults }) => faults[0]![1] === 'lose-answer');
  const broken = [];
  for (const script of lostAnswers) broken.push((await runScript(script, { bug: rollBack })).violation?.promise);
  expect(broken).toContain('never destroy');
});
