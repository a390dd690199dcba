import type { Clock } from '../../platform/clock.ts';
import type { HttpRequest, HttpResponse } from '../../platform/transport.ts';
import { evict } from './eviction.ts';
import { type Kind, PODS } from './kinds.ts';
import { listPage } from './lists.ts';
import { type Fields, isFields, type KubeObject } from './objects.ts';
import { inVersion, type Route } from './route.ts';
import { ApiError, badRequest, conflict, detailsOf, json, methodNotAllowed, notFound, success } from './status.ts';
import type { Store } from './store.ts';
import { tableOf, wantsTable } from './table.ts';
import type { DeleteOptions, Target, Writes } from './writes.ts';

const MERGE_PATCH = 'application/merge-patch+json';

export interface Backend {
  store: Store;
  writes: Writes;
  clock: Clock;
}

/** Answers a request for a resource, once it has been let in and its kind is known. */
export function serveResource(backend: Backend, kind: Kind, route: Route, request: HttpRequest): HttpResponse {
  const { store, writes, clock } = backend;
  const { verb, namespace, name, subresource } = route;
  if (route.query.has('dryRun')) throw badRequest('the simulated cluster has no dry run');
  if (verb === 'list') {
    const page = listPage(store, kind, route);
    return json(200, wantsTable(request) ? tableOf(kind, page.items, page.metadata, clock.now()) : page);
  }
  if (name !== undefined) return serveObject(backend, { kind, namespace, name, subresource }, route, request);
  if (verb !== 'create' || (kind.namespaced && !namespace)) throw methodNotAllowed();
  return json(201, inVersion(kind, route, writes.create(kind, namespace, newObjectIn(request))));
}

export function bodyOf({ body }: HttpRequest): Fields {
  let parsed: unknown;
  try {
    parsed = JSON.parse(body || '{}');
  } catch (error) {
    throw badRequest(`the request body is not JSON: ${(error as Error).message}`);
  }
  if (!isFields(parsed)) throw badRequest('the request body is not an object');
  return parsed;
}

function serveObject(
  { store, writes, clock }: Backend,
  target: Target,
  route: Route,
  request: HttpRequest,
): HttpResponse {
  const { kind, namespace, name, subresource } = target;
  const show = (object: KubeObject, status = 200): HttpResponse => json(status, inVersion(kind, route, object));
  if (kind === PODS && subresource === 'eviction' && route.verb === 'create') {
    const eviction = bodyOf(request) as { metadata?: Fields; deleteOptions?: DeleteOptions };
    if (eviction.metadata?.name !== name) throw badRequest('name in URL does not match name in Eviction object');
    evict(store, writes, { kind, namespace, name }, eviction.deleteOptions);
    return json(201, success({ code: 201 }));
  }
  if (subresource && !(subresource === 'status' && kind.hasStatus)) throw notFound(kind, name);

  switch (route.verb) {
    case 'get': {
      const object = writes.existing(target);
      return wantsTable(request) ? json(200, tableOf(kind, [object], {}, clock.now())) : show(object);
    }
    case 'update':
      // A Lease is created by an update, even by one that names a resourceVersion.
      if (kind.kind === 'Lease' && !store.get(kind, namespace, name))
        return show(createdByUpdate(writes, target, request), 201);
      return show(writes.replace(target, bodyOf(request)));
    case 'patch':
      if (!request.headers['content-type']?.startsWith(MERGE_PATCH)) {
        const message = `the body of the request was in an unknown format - accepted media types include: ${MERGE_PATCH}`;
        throw new ApiError(415, 'UnsupportedMediaType', message);
      }
      return show(writes.patch(target, bodyOf(request)));
    case 'delete': {
      if (subresource) throw methodNotAllowed();
      const grace = route.query.get('gracePeriodSeconds');
      const object = writes.delete(target, { ...(grace && { gracePeriodSeconds: Number(grace) }), ...bodyOf(request) });
      if (kind === PODS || store.get(kind, namespace, name)) return show(object);
      return json(200, success({ details: { ...detailsOf(kind, name), uid: object.metadata.uid } }));
    }
    default:
      throw methodNotAllowed();
  }
}

function newObjectIn(request: HttpRequest): Fields {
  const body = bodyOf(request);
  if (isFields(body.metadata) && body.metadata.resourceVersion) {
    throw new ApiError(500, '', 'resourceVersion should not be set on objects to be created');
  }
  return body;
}

function createdByUpdate(writes: Writes, { kind, namespace, name }: Target, request: HttpRequest): KubeObject {
  const body = bodyOf(request) as Partial<KubeObject>;
  if (body.metadata?.name !== name)
    throw badRequest(`the name of the object does not match the name on the URL (${name})`);
  if (body.metadata.uid)
    throw conflict(kind, name, `Precondition failed: UID in precondition: ${body.metadata.uid}, UID in object meta: `);
  return writes.create(kind, namespace, body);
}
