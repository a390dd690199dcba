import { reason, type Reason } from '../../shared/errors/reason.ts';
import { absenceUnproven, type Inventory } from '../../shared/inventory/inventory.ts';
import type { Remove } from '../../shared/inventory/teardown.ts';
import type { NodeFacts } from '../../shared/kubernetes/nodes.ts';
import { bootFaultText } from '../../shared/lifecycle/boot-faults.ts';
import { type Decision, fail, retry, startOver, wait } from '../../shared/lifecycle/decision.ts';
import { bootForbidden, hasJoined } from '../../shared/lifecycle/machine.ts';
import { carriesMark } from '../../shared/lifecycle/marks.ts';
import type { MachineRecord } from '../../shared/lifecycle/record.ts';
import { joinDeadline } from '../../shared/lifecycle/route.ts';
import { withPresentMacs, withServer, withServerGone } from '../../shared/lifecycle/server-facts.ts';
import type { Situation } from '../../shared/lifecycle/situation.ts';
import { isAbandoned, stateOf } from '../../shared/lifecycle/state.ts';
import { OWN_LOOK_MS } from '../../shared/lifecycle/waits.ts';
import type { Server } from '../../shared/openstack/resources.ts';
import { haltText, type ServerAction } from '../../shared/openstack/server-actions.ts';
import { SECOND, timestamp } from '../../shared/platform/clock.ts';
import { decideFailedBuild, isFailedBuild } from './failed-build.ts';
import { decideStrays } from './strays.ts';
import { decideUnconfirmedBoot, type Fence } from './unconfirmed-boot.ts';

export interface PollObservation {
  inventory: Inventory;
  /** The Nodes of these servers. Read only when `needsNodes` says so. */
  nodes: NodeFacts[];
  /** What is seen to be down behind Nova. Looked for only after a build has failed. */
  outage?: string;
  /** Who deleted the server. Asked only when the Machine is about to fail for that. */
  deletion?: ServerAction;
}

/** Whether the verdict could fail the Machine or delete a server. Either needs the Nodes as a witness. */
export function needsNodes(situation: Situation, inventory: Inventory): boolean {
  const { outcome, action, record } = decidePoll(situation, { inventory, nodes: [] });
  return outcome.kind === 'fail' || action?.kind === 'remove' || isAbandoned(record);
}

export function decidePoll(given: Situation, observation: PollObservation): Decision<Fence | Remove> {
  const { inventory, nodes } = observation;
  const { pointer } = inventory;
  const node = nodes.find(({ serverId }) => serverId !== undefined && serverId === pointer?.id);
  const seen = withPresentMacs(given.record, inventory.ports);
  const record: MachineRecord = node && pointer?.kind !== 'foreign' ? { ...seen, joined: true } : seen;
  const situation = { ...given, record };

  const state = stateOf(situation.machine, record);
  if (state.is === 'bootUnconfirmed' || state.is === 'fencing')
    return decideUnconfirmedBoot(situation, state, inventory);
  if (state.is === 'serverUnknown') {
    const sign = given.machine.providerId ? `provider id ${given.machine.providerId}` : 'addresses or a Node';
    const message = `The Machine has ${sign}, but no server of its own was found. None will be booted.`;
    const cause = reason('ServerNotOwned', message);
    return { ...retry({ ...record, search: true }, cause), outcome: { kind: 'retry', cause, endsAttempt: true } };
  }

  const verdict: Decision =
    state.is === 'failed' || !pointer
      ? { summary: 'Nothing: the Machine is Failed.', record: noted(situation, inventory), outcome: { kind: 'done' } }
      : judge(situation, observation, pointer, node);
  const settled = verdict.outcome.kind === 'done' || verdict.outcome.kind === 'wait';
  return settled ? (decideStrays({ ...situation, record: verdict.record }, inventory, nodes) ?? verdict) : verdict;
}

