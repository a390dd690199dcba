import * as z from 'zod';
import { LRUCache } from 'lru-cache';
import { obtain } from '../platform/obtain.ts';
import { scalarAsText } from '../text/go-scalars.ts';
import { isObject, type Json, nestsDeeperThan } from '../text/json.ts';
import { didYouMean } from '../text/near-miss.ts';
import { plain } from '../text/plain.ts';
import { pathText } from '../text/schema-errors.ts';

export const MAX_SPEC_DEPTH = 32;
const MAX_FINDINGS = 20;
const MAX_REMEMBERED = 200;
const MAX_REMEMBERED_LENGTH = 20_000;

export interface Finding {
  path: (string | number)[];
  message: string;
}

export interface SpecReading<T> {
  /** Absent if there are errors. */
  spec?: T;
  /** Under the schema's own key names, even if there are errors. */
  fields: Json;
  errors: Finding[];
  warnings: Finding[];
}

export interface SpecOptions {
  /** A number or a boolean may stand for text, as it may where no CRD gives the spec its types. */
  scalarsAsText?: boolean;
}

interface Walk extends SpecOptions {
  warnings: Finding[];
}

export function findingText({ path, message }: Finding): string {
  return plain(path.length > 0 ? `${pathText(path)}: ${message}` : message, 400);
}

/** Remembers what `read` made of each spec. A MachineSet's Machines share one, and each is read at every event. */
export function remembering<T extends object>(read: (value: unknown) => T): (value: unknown) => T {
  const readings = new LRUCache<string, T>({ max: MAX_REMEMBERED });
  return (value) => {
    const text = nestsDeeperThan(value, MAX_SPEC_DEPTH) ? undefined : (JSON.stringify(value) as string | undefined);
    return text === undefined || text.length > MAX_REMEMBERED_LENGTH
      ? read(value)
      : obtain(readings, text, () => read(value));
  };
}

/** Reads a spec as Go's JSON decoder does: keys in any letter case, and null or "" for unset. */
export function readSpec<T>(value: unknown, schema: z.ZodType<T>, options: SpecOptions = {}): SpecReading<T> {
  const refuse = (message: string): SpecReading<T> => ({ fields: {}, errors: [{ path: [], message }], warnings: [] });
  if (!isObject(value)) return refuse('The spec is missing, or is not a map.');
  if (nestsDeeperThan(value, MAX_SPEC_DEPTH))
    return refuse(`The spec is nested more than ${MAX_SPEC_DEPTH} levels deep.`);

  const warnings: Finding[] = [];
  const fields = normalised(value, schema, [], { ...options, warnings }) as Json;
  const parsed = schema.safeParse(fields, { error: wording });
  const errors = (parsed.error?.issues ?? []).map(({ path, message }) => ({ path: path as Finding['path'], message }));
  return { spec: parsed.data, fields, errors: errors.slice(0, MAX_FINDINGS), warnings };
}

function wording(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code !== 'invalid_type') return undefined;
  if (issue.input === undefined) return 'is required.';
  const nouns: Record<string, string> = {
    object: 'a map',
    record: 'a map',
    array: 'a list',
    string: 'text',
    boolean: 'true or false',
    int: 'a whole number',
  };
  const found = Array.isArray(issue.input) ? 'array' : typeof issue.input;
  const needsQuotes = issue.expected === 'string' && (found === 'number' || found === 'boolean');
  const quoted = typeof issue.input === 'string' && /^(true|false|\d+)$/.test(issue.input);
  const hasQuotes = quoted && ['number', 'int', 'boolean'].includes(issue.expected);
  const hint = needsQuotes ? ' Put it in quotes.' : hasQuotes ? ' Remove the quotes.' : '';
  return `must be ${nouns[issue.expected] ?? `a ${issue.expected}`}, not ${found === 'boolean' ? 'a boolean' : (nouns[found] ?? `a ${found}`)}.${hint}`;
}

function normalised(value: unknown, schema: z.core.$ZodType, path: Finding['path'], walk: Walk): unknown {
  const { scalarsAsText, warnings } = walk;
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault)
    return normalised(value, schema.unwrap(), path, walk);
  if (schema instanceof z.ZodString) return scalarsAsText ? scalarAsText(value) : value;
  if (schema instanceof z.ZodArray && Array.isArray(value)) {
    const unset = scalarsAsText && schema.element instanceof z.ZodObject ? {} : null;
    return value.map((item, index) => normalised(item ?? unset, schema.element, [...path, index], walk));
  }
  if (schema instanceof z.ZodRecord && isObject(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, normalised(item ?? '', schema.valueType, [...path, key], walk)]),
    );
  }
  if (!(schema instanceof z.ZodObject) || !isObject(value)) return value;

  const shape = schema.shape as Record<string, z.ZodType>;
  const known = Object.keys(shape);
  const result: Json = {};
  for (const [typed, item] of Object.entries(value)) {
    const key = Object.hasOwn(shape, typed) ? typed : known.find((name) => name.toLowerCase() === typed.toLowerCase());
    const field = key === undefined ? undefined : shape[key];
    const warn = (message: string): unknown =>
      warnings.length < MAX_FINDINGS && warnings.push({ path: [...path, typed], message });
    if (key === undefined || !field) warn(`is not a known field, and is ignored.${didYouMean(typed, known)}`);
    else if (item === null || item === '') continue;
    else if (field.description) warn(field.description);
    else result[key] = normalised(item, field, [...path, key], walk);
  }
  return result;
}

/** A field that is accepted and has no effect, although its name suggests one. */
export function ineffective(why: string): z.ZodOptional<z.ZodUnknown> {
  return z.unknown().optional().describe(why);
}
