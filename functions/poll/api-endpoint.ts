import { TransientError } from '../../shared/errors/errors.ts';
import { findBalancer, leavePool, unlessBusy } from '../../shared/inventory/api-endpoint.ts';
import type { Inventory } from '../../shared/inventory/inventory.ts';
import { type Decision, retry } from '../../shared/lifecycle/decision.ts';
import type { Situation } from '../../shared/lifecycle/situation.ts';
import type { Cloud } from '../../shared/openstack/cloud.ts';
import { type ApiEndpointAction, decideApiEndpoint, inPlace } from './decide-api-endpoint.ts';
import type { BalancerEndpoint, Subnets } from './decide-members.ts';

/** What follows a poll's verdict on a server that gets the cluster's API traffic. An error here never costs that verdict. */
export async function planApiEndpoint(
  cloud: Cloud,
  { pointer }: Inventory,
  given: Situation,
  verdict: Decision<unknown>,
): Promise<Decision<ApiEndpointAction> | undefined> {
  const { apiEndpoint } = given.machine;
  const { record, outcome } = verdict;
  const inService = pointer?.kind === 'found' && pointer.server.status === 'ACTIVE' && !record.failure;
  if (!apiEndpoint || !inService || outcome.kind !== 'done') return undefined;
  try {
    const seen =
      apiEndpoint.kind === 'balancer'
        ? {
            balancer: await findBalancer(cloud, apiEndpoint.balancer, record.owner),
            subnets: await findSubnets(cloud, apiEndpoint, pointer.server.id),
          }
        : { floatingIp: (await cloud.network.floatingIps({ floating_ip_address: apiEndpoint.address }))[0] };
    return (
      decideApiEndpoint({ ...given, record }, apiEndpoint, pointer.server, seen) ??
      inPlace(given, verdict, outcome.recheckAt)
    );
  } catch (error) {
    if (!(error instanceof TransientError)) throw error;
    return retry(record, error.cause, error.retryAfterMs);
  }
}

async function findSubnets(
  { network }: Cloud,
  { subnetId, primarySubnet }: BalancerEndpoint,
  serverId: string,
): Promise<Subnets | undefined> {
  if (!subnetId && !primarySubnet) return undefined;
  const primary = primarySubnet ? await network.subnets(primarySubnet) : [];
  return { byAddress: await network.subnetsByAddress(serverId), primaryIds: primary.map(({ id }) => id) };
}

export async function changeApiEndpoint(cloud: Cloud, action: ApiEndpointAction): Promise<void> {
  switch (action.kind) {
    case 'leavePool':
      return leavePool(cloud, action);
    case 'joinPool': {
      const { poolId, name, address, port, subnetId, tags } = action;
      return cloud.balancers
        .addMember(poolId, { name, address, protocol_port: port, subnet_id: subnetId, tags })
        .catch(unlessBusy);
    }
    case 'attachApiAddress':
      // Conditional, or the slower of two machines would take it from the faster.
      await (action.ip
        ? cloud.network.attachFloatingIp(action.ip.id, action.portId, action.ip.revision)
        : cloud.network.createFloatingIp({
            floating_ip_address: action.address,
            floating_network_id: action.externalNetworkId,
            port_id: action.portId,
          }));
  }
}
