import { decideAdoption } from '../../shared/inventory/adopt.ts';
import { type Balancer, findBalancer, type LeavePool, leavePool } from '../../shared/inventory/api-endpoint.ts';
import { EMPTY_INVENTORY } from '../../shared/inventory/inventory.ts';
import { removeAll } from '../../shared/inventory/teardown.ts';
import { factsOf, Node } from '../../shared/kubernetes/nodes.ts';
import { NODES } from '../../shared/kubernetes/objects.ts';
import { act, type Decision } from '../../shared/lifecycle/decision.ts';
import { mayOwnResources, stateOf } from '../../shared/lifecycle/state.ts';
import { findNodes } from '../../shared/machines/nodes.ts';
import { SECOND } from '../../shared/platform/clock.ts';
import type { Context } from '../../shared/reconcile/context.ts';
import { resultOfError } from '../../shared/reconcile/error-outcome.ts';
import type { Acting, ActionResult, Step } from '../../shared/reconcile/step.ts';
import { decideDrain, type Drain, waitForHooks } from './decide-drain.ts';
import { decideDelete, decideLeavingPools, type DeleteNode, type Finalize, isHeldUp, type Teardown } from './decide.ts';
import { drain, observeDrain, takeControlPlaneTurn } from './drain.ts';
import { deleteNode, finalize } from './finalize.ts';
import { takeLastLook } from './last-look.ts';
import { abandonedGroups, type RemoveGroups } from './server-groups.ts';

type DeleteAction = Drain | LeavePool | Teardown | RemoveGroups | DeleteNode | Finalize;

/**
 * Deletes a Machine, one move at each delivery:
 *
 * 1. Wait for its pre-drain hooks, drain its Node, and wait for its pre-terminate hooks (decide-drain.ts, drain.ts).
 * 2. Leave the API's load balancer, so that traffic stops before the server does.
 * 3. Delete the server, and then floating IPs, trunks, ports and volumes (decide.ts). If no Node ever joined, the
 *    console log is read first (last-look.ts).
 * 4. Once all of that is proven gone, delete a managed server group that is now empty (server-groups.ts), and then
 *    the Node, a claim on a pool's address, and the finalizer (finalize.ts).
 *
 * What the cloud will not delete holds up only what depends on it, and the finalizer.
 * An attempt that was given up is cleared away by 2 and 3 alone.
 */
export const deleteStep: Step<DeleteAction> = {
  name: 'delete',
  plan,
  // Finalizing gives the turn back, and a repeated delivery must not take it again.
  takeTurn: async (context, decision) =>
    decision.action?.kind === 'finalize' ? undefined : takeControlPlaneTurn(context, decision),
  claimMs: ({ kind }) =>
    kind === 'leavePool' || kind === 'remove' || kind === 'removeGroups' ? 10 * SECOND : undefined,
  act: async (acting, action) => {
    switch (action.kind) {
      case 'drain':
        return drain(acting, action);
      case 'leavePool':
        return leavePool(await acting.cloud(), action);
      case 'remove':
        return tearDown(acting, action);
      case 'removeGroups': {
        const { compute, session } = await acting.cloud();
        for (const { id } of action.groups) await compute.deleteServerGroup(id);
        return session.forgetLookups();
      }
      case 'deleteNode':
        return deleteNode(acting, action);
      case 'finalize':
        return finalize(acting, action);
    }
  },
};

async function tearDown(acting: Acting, action: Teardown): Promise<ActionResult> {
  const note = action.lastLookAt === undefined ? undefined : await takeLastLook(acting, action.lastLookAt);
  const removed = await removeAll(await acting.cloud(), action).catch((error: unknown) => resultOfError(acting, error));
  const result: ActionResult = removed ?? { amend: (record) => ({ ...record, cleared: action.last }) };
  const { amend = (same) => same } = result;
  return note ? { ...result, amend: (record) => amend(note(record)) } : result;
}

async function plan(context: Context): Promise<Decision<DeleteAction>> {
  const { machine, record } = context.situation;
  const state = stateOf(machine, record);
  switch (state.is === 'deleting' ? state.at : 'teardown') {
    case 'hooks':
      return waitForHooks(context.situation);
    case 'adopting': {
      const { situation, inventory } = await look(context, { everything: true });
      return decideAdoption(situation, inventory);
    }
    case 'drain':
      return decideDrain(context.situation, await observeDrain(context));
    case 'teardown':
      return decideLeavingPools(context.situation, await joinedBalancers(context)) ?? planTeardown(context);
    case 'finalize':
      return planTeardown(context);
  }
}

async function planTeardown(context: Context): Promise<Decision<DeleteAction>> {
  const { situation, inventory } = await look(context, { everything: true, forTeardown: true });
  const { machine } = situation;
  if (situation.record.search) return decideAdoption(situation, inventory);
  const decision = decideDelete(situation, { inventory });
  const groups = decision.action?.kind === 'finalize' ? await abandonedGroups(context) : [];
  if (groups[0])
    return act(decision.record, `Delete server group ${groups[0].name}, which has no member left.`, {
      kind: 'removeGroups',
      groups,
    });
  const { pointer } = inventory;
  const { kube } = context.runtime;
  if (!pointer || machine.remoteNodes) return decision;
  // The Node matters only at the very end, and finding it can take a list of them all.
  if (decision.action?.kind === 'finalize')
    return decideDelete(situation, { inventory, node: (await findNodes(kube, machine, [pointer.id])).at(-1) });
  if (!isHeldUp(situation, inventory) || machine.nodeName === undefined) return decision;
  const node = await kube.get({ ...NODES, name: machine.nodeName }, Node);
  return decideDelete(situation, { inventory, node: node && factsOf(node) });
}

/** Where nothing was ever made, or all is known to be gone, the record answers and no credentials are needed. */
async function look(context: Context, scope: Parameters<Context['look']>[0]): ReturnType<Context['look']> {
  const { situation } = context;
  if (mayOwnResources(situation.machine, situation.record)) return context.look(scope);
  const { cleared, attempt, server } = situation.record;
  const id = cleared && server?.status === 'DELETED' ? attempt?.serverId : undefined;
  return { situation, inventory: { ...EMPTY_INVENTORY, pointer: id === undefined ? undefined : { kind: 'gone', id } } };
}

async function joinedBalancers(context: Context): Promise<Balancer[]> {
  const { createdNames, owner } = context.situation.record;
  if (!createdNames?.balancers) return [];
  const cloud = await context.cloud();
  const found = await Promise.all(createdNames.balancers.map((name) => findBalancer(cloud, name, owner)));
  return found.filter((balancer) => balancer !== undefined);
}
