import { reason, type Reason } from '../../shared/errors/reason.ts';
import { absenceUnproven, type Inventory } from '../../shared/inventory/inventory.ts';
import { straysIn } from '../../shared/inventory/teardown.ts';
import type { NodeFacts } from '../../shared/kubernetes/nodes.ts';
import { type Decision, fail, retry, type Situation, wait } from '../../shared/lifecycle/decision.ts';
import { bootForbidden, hasJoined } from '../../shared/lifecycle/machine.ts';
import { carriesMark } from '../../shared/lifecycle/marks.ts';
import type { MachineRecord } from '../../shared/lifecycle/record.ts';
import { joinDeadline } from '../../shared/lifecycle/route.ts';
import { abandon, withServer, withServerGone } from '../../shared/lifecycle/transitions.ts';
import { describe, type Server } from '../../shared/openstack/resources.ts';
import { SECOND, timestamp } from '../../shared/platform/clock.ts';
import { decideOpenBoot } from './unconfirmed-boot.ts';

export interface PollObservation {
  inventory: Inventory;
  /** The Nodes of these servers. Read only when `needsNodes` says so. */
  nodes: NodeFacts[];
}

const QUOTA_FAULT = /quota|LimitExceeded|maximum number of (?!retries)/i;
const OUTAGE_FAULT =
  /Connect(ion)? ?(Fail|Error|refused|reset|aborted)|establish (a new )?connection|timed out|Timeout|Service ?Unavailable|HTTP 50[234]|Failed to allocate the network|Failure prepping block device/i;

/** Whether the verdict could fail the Machine or delete a server. Either needs the Nodes as a witness. */
export function needsNodes(situation: Situation, inventory: Inventory): boolean {
  const { outcome, effect, record } = decidePoll(situation, { inventory, nodes: [] });
  return outcome.kind === 'fail' || effect?.kind === 'remove' || record.attempt?.stage === 'clearing';
}

export function decidePoll(given: Situation, { inventory, nodes }: PollObservation): Decision {
  const { pointer } = inventory;
  const node = nodes.find(({ serverId }) => serverId !== undefined && serverId === pointer?.id);
  const record: MachineRecord = node && pointer?.kind !== 'foreign' ? { ...given.record, joined: true } : given.record;
  const situation = { ...given, record };

  if (!pointer && !record.failure) {
    if (record.attempt?.stage === 'booting' || record.attempt?.stage === 'fencing') {
      return decideOpenBoot(situation, record.attempt, inventory);
    }
    const sign = given.machine.providerId ? `provider id ${given.machine.providerId}` : 'addresses or a Node';
    const message = `The Machine has ${sign}, but no server of its own was found. None will be booted.`;
    const why = reason('ServerNotOwned', message);
    return { ...retry({ ...record, search: true }, why), outcome: { kind: 'retry', cause: why, setback: true } };
  }

  const verdict: Decision =
    record.failure || !pointer
      ? { summary: 'Nothing: the Machine is Failed.', record: noted(situation, inventory), outcome: { kind: 'done' } }
      : judge(situation, inventory, pointer, node);
  const settled = verdict.outcome.kind === 'done' || verdict.outcome.kind === 'wait';
  return settled ? sweep(situation, inventory, nodes, verdict) : verdict;
}

function noted(situation: Situation, { pointer }: Inventory): MachineRecord {
  if (pointer?.kind === 'found') return withServer(situation, situation.record, pointer.server);
  return pointer?.kind === 'gone' ? withServerGone(situation.record) : situation.record;
}

function judge(
  situation: Situation,
  inventory: Inventory,
  pointer: NonNullable<Inventory['pointer']>,
  node: NodeFacts | undefined,
): Decision {
  const record = noted(situation, inventory);
  if (pointer.kind === 'foreign') {
    const message = `Server ${pointer.id} does not carry this Machine's mark, so it is left alone.`;
    return retry(record, reason('ServerNotOwned', message));
  }
  if (pointer.kind === 'unproven') return retry(record, absenceUnproven(pointer.id));
  if (pointer.kind === 'found' && pointer.server.status !== 'SOFT_DELETED') {
    return judgeServer({ ...situation, record }, inventory, pointer.server);
  }
  if (node?.ready) {
    const message = `Nova says that server ${pointer.id} is gone, but Node ${node.name} is still Ready.`;
    return wait(record, reason('NodeStillReady', message), 20 * SECOND);
  }
  return fail(record, reason('ServerLost', `Server ${pointer.id} was deleted outside machineq.`));
}

