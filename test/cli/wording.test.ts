import { expect, test } from 'vitest';
import { letterList, redriveResults } from '../../cli/views/letters.ts';
import { reason } from '../../shared/errors/reason.ts';
import { wait } from '../../shared/lifecycle/decision.ts';
import type { Loose } from '../support/world.ts';

const page = { width: Infinity, colour: false, options: {}, namespace: 'ns', now: 120_000 };

test.each([
  [1, 1, 'ServerLost (problem p1) began 2m ago, and has 1 "failed" letter.'],
  [3, 1, 'ServerLost (problem p1) began 2m ago, and has 3 "failed" letters. 2 letters no longer apply.'],
  [1, 0, 'ServerLost (problem p1) began 2m ago and has ended. It left 1 "failed" letter.'],
])('a problem with %i letters, %i of them open, is told in sentences', (letters, open, line) => {
  const since = new Date(0).toISOString();
  const problem: Loose = { id: 'p1', kind: 'failed', code: 'ServerLost', letters, open, machines: [], since };
  expect(letterList(page, [problem], [], 20)).toContain(line);
});

test('a redrive that cuts a wait short says that it retries', () => {
  const results: Loose = [{ machine: 'ns/a', outcome: 'hurried', why: 'Its wait is cut short.', letters: [] }];
  expect([false, true].map((done) => redriveResults(page, results, done)[0])).toEqual([
    'To retry now (1): a',
    'Retrying now (1): a',
  ]);
});

test('a wait says "wait" once', () => {
  const summaryOf = (message: string) => wait({} as Loose, reason('Draining', message), 1).summary;
  expect(['Waiting for 2 pods.', 'Nova is building it.'].map(summaryOf)).toEqual([
    'Wait for 2 pods.',
    'Wait: Nova is building it.',
  ]);
});
