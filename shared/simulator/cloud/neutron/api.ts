import { z } from 'zod';
import type { HttpResponse } from '../../../platform/transport.ts';
import {
  type Call,
  frameworkError,
  type Handler,
  html,
  json,
  neutronError,
  route,
  type SignedCall,
  wrongUrl,
} from '../http.ts';
import { signed } from '../keystone.ts';
import type { NeutronResource } from '../model.ts';
import { type CloudState, quotaOf } from '../state.ts';
import {
  type Collection,
  countOwned,
  FLOATING_IPS,
  list,
  NETWORKS,
  PORTS,
  SECURITY_GROUPS,
  show,
  SUBNETS,
  TRUNKS,
  visible,
} from './collections.ts';
import { createFloatingIp, deleteFloatingIp, updateFloatingIp } from './floating-ips.ts';
import { createPort, deletePort } from './ports.ts';
import { addSubPorts, createTrunk, deleteTrunk, removeSubPorts } from './trunks.ts';

const MAX_URL_LENGTH = 8192;
/** As in releases after Zed, which has no limit. */
const MAX_TAGS = 50;
const Tags = z.object({ tags: z.array(z.string().max(255)).refine((tags) => new Set(tags).size === tags.length) });

const EXTENSION_OF_PATH: [RegExp, string][] = [
  [/^\/trunks/, 'trunk'],
  [/^\/floatingips/, 'router'],
  [/^\/security-groups/, 'security-group'],
  [/^\/quotas\/.*\/details/, 'quota_details'],
  [/\/tags$/, 'standard-attr-tag'],
];

type Routes = Record<string, Handler<SignedCall>>;

const ROUTES: Routes = {
  ...commonRoutes('networks', NETWORKS),
  ...commonRoutes('subnets', SUBNETS),
  ...commonRoutes('security-groups', SECURITY_GROUPS),
  ...commonRoutes('ports', PORTS),
  ...commonRoutes('trunks', TRUNKS),
  ...commonRoutes('floatingips', FLOATING_IPS),
  'POST /ports': createPort,
  'DELETE /ports/:id': deletePort,
  'POST /trunks': createTrunk,
  'PUT /trunks/:id/add_subports': addSubPorts,
  'PUT /trunks/:id/remove_subports': removeSubPorts,
  'GET /trunks/:id/get_subports': (call, id) => json(200, { sub_ports: visible(call, TRUNKS, id).sub_ports }),
  'DELETE /trunks/:id': deleteTrunk,
  'POST /floatingips': createFloatingIp,
  'PUT /floatingips/:id': updateFloatingIp,
  'DELETE /floatingips/:id': deleteFloatingIp,
  'GET /quotas/:id/details': quotaDetails,
  'GET /extensions': ({ cloud }) => json(200, { extensions: [...cloud.extensions].map(extensionView) }),
  'GET /extensions/:id': (call, alias) =>
    call.cloud.extensions.has(alias)
      ? json(200, { extension: extensionView(alias) })
      : frameworkError(call, 404, `Extension with alias ${alias} does not exist`),
};

export function neutron(unsigned: Call): HttpResponse {
  if (unsigned.url.href.length > MAX_URL_LENGTH) return html(414, 'The request line is too long.');
  if (unsigned.path === '') {
    const links = [{ rel: 'self', href: `${unsigned.cloud.origin}/network/v2.0/` }];
    return json(200, { versions: [{ id: 'v2.0', status: 'CURRENT', links }] });
  }
  if (!unsigned.path.startsWith('/v2.0/')) return wrongUrl(unsigned);
  const call = signed(unsigned);
  const path = call.path.slice('/v2.0'.length);
  const response = isOffered(call.cloud, path) ? route(ROUTES, call, path) : undefined;
  if (!response) throw neutronError(404, 'HTTPNotFound', 'The resource could not be found.');
  return response;
}

function isOffered(cloud: CloudState, path: string): boolean {
  return EXTENSION_OF_PATH.every(([pattern, alias]) => cloud.extensions.has(alias) || !pattern.test(path));
}

function extensionView(alias: string): object {
  return { alias, name: alias, description: '', links: [] };
}

function commonRoutes<Row extends NeutronResource>(path: string, kind: Collection<Row>): Routes {
  return {
    [`GET /${path}`]: (call) => list(call, kind),
    [`GET /${path}/:id`]: (call, id) => show(call, kind, id),
    [`GET /${path}/:id/tags`]: (call, id) => json(200, { tags: visible(call, kind, id).tags }),
    [`PUT /${path}/:id/tags`]: (call, id) => replaceTags(call, kind, id),
  };
}

function replaceTags<Row extends NeutronResource>(call: SignedCall, kind: Collection<Row>, id: string): HttpResponse {
  const tags = Tags.safeParse(call.body).data?.tags;
  if (!tags) {
    const message = 'Invalid input for operation: tags must be distinct strings of at most 255 characters.';
    throw neutronError(400, 'InvalidInput', message);
  }
  if (tags.length > MAX_TAGS) {
    const message = `Bad ${call.path.split('/')[2]} request: The number of tags exceed the per-resource limit of ${MAX_TAGS}.`;
    throw neutronError(400, 'BadRequest', message);
  }
  const row = visible(call, kind, id);
  const isUnchanged = tags.length === row.tags.length && tags.every((tag) => row.tags.includes(tag));
  if (!isUnchanged) call.cloud.revise(kind.table(call.cloud), row, { tags } as Partial<Row>);
  return json(200, { tags });
}

function quotaDetails(call: SignedCall, projectId: string): HttpResponse {
  if (projectId !== call.project.id) {
    const message =
      'User does not have admin privileges: Only admin is authorized to access quotas for another project.';
    throw neutronError(403, 'AdminRequired', message);
  }
  const used = {
    port: countOwned(call, PORTS),
    trunk: countOwned(call, TRUNKS),
    floatingip: countOwned(call, FLOATING_IPS),
  };
  const detail = (name: keyof typeof used): object => ({
    limit: quotaOf(call.project, name),
    used: used[name],
    reserved: 0,
  });
  return json(200, { quota: { port: detail('port'), trunk: detail('trunk'), floatingip: detail('floatingip') } });
}
