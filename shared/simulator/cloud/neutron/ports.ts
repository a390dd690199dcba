import { isIP } from 'node:net';
import { z } from 'zod';
import type { HttpResponse } from '../../../platform/transport.ts';
import type { AddressPool } from '../address-pool.ts';
import { empty, json, neutronError, type Refusal, type SignedCall } from '../http.ts';
import type { FixedIp, Network, Port } from '../model.ts';
import type { CloudState } from '../state.ts';
import { badNeutronRequest, parseOrNeutronError } from '../validation.ts';
import { checkQuota, NETWORKS, PORTS, SECURITY_GROUPS, SUBNETS, type Viewer, visible } from './collections.ts';

const VNIC_TYPES = [
  'normal',
  'direct',
  'direct-physical',
  'macvtap',
  'baremetal',
  'virtio-forwarder',
  'smart-nic',
  'vdpa',
  'remote-managed',
];

const Mac = z.string().regex(/^([0-9a-f]{2}:){5}[0-9a-f]{2}$/i);
const Address = z.string().refine((text) => isIP(text) !== 0);
const AddressOrCidr = z.string().refine((text) => isIP(text.replace(/\/\d+$/, '')) !== 0);
const PortOrder = z.strictObject({
  network_id: z.guid(),
  name: z.string().max(255).optional(),
  description: z.string().max(255).optional(),
  admin_state_up: z.boolean().optional(),
  mac_address: Mac.optional(),
  fixed_ips: z.array(z.strictObject({ subnet_id: z.guid().optional(), ip_address: Address.optional() })).optional(),
  port_security_enabled: z.boolean().optional(),
  security_groups: z.array(z.guid()).optional(),
  allowed_address_pairs: z.array(z.strictObject({ ip_address: AddressOrCidr, mac_address: Mac.optional() })).optional(),
  'binding:vnic_type': z.enum(VNIC_TYPES).optional(),
  'binding:profile': z.record(z.string(), z.unknown()).optional(),
  trusted: z.boolean().optional(),
  hardware_offload_type: z.literal('switchdev').optional(),
  /** Accepted, and then dropped. */
  tags: z.array(z.string()).optional(),
});
export type PortOrder = z.infer<typeof PortOrder>;
const NewPort = z.object({ port: PortOrder });

const EXTENSION_OF: [keyof PortOrder, string][] = [
  ['port_security_enabled', 'port-security'],
  ['allowed_address_pairs', 'allowed-address-pairs'],
  ['trusted', 'port-trusted-vif'],
  ['hardware_offload_type', 'port-hardware-offload-type'],
  ['description', 'standard-attr-description'],
];

export function forbiddenByPolicy(action: string, attribute: string): Refusal {
  const message = `(rule:${action} and rule:${action}:${attribute}) is disallowed by policy`;
  return neutronError(403, 'PolicyNotAuthorized', message);
}

export function noMoreAddresses(networkId: string): Refusal {
  return neutronError(409, 'IpAddressGenerationFailure', `No more IP addresses available on network ${networkId}.`);
}

export function addressTaken(address: string, subnetId: string): Refusal {
  const message = `IP address ${address} already allocated in subnet ${subnetId}`;
  return neutronError(409, 'IpAddressAlreadyAllocated', message);
}

export function createPort(call: SignedCall): HttpResponse {
  const { cloud, project } = call;
  const order = parseOrNeutronError(NewPort, call.body).port;
  for (const [attribute, extension] of EXTENSION_OF) {
    if (attribute in order && !cloud.extensions.has(extension)) {
      throw badNeutronRequest(`Unrecognized attribute(s) '${attribute}'`);
    }
  }
  const network = visible(call, NETWORKS, order.network_id);
  if (network.project_id !== project.id) checkGuestOfNetwork(call, network, order);
  if (order['binding:profile'] && !cloud.settings.membersMaySetPortProfile) {
    throw forbiddenByPolicy('create_port', 'binding:profile');
  }
  if ('trusted' in order && !cloud.settings.membersMayTrustPorts) throw forbiddenByPolicy('create_port', 'trusted');
  checkQuota(call, PORTS);
  return json(201, { port: addPort(call, network, { ...order, tags: [] }) });
}

