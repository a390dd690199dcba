import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { marked, type Token } from 'marked';
import { packageRoot } from '../../shared/platform/package-root.ts';

export interface Page {
  /** From the top of the repository. */
  file: string;
  /** Every token at any depth, with the line that it starts on. */
  tokens: (Token & { line: number })[];
}

export function pageOf(file: string, text: string): Page {
  const tokens: Page['tokens'] = [];
  let line = 1;
  for (const block of marked.lexer(text)) {
    let from = 0;
    void marked.walkTokens([block], (token) => {
      // What is nested has lost its indentation, so only its first line can be found.
      const at = block.raw.indexOf(token.raw.split('\n')[0]!, from);
      if (at >= 0) from = at;
      tokens.push({ ...token, line: line + block.raw.slice(0, from).split('\n').length - 1 });
    });
    line += block.raw.split('\n').length - 1;
  }
  return { file, tokens };
}

export function readPage(file: string) {
  return pageOf(file, readFileSync(join(packageRoot(), file), 'utf8'));
}

export const MANUAL = ['README.md', ...readdirSync(join(packageRoot(), 'docs')).map((name) => `docs/${name}`)]
  .filter((file) => file.endsWith('.md'))
  .map(readPage);
