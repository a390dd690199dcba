import type { HttpResponse } from '../../../platform/transport.ts';
import { isObject } from '../../../text/json.ts';
import { afterMarker, type Call, empty, fault, type Handler, json, pageOf, route, wrongUrl } from '../http.ts';
import { signed } from '../keystone.ts';
import type { Flavor } from '../model.ts';
import { type CloudState, quotaOf } from '../state.ts';
import { bootServer, MAX_METADATA_ITEMS } from './boot.ts';
import { isInDownCell, needs, noSuchServer, type NovaCall, ownServer, ownServerRow } from './call.ts';
import { startDeletion } from './compute.ts';
import { listedZones } from './scheduler.ts';
import { serverAction } from './server-action.ts';
import { createGroup, deleteGroup, listGroups, showGroup } from './server-groups.ts';
import { listServers } from './server-list.ts';
import { fullView, stubView, vmStateOf, zoneless } from './server-views.ts';

const ROUTES: Record<string, Handler<NovaCall>> = {
  'POST /servers': bootServer,
  'GET /servers': (call) => listServers(call, false),
  'GET /servers/detail': (call) => listServers(call, true),
  'GET /servers/:id': showServer,
  'DELETE /servers/:id': (call, id) => deleteServer(call, id, false),
  'POST /servers/:id/action': (call, id) => {
    const body = isObject(call.body) ? call.body : {};
    return 'forceDelete' in body ? deleteServer(call, id, true) : serverAction(call, id, body);
  },
  'GET /servers/:id/os-instance-actions': listActions,
  'PUT /servers/:id/tags/:tag': addTag,
  'POST /os-server-groups': createGroup,
  'GET /os-server-groups': listGroups,
  'GET /os-server-groups/:id': showGroup,
  'DELETE /os-server-groups/:id': deleteGroup,
  'GET /flavors': (call) => pageOf(call, 'flavors', flavorsOf(call), ({ id, name }) => ({ id, name })),
  'GET /flavors/detail': (call) => pageOf(call, 'flavors', flavorsOf(call), (each) => flavorView(call, each)),
  'GET /flavors/:id': (call, id) => json(200, { flavor: flavorView(call, flavorOf(call, id)) }),
  'GET /flavors/:id/os-extra_specs': (call, id) => json(200, { extra_specs: flavorOf(call, id).extraSpecs }),
  'GET /os-keypairs': ({ user }) => json(200, { keypairs: [...user.keyPairs].map((name) => ({ keypair: { name } })) }),
  'GET /os-keypairs/:id': ({ user }, name) => {
    if (!user.keyPairs.has(name)) throw fault(404, `Keypair ${name} not found for user ${user.id}`);
    return json(200, { keypair: { name, type: 'ssh', user_id: user.id } });
  },
  'GET /os-availability-zone': ({ cloud }) =>
    json(200, {
      availabilityZoneInfo: [...listedZones(cloud)].map(([zoneName, available]) => ({
        zoneName,
        zoneState: { available },
        hosts: null,
      })),
    }),
  'GET /limits': showLimits,
};

export function nova(unsigned: Call): HttpResponse {
  const { cloud } = unsigned;
  if (unsigned.path === '') return json(200, { versions: [versionDocument(cloud)] });
  if (unsigned.path === '/v2.1') return json(200, { version: versionDocument(cloud) });
  const [, projectId, path] = /^\/v2\.1(?:\/([0-9a-f]{32})(?=\/))?(\/.*)$/.exec(unsigned.path) ?? [];
  if (!path) return json(300, { choices: [versionDocument(cloud)] });
  const call = { ...signed(unsigned), microversion: microversionOf(unsigned) };
  if (projectId && projectId !== call.project.id) {
    throw fault(400, `Malformed request URL: URL's project_id '${projectId}' doesn't match Context's project_id`);
  }
  const response = route(ROUTES, call, path.replace(/\/tags\/[^/]+$/, '/tags/:tag')) ?? wrongUrl(unsigned);
  response.headers['openstack-api-version'] = `compute 2.${call.microversion}`;
  return response;
}

function versionDocument({ origin, settings: { microversions } }: CloudState): object {
  return {
    id: 'v2.1',
    status: 'CURRENT',
    min_version: `2.${microversions.min}`,
    version: `2.${microversions.max}`,
    links: [{ rel: 'self', href: `${origin}/compute/v2.1/` }],
  };
}

