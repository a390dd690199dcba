import type { NodeFacts } from '../../shared/kubernetes/nodes.ts';
import type { Decision } from '../../shared/lifecycle/decision.ts';
import type { MachineRecord, Repair } from '../../shared/lifecycle/record.ts';
import { remedyFor, REPAIR_PATIENCE_MS } from '../../shared/lifecycle/repair.ts';
import type { Situation } from '../../shared/lifecycle/situation.ts';
import type { Server } from '../../shared/openstack/resources.ts';
import { haltText, lastHalt, type ServerAction } from '../../shared/openstack/server-actions.ts';
import { HOUR, MINUTE, SECOND } from '../../shared/platform/clock.ts';
import { plain } from '../../shared/text/plain.ts';

const COOL_DOWN_MS = 15 * MINUTE;
const MAX_A_DAY = 3;
const MAX_SENDS = 3;
export const FOLLOW_UP_MS = 15 * SECOND;
/** For what only a person will change. A scan wakes the Machine sooner if its server changes. */
const SLOW_LOOK_MS = 10 * MINUTE;
/** No scan shows a Node going silent, and a health check allows about five minutes. */
const NODE_LOOK_MS = 2 * MINUTE;

export interface Mend {
  kind: Repair['action'];
  serverId: string;
  controlPlane: boolean;
}

export interface RepairObservation {
  server: Server;
  node?: NodeFacts;
  /** Newest first. Absent while the server is ACTIVE. */
  actions?: ServerAction[];
  /** The present, by the cloud's clock. */
  cloudNow: number;
}

type Verdict = Decision<Mend>;

/** Follows a poll that found nothing else to do, for a server that could be repaired or is being. */
export function decideRepair(situation: Situation, seen: RepairObservation): Verdict {
  const { record, now } = situation;
  const { repair } = record;
  if (!repair || repair.state === 'over') return decideToBegin(situation, seen);
  const { server, node } = seen;
  if (server.status === 'ACTIVE' && !server.task && node?.ready) {
    const summary = `Server ${server.id} is ACTIVE, and its Node is Ready: the repair is over.`;
    // Once more, for whatever the poll would have scheduled.
    return { summary, record: { ...record, repair: { ...repair, state: 'over' } }, outcome: { kind: 'again' } };
  }
  if (repair.state === 'failed')
    return lookAgain(
      record,
      now + NODE_LOOK_MS,
      'Nothing: a repair did not help, so the Machine is left to its health check.',
    );
  return followUp(situation, repair, seen);
}

function decideToBegin(situation: Situation, seen: RepairObservation): Verdict {
  const { record, now } = situation;
  const began = (record.repair?.began ?? []).filter((at) => now - at < 24 * HOUR);
  const obstacle = obstacleTo(seen) ?? limitOn(began, now, seen);
  return obstacle
    ? withheld(situation, obstacle.why, obstacle.ms)
    : send(situation, seen, { sends: 1, began: [...began, now] });
}

function followUp(situation: Situation, repair: Repair, seen: RepairObservation): Verdict {
  const { machine, record, now, policy } = situation;
  const giveUp = (): Verdict =>
    lookAgain(
      { ...record, repair: { ...repair, state: 'failed' } },
      now + NODE_LOOK_MS,
      `The ${repair.action} did not help: leave the Machine to its health check.`,
    );
  const arrived = !seen.actions || latest(seen.actions, repair.action)?.requestId !== repair.earlier;
  const waitedMs = now - repair.at;
  // A call that got no answer may land for as long as the grace, so only then does "not listed" mean "not done".
  if (!arrived && waitedMs >= policy.bootGraceMs) {
    const stillApplies = remedyFor(machine, record, policy) === repair.action && !obstacleTo(seen);
    if (repair.sends >= MAX_SENDS) return giveUp();
    if (stillApplies) return send(situation, seen, { ...repair, sends: repair.sends + 1 });
  }
  if (waitedMs >= Math.max(REPAIR_PATIENCE_MS, policy.bootGraceMs)) return giveUp();
  return lookAgain(
    record,
    now + FOLLOW_UP_MS,
    `Wait for the ${repair.action} of server ${seen.server.id} to bring its Node back.`,
  );
}

