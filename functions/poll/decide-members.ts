import { isIP } from 'node:net';
import { reason } from '../../shared/errors/reason.ts';
import {
  type Balancer,
  brokenPool,
  decideToLeave,
  type LeavePool,
  memberName,
  waitForBalancer,
} from '../../shared/inventory/api-endpoint.ts';
import { widened } from '../../shared/lifecycle/created-names.ts';
import { act, type Decision, retry, wait } from '../../shared/lifecycle/decision.ts';
import type { ApiEndpoint } from '../../shared/lifecycle/machine.ts';
import { stampText } from '../../shared/lifecycle/marks.ts';
import type { MachineRecord } from '../../shared/lifecycle/record.ts';
import type { Situation } from '../../shared/lifecycle/situation.ts';
import { beginAttempt } from '../../shared/lifecycle/transitions.ts';
import type { Member } from '../../shared/openstack/balancers.ts';
import { backoffMs } from '../../shared/platform/backoff.ts';
import { SECOND } from '../../shared/platform/clock.ts';
import { plain } from '../../shared/text/plain.ts';

export type BalancerEndpoint = Extract<ApiEndpoint, { kind: 'balancer' }>;

export interface JoinPool {
  kind: 'joinPool';
  poolId: string;
  name: string;
  address: string;
  port: number;
  subnetId?: string;
  tags: string[];
}

export interface Subnets {
  /** The subnet's id for each of the server's addresses. */
  byAddress: Map<string, string>;
  primaryIds: string[];
}

const SETTLE_MS = 3 * SECOND;

/** Gives the server a working member in each pool. `fixed` are its addresses on the cluster's network. */
export function decideMembers(
  situation: Situation,
  endpoint: BalancerEndpoint,
  balancer: Balancer,
  fixed: string[],
  subnets?: Subnets,
): Decision<JoinPool | LeavePool> | undefined {
  const { machine, now, policy } = situation;
  const wasInPlace = situation.record.apiEndpointReady;
  const record: MachineRecord = { ...situation.record, apiEndpointReady: undefined };
  const notReady = (message: string): Decision => retry(record, reason('DependencyNotReady', message));
  const busy = (): Decision => stillFailing(waitForBalancer(record, balancer, now));
  // Any of them will do for a member that exists: a new primary subnet must not empty every pool at once.
  const usable = ofBestFamily(fixed, balancer.vip);
  const serves = ({ address, status }: Member): boolean =>
    usable.includes(address) && (status === 'ACTIVE' || status === 'PENDING_UPDATE');

  for (const port of endpoint.ports) {
    const pool = balancer.pools.find(({ name }) => name === `${balancer.name}-${port}`);
    if (!pool) return notReady(`Load balancer ${balancer.name} has no pool for port ${port}.`);
    const member = balancer.members.find(({ poolId }) => poolId === pool.id);
    if (member && serves(member)) continue;
    if (balancer.status !== 'ACTIVE') return busy();
    const broken = brokenPool(balancer, pool.id);
    if (broken) return retry(record, broken);
    if (member?.status === 'ERROR') return removeFailed(record, member, now);
    if (member?.status.startsWith('PENDING')) {
      const why = reason('DependencyNotReady', `Load balancer member ${member.name} is ${plain(member.status, 40)}.`);
      return stillFailing(wait(record, why, SETTLE_MS));
    }
    if (member) return stillFailing(decideToLeave(record, member));

    const isPrimary = (ip: string): boolean => subnets?.primaryIds.includes(subnets.byAddress.get(ip) ?? '') ?? false;
    const address = usable.find(isPrimary) ?? usable[0] ?? '';
    const createdNames = widened(record.createdNames, { balancers: [balancer.name] });
    return stillFailing(
      act({ ...record, createdNames, openUntil: now + policy.bootGraceMs }, `Join pool ${pool.name}.`, {
        kind: 'joinPool',
        poolId: pool.id,
        name: memberName(pool.name, machine.ref.name),
        address,
        port,
        subnetId: endpoint.subnetId && (subnets?.byAddress.get(address) ?? endpoint.subnetId),
        tags: [...endpoint.tags, stampText(record.owner, beginAttempt(situation).attempt.id)],
      }),
    );
  }
  // Another machine's change must not make a member that is in place look unready.
  return balancer.status === 'ACTIVE' || wasInPlace ? undefined : busy();
}

/** Octavia accepts a member of the other family, but not every provider can reach it. So that is the last resort. */
function ofBestFamily(addresses: string[], vip: string | undefined): string[] {
  const families = [isIP(vip ?? ''), 4].map((family) => addresses.filter((ip) => isIP(ip) === family));
  return families.find((found) => found.length > 0) ?? addresses;
}

/** Octavia never tries a member again. Its successor follows after a back-off, since each try locks the balancer. */
function removeFailed(record: MachineRecord, member: Member, now: number): Decision<LeavePool> {
  const cause = reason('DependencyNotReady', `Load balancer member ${member.name} ended in ERROR, and is made again.`);
  const { since = now, tries = 0 } = record.failedMembers ?? {};
  const failedMembers = { cause, since, tries: tries + 1 };
  return {
    ...decideToLeave({ ...record, failedMembers }, member),
    outcome: { kind: 'wait', cause, ms: backoffMs(failedMembers.tries, 1) },
  };
}

/** The steps of another try are no progress: the failure stays on show, and grows old, until a member works. */
function stillFailing<Action>(decision: Decision<Action>): Decision<Action> {
  const { outcome, record } = decision;
  const cause = record.failedMembers?.cause;
  if (!cause) return decision;
  if (outcome.kind === 'again') return { ...decision, outcome: { kind: 'wait', cause, ms: SETTLE_MS } };
  if (outcome.kind !== 'wait') return decision;
  return {
    ...decision,
    outcome: { ...outcome, cause: reason('DependencyNotReady', `${cause.message} ${outcome.cause.message}`) },
  };
}
