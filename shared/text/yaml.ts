import {
  Composer,
  type CST,
  type Document,
  isAlias,
  isCollection,
  isNode,
  isPair,
  Lexer,
  LineCounter,
  Parser,
  type ScalarTag,
} from 'yaml';
import { UserError } from '../platform/user-error.ts';

export const MAX_YAML_DEPTH = 64;
/** In one document. */
export const MAX_YAML_ALIASES = 1000;
/** The characters that all the aliases of a text may stand for. */
export const MAX_YAML_EXPANSION = 4 * 2 ** 20;

export const MAX_YAML_DOCUMENTS = 10_000;
/** Words, marks and runs of space. Dense text has far more of them than any real file of its size. */
export const MAX_YAML_TOKENS = 1_500_000;

export interface Position {
  line: number;
  col: number;
}

export interface YamlDocument {
  value: unknown;
  document: Document.Parsed;
  position(offset: number): Position;
}

/** It quotes nothing: the text may hold a password. */
export class YamlError extends UserError {
  readonly problem: string;
  readonly position: Position;

  constructor(problem: string, position: Position) {
    super(`line ${position.line}, column ${position.col}: ${problem}`);
    this.problem = problem;
    this.position = position;
  }
}

export interface YamlOptions {
  /** `007` and `1e5` stay as they were typed. */
  scalarsAsText?: boolean;
  /** `yes`, `no`, `on` and `off` are booleans, as they are to kubectl. */
  wordsAsBooleans?: boolean;
  /** `010` is 8 and `1_000` is 1000, as they are to kubectl. */
  goNumbers?: boolean;
}

const WORD_BOOLEANS: ScalarTag = {
  tag: 'tag:yaml.org,2002:bool',
  default: true,
  test: /^(?:[yYnN]|[Yy]es|YES|[Nn]o|NO|[Oo]n|ON|[Oo]ff|OFF)$/,
  resolve: (word) => /^(y|on)/i.test(word),
};
const GO_NUMBERS: ScalarTag[] = [
  {
    tag: 'tag:yaml.org,2002:int',
    default: true,
    test: /^[-+]?0(?:[0-7_]+|[oO][0-7][0-7_]*|[bB][01][01_]*|[xX][\da-fA-F][\da-fA-F_]*)$/,
    resolve: (typed) =>
      (typed.startsWith('-') ? -1 : 1) * Number(typed.replace(/[-+_]/g, '').replace(/^0(?=\d)/, '0o')),
  },
  {
    tag: 'tag:yaml.org,2002:float',
    default: true,
    test: /^(?=.*_)[-+]?\d[\d_]*(?:\.[\d_]*)?(?:[eE][-+]?\d+)?$/,
    resolve: (typed) => Number(typed.replaceAll('_', '')),
  },
];
const TOO_DEEP = `nested more than ${MAX_YAML_DEPTH} levels deep`;

type Refuse = (problem: string, offset: number) => never;

/** Reads YAML or JSON, leaving out empty documents. Throws a YamlError. */
export function readYaml(
  text: string,
  { scalarsAsText, wordsAsBooleans, goNumbers }: YamlOptions = {},
): YamlDocument[] {
  const lines = new LineCounter();
  const position = (offset: number): Position => lines.linePos(offset);
  const refuse: Refuse = (problem, offset) => {
    throw new YamlError(problem + pasteHint(text, position(offset).line), position(offset));
  };
  const composer = new Composer({
    schema: scalarsAsText ? 'failsafe' : 'core',
    customTags: (tags) => [...(goNumbers ? GO_NUMBERS : []), ...tags, ...(wordsAsBooleans ? [WORD_BOOLEANS] : [])],
    merge: true,
    logLevel: 'silent',
    uniqueKeys: false,
  });
  const budget = { characters: MAX_YAML_EXPANSION };
  const documents: YamlDocument[] = [];
  // To YAML a lone carriage return ends a line, but not to this parser.
  const ended = text.replace(/\r(?!\n)/g, '\n');
  // Files that were joined each bring their byte-order mark.
  for (const document of composer.compose(tokensOf(ended.replace(/(^|\n)\ufeff+/g, '$1'), lines, refuse))) {
    const [error] = document.errors;
    if (error) refuse(`not valid YAML (${error.code.toLowerCase().replaceAll('_', ' ')})`, error.pos[0]);
    checkAliases(document, budget, refuse);
    const value = valueOf(document, refuse);
    if (value !== null && value !== '') documents.push({ value, document, position });
  }
  return documents;
}

