import { expect, test } from 'vitest';
import { ADVICE } from '../../shared/errors/advice.ts';
import { findEntry, readRunbook } from '../../shared/operations/runbook.ts';
import { inProcess } from './in-process.ts';

test('an entry is printed whatever the case of its code, and a near miss is suggested', async () => {
  const { code, stdout } = await inProcess(['runbook', 'drainblocked']);
  expect([code, stdout]).toEqual([0, expect.stringMatching(/^DrainBlocked\n[^#]*- Do: .*exclude-node-draining[^#]*$/)]);
  expect(await inProcess(['runbook', 'QuotaExceded'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Did you mean "QuotaExceeded"?'),
  });
  expect((await inProcess(['runbook'])).stdout).toMatch(/ {2}ServerLost\n[^]* {2}upgrading\n/);
});

test('each entry that another one or some advice points to can be printed', () => {
  const entries = readRunbook();
  const texts = [...entries.map(({ text }) => text), ...Object.values(ADVICE)].join('\n');
  const named = [...texts.matchAll(/machineq runbook ([\w-]+)/g)].map(([, code]) => code!);
  expect(named).toContain('releasing-a-machine-by-hand');
  for (const code of named) expect(findEntry(entries, code).text).not.toBe('');
});
