import type { HttpResponse } from '../../../platform/transport.ts';
import { json, linkAfter, neutronError, pageSize, type Refusal, type SignedCall } from '../http.ts';
import type { FloatingIp, Network, NeutronResource, Port, Project, SecurityGroup, Subnet, Trunk } from '../model.ts';
import { type CloudState, exceedsQuota } from '../state.ts';
import type { Table } from '../table.ts';
import { badNeutronRequest } from '../validation.ts';

/** One kind of Neutron resource. They all list, filter and page alike. */
export interface Collection<Row extends NeutronResource> {
  singular: string;
  table: (cloud: CloudState) => Table<Row>;
  notFound: (id: string) => Refusal;
  filters: string[];
  /** The filters that its table has keys for, the most selective first. */
  indexed?: string[];
  /** Whether projects other than the owner see it. */
  isShared?: (row: Row, cloud: CloudState) => boolean;
}

const TAG_FILTERS: Record<string, (has: boolean[]) => boolean> = {
  tags: (has) => has.every(Boolean),
  'tags-any': (has) => has.some(Boolean),
  'not-tags': (has) => !has.every(Boolean),
  'not-tags-any': (has) => !has.some(Boolean),
};
const COMMON_FILTERS = ['id', 'description', 'project_id', 'tenant_id', 'revision_number', ...Object.keys(TAG_FILTERS)];
const NOT_FILTERS = ['fields', 'limit', 'marker', 'sort_key', 'sort_dir', 'page_reverse'];

export const NETWORKS: Collection<Network> = {
  singular: 'network',
  table: (cloud) => cloud.networks,
  notFound: (id) => neutronError(404, 'NetworkNotFound', `Network ${id} could not be found.`),
  filters: ['name', 'status', 'admin_state_up', 'shared', 'router:external', 'mtu'],
  isShared: (network) => network.shared || network['router:external'],
};

export const SUBNETS: Collection<Subnet> = {
  singular: 'subnet',
  table: (cloud) => cloud.subnets,
  notFound: (id) => neutronError(404, 'SubnetNotFound', `Subnet ${id} could not be found.`),
  filters: [
    'name',
    'network_id',
    'cidr',
    'ip_version',
    'gateway_ip',
    'enable_dhcp',
    'ipv6_address_mode',
    'ipv6_ra_mode',
  ],
  isShared: (subnet, cloud) => {
    const network = cloud.networks.get(subnet.network_id);
    return (
      network?.shared === true ||
      (cloud.extensions.has('subnet-external-network') && network?.['router:external'] === true)
    );
  },
};

export const SECURITY_GROUPS: Collection<SecurityGroup> = {
  singular: 'security_group',
  table: (cloud) => cloud.securityGroups,
  notFound: (id) => neutronError(404, 'SecurityGroupNotFound', `Security group ${id} does not exist`),
  filters: ['name'],
};

export const PORTS: Collection<Port> = {
  singular: 'port',
  table: (cloud) => cloud.ports,
  notFound: (id) => neutronError(404, 'PortNotFound', `Port ${id} could not be found.`),
  filters: ['name', 'network_id', 'device_id', 'device_owner', 'mac_address', 'status', 'admin_state_up', 'fixed_ips'],
  indexed: ['device_id', 'mac_address', 'name', 'description', 'tags'],
};

export const TRUNKS: Collection<Trunk> = {
  singular: 'trunk',
  table: (cloud) => cloud.trunks,
  notFound: (id) => neutronError(404, 'TrunkNotFound', `Trunk ${id} could not be found.`),
  filters: ['name', 'port_id', 'status', 'admin_state_up'],
  indexed: ['port_id', 'name', 'description', 'tags'],
};

export const FLOATING_IPS: Collection<FloatingIp> = {
  singular: 'floatingip',
  table: (cloud) => cloud.floatingIps,
  notFound: (id) => neutronError(404, 'FloatingIPNotFound', `Floating IP ${id} could not be found`),
  filters: ['floating_ip_address', 'floating_network_id', 'port_id', 'fixed_ip_address', 'status'],
  indexed: ['port_id', 'floating_ip_address', 'description', 'tags'],
};

export interface Viewer {
  cloud: CloudState;
  project: Project;
}

function isVisible<Row extends NeutronResource>({ cloud, project }: Viewer, kind: Collection<Row>, row: Row): boolean {
  return row.project_id === project.id || kind.isShared?.(row, cloud) === true;
}

