import { decideAdoption } from '../../shared/inventory/adopt.ts';
import { EMPTY_INVENTORY } from '../../shared/inventory/inventory.ts';
import { type Remove, removeAll } from '../../shared/inventory/teardown.ts';
import type { Decision } from '../../shared/lifecycle/decision.ts';
import { stateOf } from '../../shared/lifecycle/state.ts';
import { findNodes } from '../../shared/machines/nodes.ts';
import { seenOutage } from '../../shared/openstack/outage.ts';
import { SECOND } from '../../shared/platform/clock.ts';
import type { Context } from '../../shared/reconcile/context.ts';
import { shareEndOfBuild } from '../../shared/reconcile/shortages.ts';
import type { Step } from '../../shared/reconcile/step.ts';
import { changeApiEndpoint, planApiEndpoint } from './api-endpoint.ts';
import type { ApiEndpointAction } from './decide-api-endpoint.ts';
import { decidePoll, needsNodes } from './decide.ts';
import { isFailedBuild } from './failed-build.ts';
import type { Fence } from './unconfirmed-boot.ts';

type PollAction = Fence | Remove | ApiEndpointAction;

/** Reads a Machine's server, and says what has become of it. */
export const pollStep: Step<PollAction> = {
  name: 'poll',
  plan,
  takeTurn: (context, decision) => shareEndOfBuild(context, decision).then(() => undefined),
  claimMs: () => 10 * SECOND,
  act: async ({ cloud }, action) => {
    switch (action.kind) {
      case 'fence':
        return (await cloud()).network.delete(action.target);
      case 'remove':
        return removeAll(await cloud(), action);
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
  if (state.is === 'adopting') return decideAdoption(situation, inventory);

  const serverIds = [inventory.pointer ?? [], inventory.otherServers].flat().map(({ id }) => id);
  const witness = serverIds.length > 0 && needsNodes(situation, inventory);
  const nodes = witness ? await findNodes(context.runtime.kube, machine, serverIds) : [];
  const failed =
    state.is === 'building' && inventory.pointer?.kind === 'found' && isFailedBuild(inventory.pointer.server);
  const outage = failed ? await seenOutage(await context.cloud()) : undefined;
  const verdict = decidePoll(situation, { inventory, nodes, outage });
  return (await planApiEndpoint(await context.cloud(), inventory, situation, verdict)) ?? verdict;
}