function noted(situation: Situation, { pointer }: Inventory): MachineRecord {
  if (pointer?.kind === 'found') return withServer(situation, situation.record, pointer.server);
  return pointer?.kind === 'gone' ? withServerGone(situation.record) : situation.record;
}

function judge(
  situation: Situation,
  observation: PollObservation,
  pointer: NonNullable<Inventory['pointer']>,
  node: NodeFacts | undefined,
): Decision {
  const record = noted(situation, observation.inventory);
  if (pointer.kind === 'foreign') {
    const hint = situation.machine.mayBeCapos ? ' If CAPO made it, "machineq doctor" says why it is not adopted.' : '';
    const message = `Server ${pointer.id} does not carry this Machine's mark, so it is left alone.${hint}`;
    return retry(record, reason('ServerNotOwned', message));
  }
  if (pointer.kind === 'unproven') return retry(record, absenceUnproven(pointer.id));
  if (pointer.kind === 'found' && pointer.server.status !== 'SOFT_DELETED') {
    return judgeServer({ ...situation, record }, observation, pointer.server);
  }
  if (node?.ready) {
    const message = `Nova says that server ${pointer.id} is gone, but Node ${node.name} is still Ready.`;
    return wait(record, reason('NodeStillReady', message), 20 * SECOND);
  }
  const who = observation.deletion ? haltText(observation.deletion) : '';
  return fail(record, reason('ServerLost', `Server ${pointer.id} was deleted outside machineq. ${who}`));
}

function judgeServer(situation: Situation, { inventory, outage }: PollObservation, server: Server): Decision {
  const { machine, policy, now } = situation;
  const unhealthy = healthOf(situation.record, inventory, server);
  const known = situation.record.server;
  const unhealthySince = unhealthy && (known?.unhealthySince ?? now);
  const record = { ...situation.record, server: known && { ...known, unhealthy, unhealthySince } };
  const joined = hasJoined(machine, record);
  const replaceable = !bootForbidden(machine, record);

  if (replaceable && server.status !== 'BUILD' && !server.going) {
    const cutOff = portProblem(record, inventory, server);
    if (cutOff && carriesMark(server, record.owner)) return startOver(record, cutOff);
  }
  if (server.status === 'ERROR' && !joined && unhealthy) {
    if (!replaceable || !isFailedBuild(server)) return fail(record, unhealthy);
    return decideFailedBuild({ ...situation, record }, server, unhealthy, outage);
  }
  if (replaceable && server.status !== 'ACTIVE') {
    if (unhealthy) return wait(record, unhealthy, 60 * SECOND);
    return wait(record, reason('ServerBuilding', `Nova is building server ${server.id}.`), OWN_LOOK_MS.later);
  }

  const provisioned = { ...record, provisionedAt: record.provisionedAt ?? now };
  const deadline = joinDeadline(machine, provisioned, policy);
  if (deadline !== undefined && now >= deadline) {
    const message = `No Node joined from server ${server.id} by ${timestamp(deadline)}. ${bootFaultText(record.diagnosis?.fault)}`;
    return fail(provisioned, reason('JoinDeadlineExceeded', message));
  }
  const recheckAt = record.openUntil !== undefined && record.openUntil > now ? record.openUntil : undefined;
  return {
    summary: `Nothing: server ${server.id} is ${server.status}, and cloud scans watch it.`,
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
function portProblem(record: MachineRecord, { ports, unproven }: Inventory, server: Server): Reason | undefined {
  const present = [...ports, ...unproven.filter((one) => one.kind === 'port')];
  if (record.attempt?.portsLost) return reason('PortDetached', `Server ${server.id} has lost its port.`);
  for (const { id } of record.attempt?.ports ?? []) {
    const port = present.find((candidate) => candidate.id === id);
    if (!port) return reason('PortDetached', `Server ${server.id} has lost its port ${id}.`);
    if (server.status === 'ACTIVE' && port.deviceId !== server.id) {
      return reason('PortDetached', `Port ${id} is not bound to server ${server.id}.`);
    }
  }
  return undefined;
}
