import { type Reason, reason } from '../errors/reason.ts';
import { act, type Decision, retry, wait } from '../lifecycle/decision.ts';
import { clusterMarkOf, markOf } from '../lifecycle/marks.ts';
import type { MachineRecord, Owner } from '../lifecycle/record.ts';
import type { Member, Pool } from '../openstack/balancers.ts';
import type { Cloud } from '../openstack/cloud.ts';
import { isBalancerBusy } from '../openstack/faults.ts';
import { MINUTE, SECOND } from '../platform/clock.ts';
import { plain } from '../text/plain.ts';

/** One load balancer, with this Machine's members only. */
export interface Balancer {
  name: string;
  status: string;
  vip?: string;
  pools: Pool[];
  members: Member[];
}

export interface LeavePool {
  kind: 'leavePool';
  member: Member;
}

export function memberName(pool: string, machine: string): string {
  return `${pool}-${machine}`;
}

/** In the cluster's own pools, a member is the Machine's by its mark, or by its exact name and no other cluster's mark. */
export async function findBalancer({ balancers }: Cloud, name: string, owner: Owner): Promise<Balancer | undefined> {
  const balancer = await balancers.named(name);
  if (!balancer) return undefined;
  const pools = await balancers.pools(balancer.id);
  const members: Member[] = [];
  for (const pool of pools.filter((candidate) => candidate.name.startsWith(`${name}-`))) {
    const isOwn = ({ name: named, stamp }: Member): boolean =>
      stamp?.mark === markOf(owner) ||
      (named === memberName(pool.name, owner.name) && (!stamp || stamp.cluster === clusterMarkOf(owner.cluster)));
    members.push(...(await balancers.members(pool.id)).filter(isOwn));
  }
  return {
    name,
    status: plain(balancer.provisioning_status, 40),
    vip: balancer.vip_address ?? undefined,
    pools,
    members,
  };
}

export function decideToLeave(record: MachineRecord, member: Member): Decision<LeavePool> {
  const summary = `Remove load balancer member ${member.name}.`;
  return act({ ...record, apiEndpointReady: undefined }, summary, { kind: 'leavePool', member });
}

export function waitForBalancer(record: MachineRecord, { name, status }: Balancer, now: number): Decision {
  const why = reason('DependencyNotReady', `Load balancer ${name} is ${status}.`);
  if (!status.startsWith('PENDING')) return retry(record, why);
  // An update takes seconds. One that has taken minutes is stuck.
  const stuck = now - (record.waitingOn?.since ?? now) > 2 * MINUTE;
  return wait(record, why, (stuck ? 30 : 3) * SECOND);
}

/** Why a pool of an ACTIVE balancer takes no change, if it takes none. */
export function brokenPool({ pools }: Balancer, poolId: string): Reason | undefined {
  const pool = pools.find(({ id, provisioning_status: status }) => id === poolId && status === 'ERROR');
  return pool && reason('DependencyNotReady', `Pool ${pool.name} is ERROR, and takes no change.`);
}

export function leavePool({ balancers }: Cloud, { member }: LeavePool): Promise<void> {
  return balancers.removeMember(member).catch(unlessBusy);
}

/** Another machine's change got there first. That is no error: the next look finds the balancer busy, and waits. */
export function unlessBusy(error: unknown): void {
  if (!isBalancerBusy(error)) throw error;
}
