import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packageRoot } from '../platform/package-root.ts';
import { UserError } from '../platform/user-error.ts';
import { didYouMean } from '../text/near-miss.ts';
import { quoted } from '../text/plain.ts';

export interface RunbookEntry {
  /** A cause's code, or a procedure's title in lower case with hyphens. */
  code: string;
  kind: 'cause' | 'procedure';
  /** Markdown, whose links have become commands and paths that work from a terminal. */
  text: string;
}

export function readRunbook(): RunbookEntry[] {
  const docs = join(packageRoot(), 'docs');
  const followable = (_link: string, words: string, target: string): string => {
    if (target.startsWith('#')) return `${words} (\`machineq runbook ${target.slice(1)}\`)`;
    return `${words} (${URL.canParse(target) ? target : join(docs, target)})`;
  };
  const [, ...sections] = readFileSync(join(docs, 'runbook.md'), 'utf8').split(/^## /m);
  return sections.flatMap((section) =>
    section
      .split(/^### /m)
      .slice(1)
      .map((entry): RunbookEntry => {
        const [title = '', ...lines] = entry.split(/\r?\n/);
        const text = lines
          .join('\n')
          .trim()
          .replace(/\[([^\]]+)\]\(([^)]+)\)/g, followable);
        return section.startsWith('Causes')
          ? { code: title, kind: 'cause', text }
          : { code: title.toLowerCase().replaceAll(' ', '-'), kind: 'procedure', text };
      }),
  );
}

export function findEntry(entries: readonly RunbookEntry[], typed: string): RunbookEntry {
  const entry = entries.find(({ code }) => code.toLowerCase() === typed.toLowerCase());
  if (entry) return entry;
  const codes = entries.map(({ code }) => code);
  throw new UserError(
    `The runbook has no entry ${quoted(typed)}.${didYouMean(typed, codes)} "machineq runbook" lists them.`,
  );
}