function microversionOf({ cloud, headers }: Call): number {
  const { min, max } = cloud.settings.microversions;
  const asked =
    /compute\s+([^\s,]+)/.exec(headers['openstack-api-version'] ?? '')?.[1] ?? headers['x-openstack-nova-api-version'];
  if (asked === undefined) return min;
  if (asked === 'latest') return max;
  const [, major, minor] = /^(\d+)\.(\d+)$/.exec(asked) ?? [];
  if (!major)
    throw fault(400, `API Version String ${asked} is of invalid format. Must be of format MajorNum.MinorNum.`);
  if (major !== '2' || Number(minor) < min || Number(minor) > max) {
    throw fault(406, `Version ${asked} is not supported by the API. Minimum is 2.${min} and maximum is 2.${max}.`);
  }
  return Number(minor);
}

function showServer(call: NovaCall, id: string): HttpResponse {
  const row = call.cloud.servers.get(id);
  if (row && call.microversion >= 69 && isInDownCell(call.cloud, row)) {
    // Without the cell, a deletion that was only asked for cannot be told from one that is done.
    const looksDeleted = row.boot.deletedBy !== undefined;
    if (looksDeleted || row.project !== call.project) throw noSuchServer(id);
    return json(200, { server: stubView(call, row) });
  }
  const server = ownServer(call, id);
  needs(call.cloud, 'neutron');
  return json(200, { server: fullView(call, server) });
}

function deleteServer(call: NovaCall, id: string, force: boolean): HttpResponse {
  const server = ownServer(call, id);
  if (server.locked) throw fault(409, `Instance ${id} is locked`);
  startDeletion(call.cloud, server, 'api', force);
  return empty(force ? 202 : 204);
}

function addTag(call: NovaCall, id: string): HttpResponse {
  const server = ownServer(call, id);
  const tag = decodeURIComponent(call.path.slice(call.path.lastIndexOf('/') + 1));
  if (!/^(ACTIVE|SHUTOFF|PAUSED|SUSPENDED)$/.test(server.status))
    throw fault(409, `Cannot 'update tag' instance ${id} while it is in vm_state ${vmStateOf(server.status)}`);
  if (server.tags.includes(tag)) return empty(204);
  if (server.tags.length >= 50) throw fault(400, 'The number of tags exceeded the per-server limit 50');
  call.cloud.servers.update(server, { tags: [...server.tags, tag] });
  return empty(201);
}

function listActions(call: NovaCall, id: string): HttpResponse {
  const server = call.microversion >= 21 ? ownServerRow(call, id) : ownServer(call, id);
  return json(200, {
    instanceActions: server.actions.map(({ action, at, requestId, byNova }) => ({
      action,
      instance_uuid: id,
      request_id: requestId,
      project_id: byNova ? null : server.project.id,
      user_id: byNova ? null : server.userId,
      start_time: zoneless(at),
      message: null,
    })),
  });
}

function flavorsOf(call: NovaCall): Flavor[] {
  return afterMarker(call, call.cloud.flavors.all());
}

function flavorOf({ cloud }: NovaCall, id: string): Flavor {
  const flavor = cloud.flavors.get(id);
  if (!flavor) throw fault(404, `Flavor ${id} could not be found.`);
  return flavor;
}

function flavorView({ microversion }: NovaCall, { ephemeral, extraSpecs, ...flavor }: Flavor): object {
  return {
    ...flavor,
    'OS-FLV-EXT-DATA:ephemeral': ephemeral,
    swap: '',
    'os-flavor-access:is_public': true,
    extra_specs: microversion >= 61 ? extraSpecs : undefined,
  };
}

function showLimits({ cloud, project }: NovaCall): HttpResponse {
  const absolute = {
    maxTotalInstances: quotaOf(project, 'instances'),
    maxTotalCores: quotaOf(project, 'cores'),
    maxTotalRAMSize: quotaOf(project, 'ram'),
    maxServerMeta: MAX_METADATA_ITEMS,
    maxServerGroups: quotaOf(project, 'server_groups'),
    maxServerGroupMembers: quotaOf(project, 'server_group_members'),
    totalInstancesUsed: project.used.instances,
    totalCoresUsed: project.used.cores,
    totalRAMUsed: project.used.ram,
    totalServerGroupsUsed: cloud.serverGroups.under(project.id).size,
  };
  return json(200, { limits: { rate: [], absolute } });
}
