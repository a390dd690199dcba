import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { ADVICE } from '../../shared/errors/advice.ts';

const runbook = readFileSync(new URL('../../docs/runbook.md', import.meta.url), 'utf8');
const causes = runbook.split(/^## /m).find((section) => section.startsWith('Causes'))!;
const entries = causes.split(/^### /m).slice(1);

test('the runbook has one entry for each code, and no other', () => {
  expect(entries.map((entry) => entry.split('\n')[0]).sort()).toEqual(Object.keys(ADVICE).sort());
});

test('each entry says what it means, how to check and what to do', () => {
  const whole = /^\w+\n\n\S[^]+\n- \*\*Check:\*\* \S[^]+\n- \*\*Do:\*\* \S/;
  expect(entries.filter((entry) => !whole.test(entry))).toEqual([]);
});

test('its links to itself lead somewhere', () => {
  const anchors = [...runbook.matchAll(/^#+ (.+)$/gm)].map(([, title]) => title!.toLowerCase().replaceAll(' ', '-'));
  const links = [...runbook.matchAll(/\]\(#([^)]+)\)/g)].map(([, anchor]) => anchor!);
  expect(links.filter((link) => !anchors.includes(link))).toEqual([]);
});
