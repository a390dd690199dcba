import type { HttpResponse } from '../../platform/transport.ts';
import type { Kind } from './kinds.ts';
import type { Fields } from './objects.ts';

/** A refusal, which a client sees as a Status object. */
export class ApiError extends Error {
  readonly code: number;
  readonly reason: string;
  readonly details: Fields | undefined;

  constructor(code: number, reason: string, message: string, details?: Fields) {
    super(message);
    this.code = code;
    this.reason = reason;
    this.details = details;
  }

  toStatus(): Fields {
    const { message, details, code } = this;
    const reason = this.reason || undefined;
    return { kind: 'Status', apiVersion: 'v1', metadata: {}, status: 'Failure', message, reason, details, code };
  }
}

export interface Cause {
  reason: string;
  message: string;
  field: string;
}

export function json(status: number, body: unknown): HttpResponse {
  return { status, headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
}

export function success(more: Fields): Fields {
  return { kind: 'Status', apiVersion: 'v1', metadata: {}, status: 'Success', ...more };
}

export function detailsOf({ group, plural }: Kind, name: string): Fields {
  return { name, group: group || undefined, kind: plural };
}

export function badRequest(message: string): ApiError {
  return new ApiError(400, 'BadRequest', message);
}

export function notFound(kind: Kind, name: string): ApiError {
  return new ApiError(404, 'NotFound', `${kind.id} "${name}" not found`, detailsOf(kind, name));
}

export function methodNotAllowed(): ApiError {
  return new ApiError(405, 'MethodNotAllowed', 'the server does not allow this method on the requested resource', {});
}

export function alreadyExists(kind: Kind, name: string): ApiError {
  return new ApiError(409, 'AlreadyExists', `${kind.id} "${name}" already exists`, detailsOf(kind, name));
}

export function conflict(kind: Kind, name: string, why: string): ApiError {
  const message = `Operation cannot be fulfilled on ${kind.id} "${name}": ${why}`;
  return new ApiError(409, 'Conflict', message, detailsOf(kind, name));
}

export function invalid({ kind, group }: Kind, name: string, causes: Cause[]): ApiError {
  const faults = causes.map(({ field, message }) => `${field}: ${message}`).join(', ');
  const message = `${group ? `${kind}.${group}` : kind} "${name}" is invalid: ${causes.length > 1 ? `[${faults}]` : faults}`;
  return new ApiError(422, 'Invalid', message, { name, group: group || undefined, kind, causes });
}

export function invalidValue(field: string, value: unknown, why: string): Cause {
  return { reason: 'FieldValueInvalid', message: `Invalid value: ${JSON.stringify(value)}: ${why}`, field };
}
