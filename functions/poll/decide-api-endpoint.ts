import { reason } from '../../shared/errors/reason.ts';
import {
  type Balancer,
  decideToLeave,
  type LeavePool,
  memberName,
  waitForBalancer,
} from '../../shared/inventory/api-endpoint.ts';
import { widened } from '../../shared/lifecycle/created-names.ts';
import { act, type Decision, retry } from '../../shared/lifecycle/decision.ts';
import type { ApiEndpoint } from '../../shared/lifecycle/machine.ts';
import { stampText } from '../../shared/lifecycle/marks.ts';
import type { MachineRecord } from '../../shared/lifecycle/record.ts';
import { joinDeadline } from '../../shared/lifecycle/route.ts';
import type { Situation } from '../../shared/lifecycle/situation.ts';
import { beginAttempt } from '../../shared/lifecycle/transitions.ts';
import type { FloatingIp, Server } from '../../shared/openstack/resources.ts';
import { MINUTE } from '../../shared/platform/clock.ts';
import { quoted } from '../../shared/text/plain.ts';

/** No scan of servers shows a member that was removed, or an address that nobody was told to take. */
const RECHECK_MS = 10 * MINUTE;

export type ApiEndpointAction =
  | { kind: 'joinPool'; poolId: string; name: string; address: string; port: number; subnetId?: string; tags: string[] }
  | LeavePool
  | { kind: 'attachApiAddress'; address: string; ip?: FloatingIp; externalNetworkId?: string; portId: string };

export interface ApiEndpointObservation {
  balancer?: Balancer;
  floatingIp?: FloatingIp;
}

/** Follows a poll that found nothing else to do. Undefined once the server is in place. */
export function decideApiEndpoint(
  situation: Situation,
  apiEndpoint: ApiEndpoint,
  server: Server,
  seen: ApiEndpointObservation,
): Decision<ApiEndpointAction> | undefined {
  const { machine, now, policy } = situation;
  const record: MachineRecord = { ...situation.record, apiEndpointReady: undefined };
  const notReady = (message: string): Decision => retry(record, reason('DependencyNotReady', message));
  const fixed = server.addresses.find(({ network, floating }) => network === apiEndpoint.networkName && !floating);
  const portId = record.attempt?.ports.find(({ mac }) => mac === fixed?.mac)?.id;
  if (!fixed)
    return notReady(`Server ${server.id} has no address on the cluster's network ${quoted(apiEndpoint.networkName)}.`);

  if (apiEndpoint.kind === 'floating-ip') {
    // It is the cluster's, so any control-plane machine may have it, and none releases it.
    if (seen.floatingIp?.portId) return undefined;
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

  const { balancer } = seen;
  if (!balancer) return notReady(`Load balancer ${apiEndpoint.balancer} does not exist.`);
  for (const port of apiEndpoint.ports) {
    const pool = balancer.pools.find(({ name }) => name === `${balancer.name}-${port}`);
    if (!pool) return notReady(`Load balancer ${balancer.name} has no pool for port ${port}.`);
    const member = balancer.members.find(({ poolId }) => poolId === pool.id);
    if (member?.address === fixed.ip) continue;
    if (balancer.status !== 'ACTIVE') break;
    if (member) return decideToLeave(record, member);
    const createdNames = widened(record.createdNames, { balancers: [balancer.name] });
    return act({ ...record, createdNames, openUntil: now + policy.bootGraceMs }, `Join pool ${pool.name}.`, {
      kind: 'joinPool',
      poolId: pool.id,
      name: memberName(pool.name, machine.ref.name),
      address: fixed.ip,
      port,
      subnetId: apiEndpoint.subnetId,
      tags: [...apiEndpoint.tags, stampText(record.owner, beginAttempt(situation).attempt.id)],
    });
  }
  // Another machine's change must not make a member that is in place look unready.
  const wasInPlace =
    situation.record.apiEndpointReady &&
    balancer.members.filter(({ address }) => address === fixed.ip).length >= apiEndpoint.ports.length;
  return balancer.status === 'ACTIVE' || wasInPlace ? undefined : waitForBalancer(record, balancer, now);
}

/** The poll's own verdict, for a server that gets API traffic. */
export function inPlace(
  { machine, policy, now }: Situation,
  verdict: Decision<unknown>,
  ownRecheckAt = Infinity,
): Decision {
  const record: MachineRecord = { ...verdict.record, apiEndpointReady: true };
  const recheckAt = Math.min(now + RECHECK_MS, ownRecheckAt, joinDeadline(machine, record, policy) ?? Infinity);
  return { summary: verdict.summary, record, outcome: { kind: 'done', recheckAt } };
}
