import { z } from 'zod';
import type { HttpResponse } from '../../../platform/transport.ts';
import { empty, fault, json, pageSize } from '../http.ts';
import type { Project, ServerGroup } from '../model.ts';
import { type CloudState, exceedsQuota } from '../state.ts';
import { invalidField, parseOrFault } from '../validation.ts';
import type { NovaCall } from './call.ts';

const Name = z.string().min(1).max(255);
const Policy = z.enum(['affinity', 'anti-affinity', 'soft-affinity', 'soft-anti-affinity']);
const WithPolicies = z.object({ server_group: z.strictObject({ name: Name, policies: z.tuple([Policy]) }) });
const WithPolicy = z.object({
  server_group: z.strictObject({ name: Name, policy: Policy, rules: z.looseObject({}).optional() }),
});

export function addServerGroup(
  cloud: CloudState,
  project: Project,
  group: Pick<ServerGroup, 'name' | 'policy' | 'userId'>,
): ServerGroup {
  return cloud.serverGroups.add({ ...group, id: cloud.uuid(), projectId: project.id, members: new Set() });
}

export function createGroup(call: NovaCall): HttpResponse {
  const { cloud, project, user, microversion, body } = call;
  const asked = (microversion >= 64 ? parseOrFault(WithPolicy, body) : parseOrFault(WithPolicies, body)).server_group;
  const policy = 'policy' in asked ? asked.policy : asked.policies[0];
  if (microversion < 15 && policy.startsWith('soft-')) {
    throw invalidField('0', policy, `'${policy}' is not one of ['anti-affinity', 'affinity']`);
  }
  if (exceedsQuota(project, 'server_groups', cloud.serverGroups.under(project.id).size + 1)) {
    throw fault(403, 'Quota exceeded, too many server groups.');
  }
  const group = addServerGroup(cloud, project, { name: asked.name, policy, userId: user.id });
  return json(200, { server_group: view(call, group) });
}

/** Groups page by offset, without links, and cannot be filtered. */
export function listGroups(call: NovaCall): HttpResponse {
  const { cloud, project, query } = call;
  const unknown = [...query.keys()].find((key) => !['limit', 'offset', 'all_projects'].includes(key));
  if (unknown && call.microversion >= 75) throw fault(400, `Invalid input for query parameters ${unknown}.`);
  const start = Number(query.get('offset')) || 0;
  const groups = [...cloud.serverGroups.under(project.id)].slice(
    start,
    start + pageSize(query, cloud.settings.maxLimit),
  );
  return json(200, { server_groups: groups.map((group) => view(call, group)) });
}

export function showGroup(call: NovaCall, id: string): HttpResponse {
  return json(200, { server_group: view(call, ownGroup(call, id)) });
}

export function deleteGroup(call: NovaCall, id: string): HttpResponse {
  call.cloud.serverGroups.remove(ownGroup(call, id));
  return empty(204);
}

function ownGroup({ cloud, project }: NovaCall, id: string): ServerGroup {
  const group = cloud.serverGroups.get(id);
  if (group?.projectId !== project.id) throw fault(404, `Instance group ${id} could not be found.`);
  return group;
}

function view({ microversion }: NovaCall, { id, name, policy, members, projectId, userId }: ServerGroup): object {
  return {
    id,
    name,
    members: [...members],
    ...(microversion >= 64 ? { policy, rules: {} } : { policies: [policy], metadata: {} }),
    ...(microversion >= 13 && { project_id: projectId, user_id: userId }),
  };
}