function obstacleTo({ server, node, actions = [] }: RepairObservation): { why: string; ms: number } | undefined {
  const halt = lastHalt(actions);
  // A server that a person stopped can show as ERROR too, and a reboot would start it.
  if (halt?.user !== undefined) return { why: haltText(halt), ms: SLOW_LOOK_MS };
  if (server.locked) return { why: 'It is locked.', ms: SLOW_LOOK_MS };
  if (server.task) return { why: `Nova is at work on it (${server.task}).`, ms: MINUTE };
  if (server.status === 'SHUTOFF')
    return halt?.action === 'stop' ? undefined : { why: 'Nova does not say who stopped it.', ms: SLOW_LOOK_MS };
  if (node?.unreachable) return undefined;
  return {
    why: node?.ready ? 'Its Node is Ready.' : 'Its Node is not known to have stopped reporting.',
    ms: NODE_LOOK_MS,
  };
}

function limitOn(
  began: readonly number[],
  now: number,
  seen: RepairObservation,
): { why: string; ms: number } | undefined {
  if (began.length >= MAX_A_DAY) return { why: `It was repaired ${MAX_A_DAY} times within a day.`, ms: SLOW_LOOK_MS };
  // Nova's list also knows a person's reboot, and one of ours that the record has lost.
  const rebootedAt = seen.server.status === 'ERROR' ? latest(seen.actions, 'reboot')?.at : undefined;
  const restedMs = Math.min(now - (began.at(-1) ?? -Infinity), seen.cloudNow - (rebootedAt ?? -Infinity));
  if (restedMs >= COOL_DOWN_MS) return undefined;
  const why = `It was started or rebooted less than ${COOL_DOWN_MS / MINUTE} minutes ago.`;
  return { why, ms: Math.min(COOL_DOWN_MS - restedMs + SECOND, COOL_DOWN_MS) };
}

function send(
  { machine, record, now }: Situation,
  { server, node, actions }: RepairObservation,
  { sends, began }: Pick<Repair, 'sends' | 'began'>,
): Verdict {
  const kind = server.status === 'SHUTOFF' ? 'start' : 'reboot';
  const earlier = latest(actions, kind)?.requestId;
  const summary =
    kind === 'start'
      ? `Start server ${server.id}, which Nova itself stopped.`
      : `Hard-reboot server ${server.id}: it is in ERROR, and its Node has stopped reporting.`;
  const repair: Repair = { action: kind, at: now, earlier, sends, state: 'underWay', began };
  return {
    ...lookAgain({ ...record, repair }, now + FOLLOW_UP_MS, summary),
    action: { kind, serverId: server.id, controlPlane: Boolean(machine.controlPlane || node?.controlPlane) },
  };
}

/** The reason joins the server's own, and so reaches its condition, its problem and its letter. */
export function withheld({ record, now }: Pick<Situation, 'record' | 'now'>, why: string, ms: number): Decision {
  const { server } = record;
  const trouble = server?.unhealthy;
  const message = `${trouble?.message.replace(/(?<![.?])$/, '.')} It is not repaired now. ${why}`;
  const unhealthy = trouble && { ...trouble, message: plain(message) };
  return lookAgain({ ...record, server: server && { ...server, unhealthy } }, now + ms, `No repair now. ${why}`);
}

function lookAgain(record: MachineRecord, recheckAt: number, summary: string): Decision {
  return { summary, record, outcome: { kind: 'done', recheckAt } };
}

function latest(actions: readonly ServerAction[] | undefined, wanted: string): ServerAction | undefined {
  return actions?.find(({ action }) => action === wanted);
}
