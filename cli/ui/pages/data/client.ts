import { SECOND } from '../../../../shared/platform/clock.ts';
import type { ApiError } from '../../api.ts';
import { currentToken } from './token.ts';

const READ_LIMIT_MS = 60 * SECOND;

/** Fired on the window when the token stops working. */
export const TOKEN_REFUSED = 'token-refused';

export class Failure extends Error {
  /** Absent if no answer came. */
  readonly status?: number;
  readonly code?: string;

  constructor({ error, code }: ApiError, status?: number) {
    super(error);
    this.status = status;
    this.code = code;
  }
}

export function failureOf(error: unknown): Failure {
  return error instanceof Failure ? error : new Failure({ error: "The console's server does not answer." });
}

export async function request(path: string, init: RequestInit): Promise<Response> {
  const token = currentToken();
  const headers = { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) };
  // Without no-store, a browser may hold a request back behind another tab's for the same address.
  const response = await fetch(`/api${path}`, { ...init, headers, cache: 'no-store' });
  if (response.ok) return response;
  if (response.status === 401 && path !== '/session') dispatchEvent(new Event(TOKEN_REFUSED));
  // A proxy on the way answers in its own form.
  const body = (await response.json().catch(() => undefined)) as Partial<ApiError> | undefined;
  throw new Failure({ error: `The server answered with HTTP ${response.status}.`, ...body }, response.status);
}

export async function get<T>(path: string, signal: AbortSignal): Promise<T> {
  const response = await request(path, { signal: AbortSignal.any([signal, AbortSignal.timeout(READ_LIMIT_MS)]) });
  return (await response.json()) as T;
}

export async function post<T>(path: string, body: object): Promise<T> {
  const response = await request(path, { method: 'POST', body: JSON.stringify(body) });
  return (await response.json()) as T;
}
