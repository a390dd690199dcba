import { EMPTY_INVENTORY, type Inventory } from '../../shared/inventory/inventory.ts';
import { removeAll } from '../../shared/inventory/teardown.ts';
import { secretReader } from '../../shared/kubernetes/secrets.ts';
import type { Decision } from '../../shared/lifecycle/decision.ts';
import { commonTags } from '../../shared/lifecycle/marks.ts';
import { cloudOf } from '../../shared/openstack/cloud.ts';
import { resolve } from '../../shared/openstack/resolve.ts';
import { SECOND } from '../../shared/platform/clock.ts';
import type { Context } from '../../shared/reconcile/context.ts';
import type { Step } from '../../shared/reconcile/step.ts';
import { boot } from './boot.ts';
import { type CreateAction, decideBeforeCreate, decideCreate } from './decide.ts';
import { prepare } from './ports-and-volumes.ts';

/** Makes an attempt's ports and volumes, and then boots its server on them. */
export const createStep: Step<CreateAction> = {
  name: 'create',
  plan: (context) => plan(context),
  claimMs: ({ kind }) => (kind === 'prepare' ? 20 : 10) * SECOND,
  act: async (acting, action) => {
    switch (action.kind) {
      case 'prepare': {
        const { made, ...result } = await prepare(acting, action);
        // Through the queue, this boot would wait behind the ports of every other new Machine.
        return { ...result, next: made && { ...createStep, plan: (context) => plan(context, made) } };
      }
      case 'boot':
        return boot(acting, action);
      case 'remove':
        return removeAll(await acting.cloud(), action);
    }
  },
};

/** `justMade`: what this very delivery has created, which need not be read back. */
async function plan(context: Context, justMade?: Inventory): Promise<Decision<CreateAction>> {
  const { runtime, view, situation } = context;
  const { machine, record } = situation;
  const early = decideBeforeCreate(situation);
  if (early) return early;

  const wanted = await view.serverSpec(runtime);
  const userData = await view.userData(
    secretReader(runtime.kube, machine.ref.namespace, runtime.policy.allowedSecretNamespaces),
  );
  const { session, cloud } = await context.connect();
  const spec = await resolve(cloudOf(session), machine.ref.name, wanted, commonTags(record.owner, wanted));
  const inventory =
    justMade ?? (record.createdNames ? (await context.look({ everything: true })).inventory : EMPTY_INVENTORY);
  return decideCreate(
    { ...situation, record: { ...record, cloud }, now: runtime.clock.now() },
    { spec, userData, inventory, justMade: justMade !== undefined },
  );
}
