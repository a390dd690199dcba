import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { rollBack } from './bugs.ts';
import { extensionsOf, runScript, type Script } from './exhaustive.ts';

// Through the command, whose bundle runs much faster than the test runner's modules.
test('the promises hold with any one fault at any call, for each API and shape', async () => {
  const { stdout } = await promisify(execFile)('npm', [
    'run',
    '--silent',
    'simulate',
    '--',
    '--singles',
    '--jobs',
    '2',
  ]).catch((error) => expect.fail(error.stdout + error.stderr));
  const [, histories, violations] = /^(\d+) histories, .* (\d+) violations/m.exec(stdout)!;
  expect(Number(histories)).toBeGreaterThan(1000);
  expect(violations).toBe('0');
});

test('the checker catches it when a server is rolled back because saving its provider id seemed to fail', async () => {
  const clean: Script = { dialect: 'openshift', shape: 'plain', faults: [] };
  const result = await runScript(clean, { bug: rollBack });
  expect(result.violation).toBeUndefined();
  const lostAnswers = extensionsOf(clean, result).filter(({ faults }) => faults[0]![1] === 'lose-answer');
  const broken = [];
  for (const script of lostAnswers) broken.push((await runScript(script, { bug: rollBack })).violation?.promise);
  expect(broken).toContain('never destroy');
});
