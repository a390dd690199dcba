import { isObject, type Json, parseJson } from '../../text/json.ts';
import { plain } from '../../text/plain.ts';
import { pathText } from '../../text/schema-errors.ts';
import { decodeText, GARBLED, NOT_TEXT, NOT_UNICODE } from '../../text/decode.ts';
import { MAX_YAML_DOCUMENTS, readYaml, type YamlDocument, YamlError } from '../../text/yaml.ts';
import { locate, repeatedKeys } from './locate.ts';
import { error, type Fault, type Path, type Problem, textAt } from './problems.ts';

export const MAX_FILE_BYTES = 4 * 2 ** 20;
/** For each object, and for each document's repeated keys. */
export const MAX_FAULTS = 50;

export interface Source {
  file: string;
  bytes: Uint8Array;
}

/** One object of a file. */
export interface Manifest {
  value: Json;
  /** Gives a fault its place in the file. */
  place(fault: Fault): Problem;
  /** A single value as it was typed. */
  typedAt(path: Path): string | undefined;
}

export interface Contents {
  manifests: Manifest[];
  problems: Problem[];
  /** False if the file was refused as a whole. */
  readable: boolean;
}

/** The objects of a file as kubectl would find them: in several documents, in Lists, or in a stream of JSON. */
export function readManifests({ file, bytes }: Source): Contents {
  const refuse = (message: string, line?: number, column?: number): Contents => ({
    manifests: [],
    problems: [{ severity: 'error', file, line, column, message }],
    readable: false,
  });
  if (bytes.length > MAX_FILE_BYTES) return refuse(`larger than ${MAX_FILE_BYTES / 2 ** 20} MiB. Split it.`);
  const text = decodeText(bytes);
  if (text.includes('\0')) return refuse(`${NOT_TEXT}.`);

  const contents: Contents = { manifests: [], problems: [], readable: true };
  const garbled = text.indexOf(GARBLED);
  if (garbled >= 0) {
    const message = `${NOT_UNICODE}.`;
    contents.problems.push({ severity: 'warning', file, line: text.slice(0, garbled).split('\n').length, message });
  }
  let linesBefore = 0;
  for (const piece of piecesOf(text)) {
    try {
      for (const document of readYaml(piece, { wordsAsBooleans: true, goNumbers: true }))
        collect(contents, file, document, linesBefore);
    } catch (thrown) {
      if (!(thrown instanceof YamlError)) throw thrown;
      return refuse(`${thrown.problem}.`, thrown.position.line + linesBefore, thrown.position.col);
    }
    linesBefore += piece.split('\n').length - 1;
  }
  return contents;
}

/** jq prints objects one after another, which kubectl takes and YAML does not. */
function piecesOf(text: string): string[] {
  const pieces = text.split(/^(?=\ufeff?\{)/m).filter(Boolean);
  const isStream =
    pieces.length <= MAX_YAML_DOCUMENTS && pieces.every((piece) => parseJson(piece.trimStart()) !== undefined);
  return isStream ? pieces : [text];
}

function collect({ manifests, problems }: Contents, file: string, yaml: YamlDocument, linesBefore: number): void {
  const at = (offset: number): { file: string; line: number; column: number } => {
    const { line, col } = yaml.position(offset);
    return { file, line: line + linesBefore, column: col };
  };
  let repeats = 0;
  for (const { key, offset, earlier } of repeatedKeys(yaml.document.contents)) {
    if (++repeats > MAX_FAULTS) break;
    const hint = key === 'kind' ? ' Is a "---" missing between two objects?' : '';
    const message = `is also on line ${at(earlier).line}, and only the last counts.${hint}`;
    problems.push({ severity: 'warning', ...at(offset), field: plain(key, 200), message });
  }

  const take = (given: unknown, root: Path, implied: Json): void => {
    const value = isObject(given) ? { ...implied, ...given } : {};
    const kind = textAt(value, ['kind']);
    const name = textAt(value, ['metadata', 'name']) ?? textAt(value, ['metadata', 'generateName']);
    const place = ({ severity, path, message }: Fault): Problem => ({
      severity,
      ...at(locate(yaml.document, [...root, ...path]).offset),
      object: kind && plain(name ? `${kind}/${name}` : kind, 300),
      field: plain(pathText(path), 300) || undefined,
      message: plain(message),
    });
    if (!isObject(given)) {
      const hint = Array.isArray(given) ? ' Put a list under "items" of a "kind: List".' : '';
      problems.push(place(error([], `this is not a Kubernetes object.${hint}`)));
    } else if (Array.isArray(value.items) && (kind ?? 'List').endsWith('List')) {
      // The API server's own lists name the kind only once.
      const each = kind && kind !== 'List' ? { apiVersion: value.apiVersion, kind: kind.slice(0, -4) } : {};
      value.items.forEach((item, index) => take(item, [...root, 'items', index], each));
    } else {
      manifests.push({ value, place, typedAt: (path) => locate(yaml.document, [...root, ...path]).typed });
    }
  };
  take(yaml.value, [], {});
}
