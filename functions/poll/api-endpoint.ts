import { TransientError } from '../../shared/errors/errors.ts';
import type { Balancer } from '../../shared/inventory/api-endpoint.ts';
import type { Inventory } from '../../shared/inventory/inventory.ts';
import { type Decision, retry, type Situation } from '../../shared/lifecycle/decision.ts';
import { stampText } from '../../shared/lifecycle/marks.ts';
import type { MachineRecord } from '../../shared/lifecycle/record.ts';
import type { Cloud } from '../../shared/openstack/cloud.ts';
import { OpenStackError } from '../../shared/openstack/faults.ts';
import { decideApiEndpoint, type ApiEndpointChange, inPlace } from './decide-api-endpoint.ts';

/** Adds the API's ingress to a poll's verdict. Trouble with it is reported, and never costs the verdict itself. */
export async function withApiEndpoint(
  cloud: Cloud,
  { pointer }: Inventory,
  given: Situation,
  verdict: Decision,
): Promise<Decision> {
  const { apiEndpoint } = given.machine;
  const { record, outcome } = verdict;
  const inService = pointer?.kind === 'found' && pointer.server.status === 'ACTIVE' && !record.failure;
  if (!apiEndpoint || !inService || outcome.kind !== 'done') return verdict;
  try {
    const seen =
      apiEndpoint.kind === 'balancer'
        ? { balancer: await cloud.balancers.find(apiEndpoint.balancer, record.owner) }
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

export async function joinedBalancers({ balancers }: Cloud, { footprint, owner }: MachineRecord): Promise<Balancer[]> {
  const found = await Promise.all((footprint?.balancers ?? []).map((name) => balancers.find(name, owner)));
  return found.filter((balancer) => balancer !== undefined);
}

export function changeApiEndpoint(
  { balancers, network }: Cloud,
  { owner, attempt }: MachineRecord,
  change: ApiEndpointChange,
): Promise<void> {
  switch (change.kind) {
    case 'leave':
      return balancers.removeMember(change.member).catch(unlessBusy);
    case 'join': {
      const { name, address, port, subnetId } = change;
      const tags = [...change.tags, stampText(owner, attempt?.id ?? '')];
      return balancers
        .addMember(change.poolId, { name, address, protocol_port: port, subnet_id: subnetId, tags })
        .catch(unlessBusy);
    }
    case 'attach':
      // Conditional, or the slower of two machines would take it from the faster.
      return change.ip
        ? network.attachFloatingIp(change.ip.id, change.portId, change.ip.revision)
        : network.createFloatingIp({
            floating_ip_address: change.address,
            floating_network_id: change.externalNetworkId,
            port_id: change.portId,
          });
  }
}

/** Another machine's change got there first. That is no trouble: the next look finds the balancer busy, and waits. */
function unlessBusy(error: unknown): void {
  if (!(error instanceof OpenStackError && error.status === 409 && /immutable/i.test(error.words))) throw error;
}