/** Another project's resource is refused exactly like a missing one. */
export function visible<Row extends NeutronResource>(viewer: Viewer, kind: Collection<Row>, id: string): Row {
  const row = kind.table(viewer.cloud).get(id);
  if (!row || !isVisible(viewer, kind, row)) throw kind.notFound(id);
  return row;
}

export function countOwned<Row extends NeutronResource>({ cloud, project }: Viewer, kind: Collection<Row>): number {
  return kind.table(cloud).under(`project_id=${project.id}`).size;
}

export function checkQuota<Row extends NeutronResource>(viewer: Viewer, kind: Collection<Row>): void {
  const name = kind.singular as 'port' | 'trunk' | 'floatingip';
  if (exceedsQuota(viewer.project, name, countOwned(viewer, kind) + 1)) {
    throw neutronError(409, 'OverQuota', `Quota exceeded for resources: ['${name}'].`);
  }
}

export function show<Row extends NeutronResource>(call: SignedCall, kind: Collection<Row>, id: string): HttpResponse {
  return json(200, { [kind.singular]: withFields(call.query, visible(call, kind, id)) });
}

export function list<Row extends NeutronResource>(call: SignedCall, kind: Collection<Row>): HttpResponse {
  const { cloud, query } = call;
  const marker = query.get('marker');
  const size = pageSize(query, cloud.settings.neutronMaxLimit);
  const after = marker && size < Infinity ? visible(call, kind, marker).id : '';
  const tests = filterKeys(call, kind).map((key) => matcher(key, query.getAll(key)));
  const page = candidates(call, kind)
    .filter((row) => row.id > after && isVisible(call, kind, row) && tests.every((passes) => passes(row)))
    .sort((a, b) => (a.id < b.id ? -1 : 1))
    .slice(0, size);
  const links = [];
  if (page[size - 1]) links.push({ rel: 'next', href: linkAfter(call, page[size - 1]!.id) });
  if (page[0] && size < Infinity)
    links.push({ rel: 'previous', href: `${linkAfter(call, page[0].id)}&page_reverse=True` });
  return json(200, {
    [`${kind.singular}s`]: page.map((row) => withFields(query, row)),
    [`${kind.singular}s_links`]: links.length > 0 ? links : undefined,
  });
}

function filterKeys<Row extends NeutronResource>({ cloud, query }: SignedCall, kind: Collection<Row>): string[] {
  const keys = [...new Set(query.keys())].filter((key) => !NOT_FILTERS.includes(key));
  const unknown = keys.filter((key) => !COMMON_FILTERS.includes(key) && !kind.filters.includes(key));
  if (unknown.length > 0 && cloud.extensions.has('filter-validation')) {
    throw badNeutronRequest(`['${unknown.join("', '")}'] is invalid attribute for filtering`);
  }
  return keys.filter((key) => !unknown.includes(key));
}

function candidates<Row extends NeutronResource>({ cloud, query }: SignedCall, kind: Collection<Row>): Row[] {
  const table = kind.table(cloud);
  if (query.has('id')) return [...new Set(query.getAll('id'))].flatMap((id) => table.get(id) ?? []);
  const key = kind.indexed?.find((name) => query.has(name));
  if (!key) return table.all();
  if (key === 'tags') {
    const perTag = tagsIn(query.getAll(key)).map((tag) => table.under(`tags=${tag}`));
    return [...perTag.reduce((fewest, rows) => (rows.size < fewest.size ? rows : fewest))];
  }
  return [...new Set(query.getAll(key).flatMap((value) => [...table.under(`${key}=${value}`)]))];
}

function tagsIn(values: string[]): string[] {
  return values.flatMap((value) => value.split(','));
}

function matcher(key: string, given: string[]): (row: NeutronResource) => boolean {
  const values = given.map((value) => value.toLowerCase());
  const tagFilter = TAG_FILTERS[key];
  if (tagFilter) {
    const wanted = tagsIn(values);
    return (row) => tagFilter(wanted.map((tag) => row.tags.some((own) => own.toLowerCase() === tag)));
  }
  if (key === 'fixed_ips') {
    return (row) =>
      (row as Port).fixed_ips.some((ip) =>
        values.every((value) => value === `ip_address=${ip.ip_address}` || value === `subnet_id=${ip.subnet_id}`),
      );
  }
  const accepted = new Set(values);
  return (row) => accepted.has(String(row[key as 'id'] ?? '').toLowerCase());
}

function withFields(query: URLSearchParams, row: object): object {
  const fields = query.getAll('fields');
  return fields.length === 0 ? row : Object.fromEntries(Object.entries(row).filter(([key]) => fields.includes(key)));
}
