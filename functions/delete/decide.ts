import { reason } from '../../shared/errors/reason.ts';
import {
  type Balancer,
  brokenPool,
  decideToLeave,
  type LeavePool,
  waitForBalancer,
} from '../../shared/inventory/api-endpoint.ts';
import { absenceUnproven, type Inventory, resourcesIn, serversIn } from '../../shared/inventory/inventory.ts';
import { nextInTeardown, type Remove } from '../../shared/inventory/teardown.ts';
import type { NodeFacts } from '../../shared/kubernetes/nodes.ts';
import { refText } from '../../shared/lifecycle/dead-letter.ts';
import { act, again, type Decision, retry, wait } from '../../shared/lifecycle/decision.ts';
import { bootForbidden } from '../../shared/lifecycle/machine.ts';
import { withServer, withServerGone } from '../../shared/lifecycle/server-facts.ts';
import type { Situation } from '../../shared/lifecycle/situation.ts';
import { confirmBoot, endAttempt } from '../../shared/lifecycle/transitions.ts';
import { waitingSince } from '../../shared/lifecycle/waits.ts';
import { describe, type Resource } from '../../shared/openstack/resources.ts';
import { MINUTE, SECOND } from '../../shared/platform/clock.ts';
import { deservesLastLook } from './last-look.ts';
import { groupsOf } from './server-groups.ts';

export interface DeleteObservation {
  inventory: Inventory;
  node?: NodeFacts;
}

export interface Teardown extends Remove {
  /** Nothing is left after these. */
  last?: true;
  /** The server whose console log is read first. */
  lastLookAt?: string;
}

export interface DeleteNode {
  kind: 'deleteNode';
  node: NodeFacts;
}

export interface Finalize {
  kind: 'finalize';
  node?: NodeFacts;
  /** What Nova still holds, because it soft-deletes. */
  retained: Resource[];
  /** What has the names of a Machine that another controller worked on, and no proof that it is that Machine's. */
  namesakes: Resource[];
}

/** A missing balancer, pool or member is fine. */
export function decideLeavingPools({ record, now }: Situation, balancers: Balancer[]): Decision<LeavePool> | undefined {
  const balancer = balancers.find(({ members }) => members.length > 0);
  const member = balancer?.members[0];
  if (!member) return undefined;
  if (balancer.status !== 'ACTIVE') return waitForBalancer(record, balancer, now);
  const broken = brokenPool(balancer, member.poolId);
  return broken ? retry(record, broken) : decideToLeave(record, member);
}

/** Deletes a Machine's resources, or those of an attempt that was given up. */
export function decideDelete(
  situation: Situation,
  { inventory, node }: DeleteObservation,
): Decision<Teardown | DeleteNode | Finalize> {
  const { machine, now } = situation;
  const { pointer } = inventory;
  let { record } = situation;
  if (!machine.deleting && pointer?.kind === 'found' && bootForbidden(machine, record)) {
    return again(confirmBoot(record, pointer.id), `Keep server ${pointer.id}: it came into use after all.`);
  }
  if (pointer?.kind === 'unproven') return retry(record, absenceUnproven(pointer.id));
  // It was ours once, or looks as if it is, so letting go would leak it. Nor can it be proven ours and deleted.
  const doubtful =
    pointer?.kind === 'foreign' &&
    (record.server || (pointer.server.name === machine.ref.name && !pointer.server.stamp));
  if (doubtful) {
    const message = `Server ${pointer.id} seems to be this Machine's, but does not carry its mark.`;
    return retry(record, reason('ServerNotOwned', message));
  }
  if (pointer?.kind === 'found') record = withServer(situation, record, pointer.server);
  if (pointer?.kind === 'gone') record = withServerGone(record);

  const ours = node && ownsNode({ ...situation, record }, pointer, node) ? node : undefined;
  const teardown = decideTeardown({ ...situation, record }, inventory);
  if (teardown && ours && record.waitingOn && isHeldUp(situation, inventory)) {
    const summary = `Delete Node ${ours.name}, which need not wait for what is left in the cloud.`;
    return { ...retry(record, record.waitingOn.cause), summary, action: { kind: 'deleteNode', node: ours } };
  }
  if (teardown) return teardown;
  if (!machine.deleting) return again(endAttempt(record), 'The attempt is cleared away: start another.');

  const open = (record.openUntil ?? 0) - now;
  if (open > 0) {
    const message = 'A create got no clear answer and could still take effect. Looking once more before letting go.';
    return wait(record, reason('BootUnconfirmed', message), Math.min(open, 30 * SECOND));
  }
  const { retained } = inventory;
  const namesakes = record.inherited ? inventory.namesakes : [];
  const left =
    retained.length > 0
      ? `Only soft-deleted ${describe(retained)}`
      : namesakes.length > 0
        ? 'Nothing that is provably its own'
        : 'Nothing';
  const summary = `${left} is left in the cloud: ${ours ? `delete Node ${ours.name} and ` : ''}remove the finalizer.`;
  return { summary, record, action: { kind: 'finalize', node: ours, retained, namesakes }, outcome: { kind: 'done' } };
}

/** The server is gone, but the last try at deleting the rest failed. */
export function isHeldUp({ machine, record }: Situation, { pointer }: Inventory): boolean {
  return machine.deleting && pointer?.kind === 'gone' && !!record.waitingOn?.tries;
}

function decideTeardown({ machine, record }: Situation, inventory: Inventory): Decision<Teardown> | undefined {
  const next = nextInTeardown(inventory);
  if (!next) return undefined;
  if (next.kind !== 'remove') {
    const waited = waitingSince(record) !== undefined;
    return next.kind === 'wait' ? wait(record, next.why, (waited ? 10 : 2) * SECOND) : retry(record, next.why);
  }
  const summary = `Delete ${describe(next.resources)}.`;
  const servers = serversIn(inventory);
  if (servers.length > 0) {
    // The request is repeated on purpose: that is what frees a server whose host has been dead for a minute.
    const states = servers.map(({ id, status, fault }) => `${id} (${[status, fault].filter(Boolean).join(': ')})`);
    const message = `Nova is deleting server ${states.join(', ')}. If this lasts, an administrator must check its host.`;
    const { pointer } = inventory;
    const looks = pointer?.kind === 'found' && deservesLastLook(machine, record, pointer.server);
    const action = looks ? { ...next, lastLookAt: pointer.id } : next;
    return { ...wait(record, reason('ServerDeleting', message), 2 * MINUTE), summary, action };
  }
  // Neutron deletes a port at once, and with nothing else left or on its way, another look could show nothing new.
  const { retained, unproven, unread } = inventory;
  const all = resourcesIn(inventory);
  const onlyPorts = all.length === next.resources.length && all.every(({ kind }) => kind === 'port');
  const last =
    machine.deleting &&
    record.openUntil === undefined &&
    onlyPorts &&
    groupsOf(machine).length === 0 &&
    retained.length + unproven.length === 0 &&
    !unread;
  return act(record, summary, { ...next, last: last || undefined });
}

/** A provider id or a nodeRef is only a pointer: the Node is ours only if its server was proven to be. */
export function ownsNode({ machine, record }: Situation, pointer: Inventory['pointer'], node: NodeFacts): boolean {
  if (!pointer || pointer.kind === 'foreign' || pointer.kind === 'unproven') return false;
  if (node.serverId === undefined ? node.name !== machine.nodeName : node.serverId !== pointer.id) return false;
  return node.linkedTo === undefined
    ? pointer.kind === 'found' || record.server !== undefined
    : node.linkedTo === refText(machine.ref);
}
