import type { z } from 'zod';
import { fault, neutronError, type Refusal } from './http.ts';

function valueAt(body: unknown, path: PropertyKey[]): unknown {
  return path.reduce((value, key) => (value as Record<PropertyKey, unknown> | undefined)?.[key], body);
}

/** Python's `repr`, roughly. */
function repr(value: unknown): string {
  return (JSON.stringify(value) ?? 'None').replaceAll('"', "'");
}

/** Nova and Cinder echo the offending value in full, even when it holds user data. */
export function invalidField(field: string, value: unknown, reason: string): Refusal {
  const shown = typeof value === 'string' ? value : repr(value);
  return fault(400, `Invalid input for field/attribute ${field}. Value: ${shown}. ${reason}`);
}

export function unexpectedProperty(field: string, value: unknown, property: string): Refusal {
  return invalidField(field, value, `Additional properties are not allowed ('${property}' was unexpected)`);
}

/** Checks a request to Nova or Cinder. */
export function parseOrFault<T>(schema: z.ZodType<T>, body: unknown): T {
  if (body === undefined) throw fault(400, 'Malformed request body');
  const result = schema.safeParse(body);
  if (result.success) return result.data;
  const issue = result.error.issues[0]!;
  const isAboutKey = issue.code === 'invalid_key' || valueAt(body, issue.path) === undefined;
  const path = isAboutKey ? issue.path.slice(0, -1) : issue.path;
  const [field, value, key] = [String(path.at(-1) ?? 'body'), valueAt(body, path), String(issue.path.at(-1))];
  if (issue.code === 'unrecognized_keys') throw unexpectedProperty(field, value, String(issue.keys[0]));
  if (issue.code === 'invalid_key') throw invalidField(field, value, `'${key}' does not match any of the regexes`);
  if (isAboutKey) throw invalidField(field, value, `'${key}' is a required property`);
  throw invalidField(field, value, `${repr(value)} ${issue.code === 'too_big' ? 'is too long' : 'is not valid'}`);
}

export function badNeutronRequest(message: string): Refusal {
  return neutronError(400, 'HTTPBadRequest', message);
}

/** Checks a request to Neutron. */
export function parseOrNeutronError<T>(schema: z.ZodType<T>, body: unknown): T {
  const result = schema.safeParse(body);
  if (result.success) return result.data;
  const issue = result.error.issues[0]!;
  if (issue.code === 'unrecognized_keys') {
    if (issue.keys.includes('id')) throw badNeutronRequest("Attribute 'id' not allowed in POST");
    throw badNeutronRequest(`Unrecognized attribute(s) '${issue.keys.join(', ')}'`);
  }
  const reason = issue.code === 'too_big' ? `exceeds maximum length of ${issue.maximum}` : 'is not valid';
  const field = String(issue.path[1] ?? issue.path[0] ?? 'body');
  throw badNeutronRequest(`Invalid input for ${field}. Reason: ${repr(valueAt(body, issue.path))} ${reason}.`);
}
