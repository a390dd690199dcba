import type { Finding } from '../../machines/spec-reader.ts';
import { isObject, type Json } from '../../text/json.ts';

export type Path = Finding['path'];

/** A finding whose path starts at the top of its object. */
export interface Fault extends Finding {
  severity: 'error' | 'warning';
}

/** A fault as it is reported. One about a whole file has no line. */
export interface Problem {
  severity: Fault['severity'];
  file: string;
  line?: number;
  column?: number;
  /** `Kind/name`. */
  object?: string;
  field?: string;
  message: string;
}

export function error(path: Path, message: string): Fault {
  return { severity: 'error', path, message };
}

export function warning(path: Path, message: string): Fault {
  return { severity: 'warning', path, message };
}

export function valueAt(value: unknown, path: Path): unknown {
  return path.reduce<unknown>((parent, key) => (isObject(parent) ? parent[key] : undefined), value) ?? undefined;
}

/** Empty if there is no map there. */
export function mapAt(value: unknown, path: Path): Json {
  const found = valueAt(value, path);
  return isObject(found) ? found : {};
}

export function textAt(value: unknown, path: Path): string | undefined {
  const found = valueAt(value, path);
  return typeof found === 'string' && found !== '' ? found : undefined;
}

/** Labels or annotations as the API server stores them: a key without a value has an empty one. */
export function textsAt(value: unknown, path: Path): Record<string, string> {
  return Object.fromEntries(Object.keys(mapAt(value, path)).map((key) => [key, textAt(value, [...path, key]) ?? '']));
}