function checkGuestOfNetwork({ project }: Viewer, network: Network, order: PortOrder): void {
  if (!network.shared) {
    throw neutronError(403, 'HTTPForbidden', `Tenant ${project.id} not allowed to create port on this network`);
  }
  for (const attribute of ['mac_address', 'port_security_enabled', 'allowed_address_pairs'] as const) {
    if (attribute in order) throw forbiddenByPolicy('create_port', attribute);
  }
  if (order.fixed_ips?.some((ip) => ip.ip_address)) throw forbiddenByPolicy('create_port', 'fixed_ips:ip_address');
}

export function addPort(viewer: Viewer, network: Network, order: PortOrder): Port {
  const { cloud, project } = viewer;
  const isSecured = order.port_security_enabled ?? network.port_security_enabled;
  if (!isSecured) refuseSecurityFeatures(order);
  for (const id of order.security_groups ?? []) visible(viewer, SECURITY_GROUPS, id);
  const defaultGroup = isSecured ? cloud.securityGroups.first(`${project.id}/default`) : undefined;
  const mac = macFor(cloud, network, order.mac_address);
  return cloud.ports.add({
    ...cloud.newNeutronResource(project.id, order),
    name: order.name ?? '',
    network_id: network.id,
    mac_address: mac,
    admin_state_up: order.admin_state_up ?? true,
    status: 'DOWN',
    device_id: '',
    device_owner: '',
    fixed_ips: allocate(viewer, network, order.fixed_ips),
    port_security_enabled: isSecured,
    security_groups: order.security_groups ?? (defaultGroup ? [defaultGroup.id] : []),
    allowed_address_pairs: (order.allowed_address_pairs ?? []).map((pair) => ({ mac_address: mac, ...pair })),
    'binding:vnic_type': order['binding:vnic_type'] ?? 'normal',
    'binding:profile': profileOf(order),
  });
}

function profileOf({
  trusted,
  hardware_offload_type: offload,
  'binding:profile': given,
}: PortOrder): Port['binding:profile'] {
  const implied = { ...(trusted !== undefined && { trusted }), ...(offload && { capabilities: [offload] }) };
  return Object.keys(implied).length > 0 ? { ...given, ...implied } : given;
}

function refuseSecurityFeatures(order: PortOrder): void {
  if (order.security_groups?.length) {
    const message = 'Port security must be enabled and port must have an IP address in order to use security groups.';
    throw neutronError(400, 'PortSecurityAndIPRequiredForSecurityGroups', message);
  }
  if (order.allowed_address_pairs?.length) {
    const message = 'Port Security must be enabled in order to have allowed address pairs on a port.';
    throw neutronError(409, 'AddressPairAndPortSecurityRequired', message);
  }
}

function macFor(cloud: CloudState, network: Network, chosen: string | undefined): string {
  if (!chosen) return `fa:16:3e${cloud.random.hex(6).replace(/../g, ':$&')}`;
  if ([...cloud.ports.under(`mac_address=${chosen}`)].some((port) => port.network_id === network.id)) {
    const message = `Unable to complete operation for network ${network.id}. The mac address ${chosen} is in use.`;
    throw neutronError(409, 'MacAddressInUse', message);
  }
  return chosen.toLowerCase();
}

interface AddressWish {
  /** Any of them will do. */
  subnetIds: string[];
  address?: string;
}

export function poolOf(cloud: CloudState, subnetId: string): AddressPool {
  return cloud.pools.get(subnetId)!;
}

function allocate(viewer: Viewer, network: Network, asked: PortOrder['fixed_ips']): FixedIp[] {
  const { cloud } = viewer;
  const oneOfEachFamily = (): AddressWish[] =>
    [4, 6]
      .map((version) => ({ subnetIds: network.subnets.filter((id) => poolOf(cloud, id).version === version) }))
      .filter(({ subnetIds }) => subnetIds.length > 0);
  const wishes = asked?.map((ip) => wishFor(viewer, network, ip)) ?? oneOfEachFamily();
  const granted: FixedIp[] = [];
  try {
    for (const wish of wishes) granted.push(grant(cloud, network, wish));
  } catch (refusal) {
    release(cloud, granted);
    throw refusal;
  }
  return granted;
}

