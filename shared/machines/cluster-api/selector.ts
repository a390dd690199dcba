import type { Selector } from '../../openstack/server-spec.ts';
import type { SubnetReference } from './spec.ts';

export function selector(field: string, { id, filter = {} }: SubnetReference = {}): Selector | undefined {
  if (id) return { field, query: { id } };
  const query = Object.entries({
    name: filter.name,
    description: filter.description,
    project_id: filter.projectID,
    tags: filter.tags?.join(),
    'tags-any': filter.tagsAny?.join(),
    'not-tags': filter.notTags?.join(),
    'not-tags-any': filter.notTagsAny?.join(),
    cidr: filter.cidr,
    gateway_ip: filter.gatewayIP,
    ip_version: filter.ipVersion ? `${filter.ipVersion}` : undefined,
    ipv6_address_mode: filter.ipv6AddressMode,
    ipv6_ra_mode: filter.ipv6RAMode,
  }).filter((pair): pair is [string, string] => Boolean(pair[1]));
  return query.length > 0 ? { field, query: Object.fromEntries(query) } : undefined;
}
