import * as z from 'zod';
import { isObject, nestsDeeperThan } from './json.ts';
import { firstIssue } from './schema-errors.ts';

const MAX_DEPTH = 32;

/** An object schema that keeps the keys of later releases, so that a rewrite by this one does not erase them. */
export function growable<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape> {
  // Typed as if it were strict, so that a misspelt key is still an error.
  return z.object(shape).loose();
}

export type Versioned<T> =
  { kind: 'read'; value: T } | { kind: 'newer'; version: number } | { kind: 'damaged'; why: string };

/** Reads JSON whose key `v` holds the version of its format. */
export function readVersioned<T>(json: unknown, version: number, schema: z.ZodType<T>): Versioned<T> {
  if (json === undefined) return { kind: 'damaged', why: 'it is not JSON' };
  if (isObject(json) && typeof json.v === 'number' && json.v > version) return { kind: 'newer', version: json.v };
  if (nestsDeeperThan(json, MAX_DEPTH))
    return { kind: 'damaged', why: `it is nested more than ${MAX_DEPTH} levels deep` };
  const { data, error } = schema.safeParse(json);
  return error ? { kind: 'damaged', why: firstIssue(error) } : { kind: 'read', value: data };
}
