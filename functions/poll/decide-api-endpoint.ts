import { reason } from '../../shared/errors/reason.ts';
import { type Balancer, type Member, memberName } from '../../shared/inventory/api-endpoint.ts';
import { again, type Decision, retry, type Situation, wait } from '../../shared/lifecycle/decision.ts';
import type { ApiEndpoint } from '../../shared/lifecycle/machine.ts';
import type { MachineRecord } from '../../shared/lifecycle/record.ts';
import { joinDeadline } from '../../shared/lifecycle/route.ts';
import { widened } from '../../shared/lifecycle/transitions.ts';
import type { FloatingIp, Server } from '../../shared/openstack/resources.ts';
import { MINUTE, SECOND } from '../../shared/platform/clock.ts';
import { quoted } from '../../shared/text/plain.ts';

/** No survey of servers shows a member that was removed, or an address that nobody was told to take. */
const RECHECK_MS = 10 * MINUTE;

export type ApiEndpointChange =
  | { kind: 'join'; poolId: string; name: string; address: string; port: number; subnetId?: string; tags: string[] }
  | { kind: 'leave'; member: Member }
  | { kind: 'attach'; address: string; ip?: FloatingIp; externalNetworkId?: string; portId: string };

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
): Decision | undefined {
  const { machine, now, policy } = situation;
  const record: MachineRecord = { ...situation.record, ingressReady: undefined };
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
    const change: ApiEndpointChange = { ...apiEndpoint, kind: 'attach', ip: seen.floatingIp, portId };
    return again(record, `Attach the API's floating IP ${apiEndpoint.address}.`, { kind: 'ingress', change });
  }

  const { balancer } = seen;
  if (!balancer) return notReady(`Load balancer ${apiEndpoint.balancer} does not exist.`);
  for (const port of apiEndpoint.ports) {
    const pool = balancer.pools.find(({ name }) => name === `${balancer.name}-${port}`);
    if (!pool) return notReady(`Load balancer ${balancer.name} has no pool for port ${port}.`);
    const member = balancer.members.find(({ poolId }) => poolId === pool.id);
    if (member?.address === fixed.ip) continue;
    if (balancer.status !== 'ACTIVE') break;
    if (member) return leave(record, member);
    const { subnetId, tags } = apiEndpoint;
    const change: ApiEndpointChange = {
      kind: 'join',
      poolId: pool.id,
      name: memberName(pool.name, machine.ref.name),
      address: fixed.ip,
      port,
      subnetId,
      tags,
    };
    const footprint = widened(record.footprint, { balancers: [balancer.name] });
    return again({ ...record, footprint, openUntil: now + policy.bootGraceMs }, `Join pool ${pool.name}.`, {
      kind: 'ingress',
      change,
    });
  }
  // Another machine's change must not make a member that is in place look unready.
  const wasInPlace =
    situation.record.ingressReady &&
    balancer.members.filter(({ address }) => address === fixed.ip).length >= apiEndpoint.ports.length;
  return balancer.status === 'ACTIVE' || wasInPlace ? undefined : busy(record, balancer, now);
}

/** The poll's own verdict, for a server that gets API traffic. */
export function inPlace({ machine, policy, now }: Situation, verdict: Decision, ownRecheckAt = Infinity): Decision {
  const record: MachineRecord = { ...verdict.record, ingressReady: true };
  const recheckAt = Math.min(now + RECHECK_MS, ownRecheckAt, joinDeadline(machine, record, policy) ?? Infinity);
  return { ...verdict, record, outcome: { kind: 'done', recheckAt } };
}

/** Traffic stops before the server does. A missing balancer, pool or member is fine. */
export function decideLeaving({ record, now }: Situation, balancers: readonly Balancer[]): Decision | undefined {
  const balancer = balancers.find(({ members }) => members.length > 0);
  const member = balancer?.members[0];
  if (!member) return undefined;
  return balancer.status === 'ACTIVE' ? leave(record, member) : busy(record, balancer, now);
}

function leave(record: MachineRecord, member: Member): Decision {
  return again({ ...record, ingressReady: undefined }, `Remove load balancer member ${member.name}.`, {
    kind: 'ingress',
    change: { kind: 'leave', member },
  });
}

function busy(record: MachineRecord, { name, status }: Balancer, now: number): Decision {
  const why = reason('DependencyNotReady', `Load balancer ${name} is ${status}.`);
  if (!status.startsWith('PENDING')) return retry(record, why);
  // An update takes seconds. One that has taken minutes is stuck.
  const stuck = now - (record.hold?.since ?? now) > 2 * MINUTE;
  return wait(record, why, (stuck ? 30 : 3) * SECOND);
}
