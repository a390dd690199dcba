import { noneIfTransient, TransientError } from '../../shared/errors/errors.ts';
import type { Inventory } from '../../shared/inventory/inventory.ts';
import { isLastingRefusal } from '../../shared/kubernetes/client.ts';
import { type Decision, retry } from '../../shared/lifecycle/decision.ts';
import { remedyFor, REPAIR_PATIENCE_MS } from '../../shared/lifecycle/repair.ts';
import { findNodes } from '../../shared/machines/nodes.ts';
import { hadNoEffect } from '../../shared/openstack/faults.ts';
import { MINUTE, steady } from '../../shared/platform/clock.ts';
import type { Context } from '../../shared/reconcile/context.ts';
import { endTurn, takeTurn } from '../../shared/reconcile/safety/turns.ts';
import type { Acting, ActionResult } from '../../shared/reconcile/step.ts';
import { decideRepair, FOLLOW_UP_MS, type Mend, withheld } from './decide-repair.ts';

/** An error here never costs the poll's verdict. */
export async function planRepair(
  context: Context,
  { pointer }: Inventory,
  { record, outcome }: Decision<unknown>,
): Promise<Decision<Mend> | undefined> {
  const { runtime, situation } = context;
  const { machine, policy } = situation;
  const isOpen = record.repair !== undefined && record.repair.state !== 'over' && !record.failure;
  if (pointer?.kind !== 'found' || outcome.kind !== 'done' || !(isOpen || remedyFor(machine, record, policy)))
    return undefined;
  const { server } = pointer;
  try {
    const { compute, session } = await context.cloud();
    const actions = server.status === 'ACTIVE' ? undefined : await compute.actions(server.id);
    const nodes = await findNodes(runtime.kube, machine, [server.id]);
    // A server may have had several. One that still reports speaks for it.
    const node = nodes.find(({ unreachable }) => !unreachable) ?? nodes[0];
    const cloudNow = session.wire.cloudTime(steady(runtime.clock).now());
    return decideRepair({ ...situation, record }, { server, node, actions, cloudNow });
  } catch (error) {
    if (!(error instanceof TransientError)) throw error;
    return retry(record, error.cause, error.retryAfterMs);
  }
}

/** A repair holds its turn from the call until it has helped or is given up. Returns what to do without one. */
export async function takeRepairTurn(
  { runtime, situation: { machine, record: before, policy, now } }: Context,
  { record }: Decision<unknown>,
  mend: Mend | undefined,
): Promise<Decision | undefined> {
  if (!mend) {
    const ends = before.repair?.state === 'underWay' && record.repair?.state !== 'underWay';
    return ends ? endTurn(runtime, machine).then(() => undefined, noneIfTransient) : undefined;
  }
  const unchanged = { record: { ...record, repair: before.repair }, now };
  const ms = Math.max(REPAIR_PATIENCE_MS, policy.bootGraceMs) + MINUTE;
  try {
    const inTheWay = await takeTurn(runtime, machine, { controlPlane: mend.controlPlane, ms });
    // Where hundreds wait, each look costs three calls to the cloud.
    const waitedMs = now - (record.server?.unhealthySince ?? now);
    const pauseMs = Math.min(FOLLOW_UP_MS + waitedMs / 4, 2 * MINUTE) * (0.5 + runtime.random.fraction());
    return inTheWay.length > 0
      ? withheld(unchanged, 'It waits for the repair of others.', Math.ceil(pauseMs))
      : undefined;
  } catch (error) {
    if (isLastingRefusal(error)) return retry(unchanged.record, error.cause);
    throw error;
  }
}

/** Whatever the answer, the next look learns from Nova's list of actions whether the call arrived. */
export async function mend({ cloud }: Acting, { kind, serverId }: Mend): Promise<ActionResult | void> {
  try {
    await (await cloud()).compute.power(serverId, kind === 'start' ? 'start' : 'hard-reboot');
  } catch (error) {
    if (!(error instanceof TransientError)) throw error;
    const refusal = hadNoEffect(error) ? error.cause : undefined;
    return {
      outcome: { kind: 'retry', cause: error.cause, retryAfterMs: error.retryAfterMs },
      amend: (record) => ({ ...record, repair: record.repair && { ...record.repair, refusal } }),
    };
  }
}
