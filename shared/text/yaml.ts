import { type Document, LineCounter, parseAllDocuments, Parser, type CST } from 'yaml';
import { UserError } from '../platform/user-error.ts';

export const MAX_YAML_DEPTH = 64;
export const MAX_YAML_ALIASES = 1000;

export interface YamlDocument {
  value: unknown;
  document: Document.Parsed;
  position(offset: number): { line: number; col: number };
}

/** Text as editors save it: UTF-8 or UTF-16, with or without a byte-order mark. */
export function decodeText(bytes: Uint8Array): string {
  const encoding =
    bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : bytes[0] === 0xfe && bytes[1] === 0xff ? 'utf-16be' : 'utf-8';
  return new TextDecoder(encoding).decode(bytes);
}

/**
 * Reads YAML or JSON, leaving out empty documents. Errors give a position but quote nothing: the text may hold a
 * password. With `scalarsAsText`, `007` and `1e5` stay as they were typed.
 */
export function readYaml(text: string, { scalarsAsText = false } = {}): YamlDocument[] {
  refuseDeepNesting(text);
  const lineCounter = new LineCounter();
  const position = (offset: number): { line: number; col: number } => lineCounter.linePos(offset);
  const schema = scalarsAsText ? 'failsafe' : 'core';
  const options = {
    lineCounter,
    schema,
    merge: true,
    prettyErrors: false,
    logLevel: 'silent',
    uniqueKeys: false,
  } as const;
  return parseAllDocuments(text, options).flatMap((document) => {
    const [error] = document.errors;
    if (error) {
      const { line, col } = position(error.pos[0]);
      throw new UserError(
        `line ${line}, column ${col}: not valid YAML (${error.code.toLowerCase().replaceAll('_', ' ')})`,
      );
    }
    const value = expand(document);
    return value === null || value === '' ? [] : [{ value, document, position }];
  });
}

function expand(document: Document.Parsed): unknown {
  try {
    const value: unknown = document.toJS({ maxAliasCount: MAX_YAML_ALIASES });
    // Throws for an anchor that contains itself.
    JSON.stringify(value);
    return value;
  } catch {
    throw new UserError(`an alias is undefined, contains itself, or is used more than ${MAX_YAML_ALIASES} times`);
  }
}

/** Checked on the flat token tree, before anything recursive can overflow the stack. */
function refuseDeepNesting(text: string): void {
  const tooDeep = new UserError(`nested more than ${MAX_YAML_DEPTH} levels deep`);
  const pending: [CST.Token | null | undefined, number][] = [];
  try {
    for (const token of new Parser().parse(text)) pending.push([token, 0]);
  } catch {
    throw tooDeep;
  }
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [token, depth] = next;
    if (depth > MAX_YAML_DEPTH) throw tooDeep;
    if (token?.type === 'document') pending.push([token.value, depth]);
    else if (token && 'items' in token) {
      for (const { key, value } of token.items) pending.push([key, depth + 1], [value, depth + 1]);
    }
  }
}
