import { readFileSync } from 'node:fs';

/** Another test holds the runbook to exactly the codes that the controller can give. */
export function reasons() {
  const runbook = readFileSync(new URL('../../../docs/runbook.md', import.meta.url), 'utf8');
  const causes = runbook.split(/^## /m).find((section) => section.startsWith('Causes')) ?? '';
  return { codes: [...causes.matchAll(/^### (\w+)$/gm)].map(([, code]) => code!) };
}