function judgeServer(situation: Situation, inventory: Inventory, server: Server): Decision {
  const { machine, policy, now } = situation;
  const unhealthy = healthOf(situation.record, inventory, server);
  const record = { ...situation.record, server: situation.record.server && { ...situation.record.server, unhealthy } };
  const joined = hasJoined(machine, record);
  const replaceable = !bootForbidden(machine, record);

  if (replaceable && server.status !== 'BUILD' && !server.going) {
    const cutOff = portProblem(record, inventory, server);
    if (cutOff && carriesMark(server, record.owner)) return abandon(record, cutOff);
  }
  if (server.status === 'ERROR' && !joined && unhealthy) {
    const fault = server.fault ?? '';
    if (!replaceable || server.everActive) return fail(record, unhealthy);
    if (QUOTA_FAULT.test(fault)) return abandon(record, { ...unhealthy, code: 'QuotaExceeded' });
    if (OUTAGE_FAULT.test(fault)) return abandon(record, { ...unhealthy, code: 'CloudUnavailable' });
    return fail(record, unhealthy);
  }
  if (replaceable && server.status !== 'ACTIVE') {
    return wait(record, unhealthy ?? reason('ServerBuilding', `Nova is building server ${server.id}.`), 60 * SECOND);
  }

  const provisioned = { ...record, provisionedAt: record.provisionedAt ?? now };
  const deadline = joinDeadline(machine, provisioned, policy);
  if (deadline !== undefined && now >= deadline) {
    const message = `No Node joined from server ${server.id} by ${timestamp(deadline)}.`;
    return fail(provisioned, reason('JoinDeadlineExceeded', message));
  }
  const recheckAt = record.openUntil !== undefined && record.openUntil > now ? record.openUntil : undefined;
  return {
    summary: `Nothing: server ${server.id} is ${server.status}, and surveys watch it.`,
    record: provisioned,
    outcome: { kind: 'done', recheckAt },
  };
}

function healthOf(record: MachineRecord, inventory: Inventory, server: Server): Reason | undefined {
  const { id, status, fault = 'Nova gives no fault.', requestId } = server;
  if (status === 'ERROR') return reason('ServerError', `Server ${id} is in ERROR: ${fault}`, requestId);
  if (status === 'ACTIVE') return server.going ? undefined : portProblem(record, inventory, server);
  return status === 'BUILD' ? undefined : reason('ServerNotActive', `Server ${id} is ${status}.`);
}

/** Nova shows ACTIVE, with an address, even when the port is gone or was unbound behind its back. */
function portProblem(record: MachineRecord, { ports }: Inventory, server: Server): Reason | undefined {
  for (const { id } of record.attempt?.ports ?? []) {
    const port = ports.find((candidate) => candidate.id === id);
    if (!port) return reason('PortDetached', `Server ${server.id} has lost its port ${id}`.trim() + '.');
    if (server.status === 'ACTIVE' && port.deviceId !== server.id) {
      return reason('PortDetached', `Port ${id} is not bound to server ${server.id}.`);
    }
  }
  return undefined;
}

/** Removes what late or repeated creates left beside the real server. */
function sweep(situation: Situation, inventory: Inventory, nodes: NodeFacts[], verdict: Decision): Decision {
  const strays = straysIn(situation.record, inventory);
  if (strays.length === 0) return verdict;
  const inUse = strays.find(
    ({ id }) => id === situation.machine.providerServerId || nodes.some(({ serverId }) => serverId === id),
  );
  if (inUse) {
    const message = `Server ${inUse.id} also carries this Machine's mark, and is in use.`;
    return retry(verdict.record, reason('DuplicateServers', message));
  }
  const summary = `Delete ${describe(strays)}, left by a create that took effect late.`;
  return {
    ...wait(verdict.record, reason('ServerDeleting', summary), 10 * SECOND),
    summary,
    effect: { kind: 'remove', resources: strays },
  };
}
