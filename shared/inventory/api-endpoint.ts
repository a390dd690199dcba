import { reason } from '../errors/reason.ts';
import { act, type Decision, retry, wait } from '../lifecycle/decision.ts';
import { clusterMarkOf } from '../lifecycle/marks.ts';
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

/** A member is the Machine's if it has its exact name in one of the cluster's own pools, and no other cluster's mark. */
export async function findBalancer({ balancers }: Cloud, name: string, owner: Owner): Promise<Balancer | undefined> {
  const balancer = await balancers.named(name);
  if (!balancer) return undefined;
  const pools = await balancers.pools(balancer.id);
  const named: Member[] = [];
  for (const pool of pools.filter((candidate) => candidate.name.startsWith(`${name}-`)))
    named.push(...(await balancers.members(pool.id, memberName(pool.name, owner.name))));
  const members = named.filter(({ stamp }) => !stamp || stamp.cluster === clusterMarkOf(owner.cluster));
  return { name, status: plain(balancer.provisioning_status, 40), pools, members };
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

export function leavePool({ balancers }: Cloud, { member }: LeavePool): Promise<void> {
  return balancers.removeMember(member).catch(unlessBusy);
}

/** Another machine's change got there first. That is no error: the next look finds the balancer busy, and waits. */
export function unlessBusy(error: unknown): void {
  if (!isBalancerBusy(error)) throw error;
}