function wishFor(viewer: Viewer, network: Network, { subnet_id, ip_address: address }: Partial<FixedIp>): AddressWish {
  const invalid = (reason: string): Refusal =>
    neutronError(400, 'InvalidInput', `Invalid input for operation: ${reason}.`);
  if (subnet_id) {
    if (visible(viewer, SUBNETS, subnet_id).network_id !== network.id) {
      throw invalid(
        `Failed to create port on network ${network.id}, because fixed_ips included invalid subnet ${subnet_id}`,
      );
    }
    if (address && !poolOf(viewer.cloud, subnet_id).contains(address)) {
      throw neutronError(
        400,
        'InvalidIpForSubnet',
        `IP address ${address} is not a valid IP for the specified subnet.`,
      );
    }
    return { subnetIds: [subnet_id], address };
  }
  if (!address) throw invalid('IP allocation requires subnet_id or ip_address');
  const subnetIds = network.subnets.filter((id) => poolOf(viewer.cloud, id).contains(address));
  if (subnetIds.length === 0) {
    const message = `IP address ${address} is not a valid IP for any of the subnets on the specified network.`;
    throw neutronError(400, 'InvalidIpForNetwork', message);
  }
  return { subnetIds, address };
}

function grant(cloud: CloudState, network: Network, { subnetIds, address }: AddressWish): FixedIp {
  for (const subnet_id of subnetIds) {
    const pool = poolOf(cloud, subnet_id);
    const ip_address = address ? pool.take(address) : pool.takeAny();
    if (ip_address) return { subnet_id, ip_address };
    if (address) throw addressTaken(address, subnet_id);
  }
  throw noMoreAddresses(network.id);
}

function release(cloud: CloudState, addresses: FixedIp[]): void {
  for (const { subnet_id, ip_address } of addresses) cloud.pools.get(subnet_id)?.release(ip_address);
}

export function deletePort(call: SignedCall, id: string): HttpResponse {
  const { cloud } = call;
  const port = visible(call, PORTS, id);
  const parentOf = cloud.trunks.first(`port_id=${id}`);
  if (parentOf) {
    throw neutronError(
      409,
      'PortInUseAsTrunkParent',
      `Port ${id} is currently a parent port for trunk ${parentOf.id}.`,
    );
  }
  const childOf = cloud.trunks.first(`sub_port=${id}`);
  if (childOf) {
    throw neutronError(409, 'PortInUseAsSubPort', `Port ${id} is currently a subport for trunk ${childOf.id}.`);
  }
  checkRevision(call, port);
  removePort(cloud, port);
  return empty(204);
}

/** Any other form of If-Match is ignored. */
export function checkRevision({ cloud, headers }: SignedCall, row: { id: string; revision_number: number }): void {
  const expected = /^revision_number=(\d+)$/.exec(headers['if-match'] ?? '')?.[1];
  if (!expected || !cloud.extensions.has('revision-if-match') || Number(expected) === row.revision_number) return;
  const binding = cloud.bindings.get(row.id);
  if (binding?.earlierRevision === Number(expected) && cloud.now - binding.at < cloud.timings.ifMatchRace) return;
  const message = `Constrained to ${expected}, but current revision is ${row.revision_number}`;
  throw neutronError(412, 'RevisionNumberConstraintFailed', message);
}

export function removePort(cloud: CloudState, port: Port): void {
  for (const ip of [...cloud.floatingIps.under(`port_id=${port.id}`)]) {
    cloud.revise(cloud.floatingIps, ip, { port_id: null, fixed_ip_address: null, status: 'DOWN' });
  }
  release(cloud, port.fixed_ips);
  cloud.bindings.delete(port.id);
  cloud.ports.remove(port);
}

export function bindPort(cloud: CloudState, port: Port, serverId: string, zone: string): void {
  cloud.bindings.set(port.id, { at: cloud.now, earlierRevision: port.revision_number });
  const status = port.admin_state_up ? 'ACTIVE' : 'DOWN';
  cloud.revise(cloud.ports, port, { device_id: serverId, device_owner: `compute:${zone}`, status }, 2);
}

export function unbindPort(cloud: CloudState, port: Port): void {
  cloud.revise(cloud.ports, port, { device_id: '', device_owner: '', status: 'DOWN' });
}
