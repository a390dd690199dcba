import { isIPv4 } from 'node:net';
import { reason } from '../../shared/errors/reason.ts';
import type { Balancer, LeavePool } from '../../shared/inventory/api-endpoint.ts';
import { act, type Decision, retry } from '../../shared/lifecycle/decision.ts';
import type { ApiEndpoint } from '../../shared/lifecycle/machine.ts';
import type { MachineRecord } from '../../shared/lifecycle/record.ts';
import { joinDeadline } from '../../shared/lifecycle/route.ts';
import type { Situation } from '../../shared/lifecycle/situation.ts';
import type { FloatingIp, Server } from '../../shared/openstack/resources.ts';
import { MINUTE } from '../../shared/platform/clock.ts';
import { quoted } from '../../shared/text/plain.ts';
import { decideMembers, type JoinPool, type Subnets } from './decide-members.ts';

/** No scan of servers shows a member that was removed, or an address that nobody was told to take. */
const RECHECK_MS = 10 * MINUTE;

export type ApiEndpointAction =
  | JoinPool
  | LeavePool
  | { kind: 'attachApiAddress'; address: string; ip?: FloatingIp; externalNetworkId?: string; portId: string };

export interface ApiEndpointObservation {
  balancer?: Balancer;
  subnets?: Subnets;
  floatingIp?: FloatingIp;
}

/** Follows a poll that found nothing else to do. Undefined once the server is in place. */
export function decideApiEndpoint(
  situation: Situation,
  apiEndpoint: ApiEndpoint,
  server: Server,
  seen: ApiEndpointObservation,
): Decision<ApiEndpointAction> | undefined {
  const record: MachineRecord = { ...situation.record, apiEndpointReady: undefined };
  const notReady = (message: string): Decision => retry(record, reason('DependencyNotReady', message));
  const fixed = server.addresses.filter(({ network, floating }) => network === apiEndpoint.networkName && !floating);
  if (fixed.length === 0)
    return notReady(`Server ${server.id} has no address on the cluster's network ${quoted(apiEndpoint.networkName)}.`);

  if (apiEndpoint.kind === 'balancer') {
    if (!seen.balancer) return notReady(`Load balancer ${apiEndpoint.balancer} does not exist.`);
    const addresses = fixed.map(({ ip }) => ip);
    return decideMembers(situation, apiEndpoint, seen.balancer, addresses, seen.subnets);
  }

  // It is the cluster's, so any control-plane machine may have it, and none releases it.
  if (seen.floatingIp?.portId) return undefined;
  // A floating IP leads only to an IPv4 address.
  const target = fixed.find(({ ip }) => isIPv4(ip)) ?? fixed[0];
  const portId = record.attempt?.ports.find(({ mac }) => mac === target?.mac)?.id;
  if (!portId)
    return notReady(`None of this Machine's ports is on the cluster's network ${quoted(apiEndpoint.networkName)}.`);
  const { address, externalNetworkId } = apiEndpoint;
  return act(record, `Attach the API's floating IP ${address}.`, {
    kind: 'attachApiAddress',
    address,
    externalNetworkId,
    ip: seen.floatingIp,
    portId,
  });
}

/** The poll's own verdict, for a server that gets API traffic. */
export function inPlace(
  { machine, policy, now }: Situation,
  verdict: Decision<unknown>,
  ownRecheckAt = Infinity,
): Decision {
  const record: MachineRecord = { ...verdict.record, apiEndpointReady: true, failedMembers: undefined };
  const recheckAt = Math.min(now + RECHECK_MS, ownRecheckAt, joinDeadline(machine, record, policy) ?? Infinity);
  return { summary: verdict.summary, record, outcome: { kind: 'done', recheckAt } };
}