const PASTED: [RegExp, string][] = [
  [/^\s*```/m, 'Remove the Markdown fence'],
  [/^\s*\/\//m, 'A comment starts with "#", not "//"'],
  [/\u00a0/, 'There is a no-break space here, which looks like a space and is not one'],
  [/\{\{|\{%/, 'If this is a template, render it first'],
];

/** The parser's own words mean little for what came along from a web page or a template. */
function pasteHint(text: string, line: number): string {
  const near = text.split('\n', line + 1).filter((_, at) => at === 0 || at >= line - 2);
  const [, hint] = PASTED.find(([sign]) => near.some((one) => sign.test(one))) ?? [];
  return hint ? `. ${hint}` : '';
}

/** Stops at the first level, token or document too many. `parseAllDocuments` reads on, and can take a gigabyte. */
function* tokensOf(text: string, lines: LineCounter, refuse: Refuse): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  let [lexemes, documents] = [0, 0];
  for (const lexeme of new Lexer().lex(text)) {
    if (++lexemes > MAX_YAML_TOKENS) refuse(`more than ${MAX_YAML_TOKENS} tokens`, parser.offset);
    for (const token of parser.next(lexeme)) {
      if (token.type === 'document' && ++documents >= MAX_YAML_DOCUMENTS)
        refuse(`more than ${MAX_YAML_DOCUMENTS} documents`, token.offset);
      if (token.type === 'error') refuse('not valid YAML (unexpected token)', token.offset);
      yield token;
    }
    // The stack also holds the document and a scalar.
    if (parser.stack.length > MAX_YAML_DEPTH + 2) refuse(TOO_DEEP, parser.offset - 1);
  }
  yield* parser.end();
}

/** Measures what the aliases stand for, without expanding any. `maxAliasCount` sees no size, depth or cycle. */
function checkAliases(document: Document.Parsed, budget: { characters: number }, refuse: Refuse): void {
  const anchors = new Map<string, { characters: number; height: number } | 'open'>();
  let uses = 0;
  const heightOf = (node: unknown, depth: number): number => {
    if (isPair(node)) return Math.max(heightOf(node.key, depth), heightOf(node.value, depth));
    if (!isNode(node)) return 0;
    const [start = 0, end = 0] = node.range ?? [];
    if (isAlias(node)) {
      const anchor = anchors.get(node.source);
      if (!anchor) refuse('an alias has no anchor before it', start);
      if (anchor === 'open') refuse('an alias is inside its own anchor', start);
      if (++uses > MAX_YAML_ALIASES) refuse(`more than ${MAX_YAML_ALIASES} aliases in one document`, start);
      budget.characters -= anchor.characters;
      if (budget.characters < 0) refuse(`aliases expand to more than ${MAX_YAML_EXPANSION / 2 ** 20} MiB`, start);
      if (depth + anchor.height > MAX_YAML_DEPTH) refuse(TOO_DEEP, start);
      return anchor.height;
    }
    if (isCollection(node) && depth >= MAX_YAML_DEPTH) refuse(TOO_DEEP, start);
    const before = budget.characters;
    if (node.anchor) anchors.set(node.anchor, 'open');
    const children: unknown[] = isCollection(node) ? node.items : [];
    const height = children.reduce<number>((most, child) => Math.max(most, 1 + heightOf(child, depth + 1)), 0);
    if (node.anchor) anchors.set(node.anchor, { characters: end - start + before - budget.characters, height });
    return height;
  };
  heightOf(document.contents, 0);
}

function valueOf(document: Document.Parsed, refuse: Refuse): unknown {
  try {
    return document.toJS({ maxAliasCount: -1 });
  } catch {
    return refuse('not valid YAML ("<<" merges something that is not a map)', document.range[0]);
  }
}
