import { noneIfTransient } from '../../shared/errors/errors.ts';
import { decideAdoption } from '../../shared/inventory/adopt.ts';
import { EMPTY_INVENTORY } from '../../shared/inventory/inventory.ts';
import { type Remove, removeAll } from '../../shared/inventory/teardown.ts';
import type { Decision } from '../../shared/lifecycle/decision.ts';
import { stateOf } from '../../shared/lifecycle/state.ts';
import { findNodes } from '../../shared/machines/nodes.ts';
import { seenOutage } from '../../shared/openstack/outage.ts';
import { lastDeletion } from '../../shared/openstack/server-actions.ts';
import { SECOND } from '../../shared/platform/clock.ts';
import type { Context } from '../../shared/reconcile/context.ts';
import { shareEndOfBuild } from '../../shared/reconcile/shortages.ts';
import type { Step } from '../../shared/reconcile/step.ts';
import { changeApiEndpoint, planApiEndpoint } from './api-endpoint.ts';
import type { ApiEndpointAction } from './decide-api-endpoint.ts';
import type { Mend } from './decide-repair.ts';
import { decidePoll, needsNodes } from './decide.ts';
import { decideDiagnosis, type Diagnose, noteDiagnosis } from './diagnosis.ts';
import { isFailedBuild } from './failed-build.ts';
import { decideMark, mark, type Mark } from './mark.ts';
import { mend, planRepair, takeRepairTurn } from './repair.ts';
import type { Fence } from './unconfirmed-boot.ts';

type PollAction = Fence | Remove | ApiEndpointAction | Diagnose | Mend | Mark;

/** Reads a Machine's server, says what has become of it, and mends what it may. */
export const pollStep: Step<PollAction> = {
  name: 'poll',
  plan,
  takeTurn: async (context, decision) => {
    await shareEndOfBuild(context, decision);
    const { action } = decision;
    return takeRepairTurn(
      context,
      decision,
      action?.kind === 'start' || action?.kind === 'reboot' ? action : undefined,
    );
  },
  claimMs: ({ kind }) => (kind === 'diagnose' ? undefined : 10 * SECOND),
  act: async (acting, action) => {
    const { cloud } = acting;
    switch (action.kind) {
      case 'fence':
        return (await cloud()).network.delete(action.target);
      case 'remove':
        return removeAll(await cloud(), action);
      case 'mark':
        return mark(acting, action);
      case 'diagnose':
        return noteDiagnosis(acting, action);
      case 'start':
      case 'reboot':
        return mend(acting, action);
      default:
        return changeApiEndpoint(await cloud(), action);
    }
  },
};

async function plan(context: Context): Promise<Decision<PollAction>> {
  const { machine, record } = context.situation;
  const state = stateOf(machine, record);
  // Nothing says where its resources are. They are searched for when it is deleted or redriven.
  if (state.is === 'failed' && (record.search || !record.cloud))
    return decidePoll(context.situation, { inventory: EMPTY_INVENTORY, nodes: [] });

  const { situation, inventory } = await context.look({
    everything: state.is === 'adopting' || record.openUntil !== undefined,
  });
  if (stateOf(machine, situation.record).is === 'adopting') return decideAdoption(situation, inventory);

  const serverIds = [inventory.pointer ?? [], inventory.otherServers].flat().map(({ id }) => id);
  const witness = serverIds.length > 0 && needsNodes(situation, inventory);
  const nodes = witness ? await findNodes(context.runtime.kube, machine, serverIds) : [];
  const failed =
    state.is === 'building' && inventory.pointer?.kind === 'found' && isFailedBuild(inventory.pointer.server);
  const cloud = await context.cloud();
  const outage = failed ? await seenOutage(cloud) : undefined;
  const { outcome } = decidePoll(situation, { inventory, nodes, outage });
  const lostId = outcome.kind === 'fail' && outcome.cause.code === 'ServerLost' ? inventory.pointer?.id : undefined;
  const actions = lostId === undefined ? undefined : await cloud.compute.actions(lostId).catch(noneIfTransient);
  const verdict = decidePoll(situation, { inventory, nodes, outage, deletion: actions && lastDeletion(actions) });
  const placed = (await planApiEndpoint(cloud, inventory, situation, verdict)) ?? verdict;
  return (
    (await planRepair(context, inventory, placed)) ??
    decideDiagnosis(situation, placed) ??
    decideMark(inventory, placed) ??
    placed
  );
}
