import type { HttpResponse } from '../../platform/transport.ts';
import { type Call, json } from './http.ts';
import { signed } from './keystone.ts';

/** Only its root is open to a member. */
export function placement(call: Call): HttpResponse {
  if (call.path === '') {
    const links = [{ rel: 'self', href: '' }];
    return json(200, { versions: [{ id: 'v1.0', max_version: '1.39', min_version: '1.0', status: 'CURRENT', links }] });
  }
  signed(call);
  return json(403, { errors: [{ status: 403, title: 'Forbidden', detail: 'Access was denied to this resource.' }] });
}
