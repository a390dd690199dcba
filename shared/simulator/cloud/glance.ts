import type { HttpResponse } from '../../platform/transport.ts';
import { type Call, frameworkError, type Handler, json, pageSize, route, wrongUrl } from './http.ts';
import { signed } from './keystone.ts';
import type { Image } from './model.ts';

const DEFAULT_PAGE = 25;

const ROUTES: Record<string, Handler<Call>> = {
  'GET /images': listImages,
  'GET /images/:id': (call, id) => {
    const image = call.cloud.images.get(id);
    return image ? json(200, view(image)) : frameworkError(call, 404, `No image found with ID ${id}`);
  },
};

export function glance(call: Call): HttpResponse {
  if (call.path === '') {
    const links = [{ rel: 'self', href: `${call.cloud.origin}/image/v2/` }];
    return json(300, { versions: [{ id: 'v2.15', status: 'CURRENT', links }] });
  }
  if (!call.path.startsWith('/v2/')) return wrongUrl(call);
  return route(ROUTES, signed(call), call.path.slice('/v2'.length)) ?? wrongUrl(call);
}

function listImages(call: Call): HttpResponse {
  const { cloud, query } = call;
  const newestFirst = cloud.images.all().reverse();
  const marker = query.get('marker');
  const start = newestFirst.findIndex((image) => image.id === marker) + 1;
  if (marker && start === 0) return frameworkError(call, 400, `No image found with ID ${marker}`);
  const has = (key: string, value: string): boolean => (query.get(key) ?? value).toLowerCase() === value.toLowerCase();
  const images = newestFirst
    .slice(start)
    .filter(({ id, name, status }) => has('id', id) && has('name', name) && has('status', status))
    .filter(({ tags }) => query.getAll('tag').every((tag) => tags.includes(tag)));
  const size = Math.min(cloud.settings.maxLimit, query.has('limit') ? pageSize(query, Infinity) : DEFAULT_PAGE);
  const last = images[size - 1];
  // Unlike the other services, Glance links by a path below its endpoint.
  const next = new URLSearchParams(query);
  next.set('marker', last?.id ?? '');
  return json(200, {
    images: images.slice(0, size).map(view),
    next: last && `/v2/images?${next.toString()}`,
    schema: '/v2/schemas/images',
  });
}

function view(image: Image): object {
  return { ...image, visibility: 'public', disk_format: 'raw', container_format: 'bare', min_disk: 0, min_ram: 0 };
}
