import { z } from 'zod';
import type { HttpResponse } from '../../../platform/transport.ts';
import { empty, json, neutronError, type Refusal, type SignedCall } from '../http.ts';
import type { FloatingIp, Network } from '../model.ts';
import type { CloudState } from '../state.ts';
import { parseOrNeutronError } from '../validation.ts';
import { checkQuota, FLOATING_IPS, NETWORKS, PORTS, type Viewer, visible } from './collections.ts';
import { addressTaken, checkRevision, forbiddenByPolicy, noMoreAddresses, poolOf } from './ports.ts';

const Changes = z.strictObject({
  port_id: z.guid().nullish(),
  fixed_ip_address: z.ipv4().nullish(),
  description: z.string().max(255).optional(),
});
const Order = Changes.extend({ floating_network_id: z.guid(), floating_ip_address: z.ipv4().optional() });
const NewFloatingIp = z.object({ floatingip: Order });
const ChangedFloatingIp = z.object({ floatingip: Changes });
type Changes = z.infer<typeof Changes>;
type Association = Pick<FloatingIp, 'port_id' | 'fixed_ip_address' | 'status'>;

function badRequest(reason: string): Refusal {
  return neutronError(400, 'BadRequest', `Bad floatingip request: ${reason}.`);
}

export function createFloatingIp(call: SignedCall): HttpResponse {
  const order = parseOrNeutronError(NewFloatingIp, call.body).floatingip;
  if (order.floating_ip_address && !call.cloud.settings.membersMayChooseFloatingIp) {
    throw forbiddenByPolicy('create_floatingip', 'floating_ip_address');
  }
  checkQuota(call, FLOATING_IPS);
  return json(201, { floatingip: addFloatingIp(call, order) });
}

export function addFloatingIp(viewer: Viewer, order: z.infer<typeof Order>): FloatingIp {
  const { cloud, project } = viewer;
  const network = visible(viewer, NETWORKS, order.floating_network_id);
  if (!network['router:external']) throw badRequest(`Network ${network.id} is not a valid external network`);
  const base = { ...cloud.newNeutronResource(project.id, order), floating_network_id: network.id };
  return cloud.floatingIps.add({
    ...base,
    ...association(viewer, base, order),
    floating_ip_address: takeAddress(cloud, network, order.floating_ip_address),
    revision_number: 0,
  });
}

function takeAddress(cloud: CloudState, network: Network, chosen: string | undefined): string {
  for (const subnetId of network.subnets) {
    const pool = poolOf(cloud, subnetId);
    if (chosen ? !pool.contains(chosen) : pool.version !== 4) continue;
    const address = chosen ? pool.take(chosen) : pool.takeAny();
    if (address) return address;
    if (chosen) throw addressTaken(chosen, subnetId);
  }
  if (!chosen) throw noMoreAddresses(network.id);
  const message = `IP address ${chosen} is not a valid IP for any of the subnets on the specified network.`;
  throw neutronError(400, 'InvalidIpForNetwork', message);
}

function association(viewer: Viewer, ip: Pick<FloatingIp, 'id' | 'floating_network_id'>, asked: Changes): Association {
  if (!asked.port_id) return { port_id: null, fixed_ip_address: null, status: 'DOWN' };
  const { cloud } = viewer;
  const port = visible(viewer, PORTS, asked.port_id);
  const [fixed, another] = port.fixed_ips.filter(({ ip_address }) =>
    asked.fixed_ip_address ? ip_address === asked.fixed_ip_address : !ip_address.includes(':'),
  );
  if (!fixed) throw badRequest(`Cannot add floating IP to port ${port.id} that has no fixed IPv4 addresses`);
  if (another) {
    throw badRequest(
      `Port ${port.id} has multiple fixed IPv4 addresses.  Must provide a specific IPv4 address when assigning a floating IP`,
    );
  }
  if (!cloud.routedSubnets.has(fixed.subnet_id)) {
    const message = `External network ${ip.floating_network_id} is not reachable from subnet ${fixed.subnet_id}.  Therefore, cannot associate Port ${port.id} with a Floating IP.`;
    throw neutronError(404, 'ExternalGatewayForFloatingIPNotFound', message);
  }
  const rivals = [...cloud.floatingIps.under(`port_id=${port.id}`)];
  if (rivals.some((rival) => rival.id !== ip.id && rival.fixed_ip_address === fixed.ip_address)) {
    const message = `Cannot associate floating IP ${ip.id} with port ${port.id} using fixed IP ${fixed.ip_address}, as that fixed IP already has a floating IP on external network ${ip.floating_network_id}.`;
    throw neutronError(409, 'FloatingIPPortAlreadyAssociated', message);
  }
  return { port_id: port.id, fixed_ip_address: fixed.ip_address, status: 'ACTIVE' };
}

/** An address that is in use elsewhere is moved without complaint. */
export function updateFloatingIp(call: SignedCall, id: string): HttpResponse {
  const changes = parseOrNeutronError(ChangedFloatingIp, call.body).floatingip;
  const ip = visible(call, FLOATING_IPS, id);
  checkRevision(call, ip);
  call.cloud.revise(call.cloud.floatingIps, ip, {
    ...('port_id' in changes && association(call, ip, changes)),
    description: changes.description ?? ip.description,
  });
  return json(200, { floatingip: ip });
}

export function deleteFloatingIp(call: SignedCall, id: string): HttpResponse {
  const ip = visible(call, FLOATING_IPS, id);
  checkRevision(call, ip);
  removeFloatingIp(call.cloud, ip);
  return empty(204);
}

export function removeFloatingIp(cloud: CloudState, ip: FloatingIp): void {
  for (const subnetId of cloud.networks.get(ip.floating_network_id)?.subnets ?? []) {
    poolOf(cloud, subnetId).release(ip.floating_ip_address);
  }
  cloud.floatingIps.remove(ip);
}
