import { unescape } from 'node:querystring';
import type { HttpRequest } from '../../platform/transport.ts';
import { apiVersionOf, type Kind } from './kinds.ts';
import type { KubeObject } from './objects.ts';

export type Verb = 'get' | 'list' | 'watch' | 'create' | 'update' | 'patch' | 'delete' | 'deletecollection';

/** What a request asks to do, in the terms that RBAC uses. */
export interface Access {
  verb: Verb;
  group: string;
  resource: string;
  subresource?: string;
  namespace?: string;
  name?: string;
}

export interface Route extends Access {
  version: string;
  query: URLSearchParams;
}

const RESOURCE_PATH =
  /^\/(?:api|apis\/([^/]+))\/([^/]+)(?:\/namespaces\/([^/]+)(?!\/status$))?\/([^/]+)(?:\/([^/]+))?(?:\/([^/]+))?\/?$/;
const WRITE_VERBS = { POST: 'create', PUT: 'update', PATCH: 'patch' } as const;

/** Undefined for a path that names no resource, such as discovery's. */
export function routeOf(method: HttpRequest['method'], { pathname, searchParams: query }: URL): Route | undefined {
  const match = RESOURCE_PATH.exec(pathname);
  if (!match) return undefined;
  const [, group = '', version = '', namespace, resource = '', name, subresource] = match;
  return {
    verb: verbOf(method, name, query),
    group,
    version,
    namespace,
    resource,
    name: name && unescape(name),
    subresource,
    query,
  };
}

/** The object as the route's version shows it. */
export function inVersion(kind: Kind, { version }: Route, object: KubeObject): KubeObject {
  const apiVersion = apiVersionOf(kind, version);
  return object.apiVersion === apiVersion ? object : { ...object, apiVersion };
}

function verbOf(method: HttpRequest['method'], name: string | undefined, query: URLSearchParams): Verb {
  if (method === 'DELETE') return name ? 'delete' : 'deletecollection';
  if (method !== 'GET') return WRITE_VERBS[method];
  if (name) return 'get';
  return ['true', '1'].includes(query.get('watch') ?? '') ? 'watch' : 'list';
}
