import { STATUS_CODES } from 'node:http';
import type { HttpRequest, HttpResponse } from '../../platform/transport.ts';
import type { Project, User } from './model.ts';
import type { CloudState } from './state.ts';

/** A request to one service. */
export interface Call {
  cloud: CloudState;
  method: HttpRequest['method'];
  url: URL;
  /** What follows the service's prefix, with no trailing slash. */
  path: string;
  query: URLSearchParams;
  headers: Record<string, string>;
  /** Undefined if it is absent or not JSON. */
  body: unknown;
}

export interface SignedCall extends Call {
  user: User;
  project: Project;
}

/** Ends a call with an error answer, from however deep. */
export class Refusal extends Error {
  readonly response: HttpResponse;

  constructor(response: HttpResponse) {
    super(response.body);
    this.response = response;
  }
}

export function json(status: number, body: unknown): HttpResponse {
  return { status, headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
}

export function empty(status: number): HttpResponse {
  return { status, headers: {}, body: '' };
}

export function html(status: number, text: string): HttpResponse {
  const title = `${status} ${STATUS_CODES[status]}`;
  const escaped = text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  return {
    status,
    headers: { 'content-type': 'text/html; charset=UTF-8' },
    body: `<html>\n <head>\n  <title>${title}</title>\n </head>\n <body>\n  <h1>${title}</h1>\n  ${escaped}<br /><br />\n </body>\n</html>`,
  };
}

/** An error of the web framework rather than of the service's API. Its form follows the Accept header. */
export function frameworkError({ headers }: Pick<Call, 'headers'>, status: number, text: string): HttpResponse {
  const title = STATUS_CODES[status];
  if (headers.accept?.includes('json')) {
    return json(status, { message: `${text}<br /><br />\n\n\n`, code: `${status} ${title}`, title });
  }
  if (headers.accept) return html(status, text);
  return { status, headers: { 'content-type': 'text/plain' }, body: `${status} ${title}\n\n${text}\n\n   ` };
}

export function wrongUrl(call: Pick<Call, 'headers'>): HttpResponse {
  return frameworkError(call, 404, 'The resource could not be found.');
}

const FAULT_KINDS: Record<number, string> = {
  400: 'badRequest',
  403: 'forbidden',
  404: 'itemNotFound',
  409: 'conflictingRequest',
  413: 'overLimit',
  501: 'notImplemented',
};

/** An error of Nova or Cinder. */
export function fault(code: number, message: string): Refusal {
  return new Refusal(json(code, { [FAULT_KINDS[code] ?? 'computeFault']: { code, message } }));
}

export function neutronError(status: number, type: string, message: string): Refusal {
  return new Refusal(json(status, { NeutronError: { type, message, detail: '' } }));
}

export function keystoneError(code: number, message: string): Refusal {
  return new Refusal(json(code, { error: { code, title: STATUS_CODES[code], message } }));
}

export type Handler<C extends Call> = (call: C, id: string) => HttpResponse;

/** Finds a handler by a key such as `GET /ports/:id/tags`. The id is always the second segment. */
export function route<C extends Call>(
  routes: Record<string, Handler<C>>,
  call: C,
  path: string,
): HttpResponse | undefined {
  const exact = routes[`${call.method} ${path}`];
  if (exact) return exact(call, '');
  const [, collection, id, ...rest] = path.split('/');
  if (!id) return undefined;
  return routes[[`${call.method} `, collection, ':id', ...rest].join('/')]?.(call, percentDecoded(id));
}

function percentDecoded(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

/** The size of a page: what the client asked for, silently capped. */
export function pageSize(query: URLSearchParams, cap: number): number {
  const asked = Number(query.get('limit'));
  return Number.isInteger(asked) && asked > 0 ? Math.min(asked, cap) : cap;
}

export function linkAfter(call: Call, marker: string): string {
  const query = new URLSearchParams(call.query);
  query.set('marker', marker);
  return `${call.cloud.origin}${call.url.pathname}?${query.toString()}`;
}

/** A page in the manner of Nova and Cinder, where a full page links to the next even if that is empty. */
export function pageOf<Row extends { id: string }>(
  call: Call,
  key: string,
  rows: Row[],
  view: (row: Row) => object,
): HttpResponse {
  const size = pageSize(call.query, call.cloud.settings.maxLimit);
  const last = rows[size - 1];
  const links = last && [{ rel: 'next', href: linkAfter(call, last.id) }];
  return json(200, { [key]: rows.slice(0, size).map(view), [`${key}_links`]: links });
}

export function afterMarker<Row extends { id: string }>(call: Call, rows: Row[], status = 400): Row[] {
  const marker = call.query.get('marker');
  if (!marker) return rows;
  const position = rows.findIndex((row) => row.id === marker);
  if (position < 0) throw fault(status, `marker [${marker}] not found`);
  return rows.slice(position + 1);
}
