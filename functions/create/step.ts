import { reason } from '../../shared/errors/reason.ts';
import { EMPTY_INVENTORY, type Inventory } from '../../shared/inventory/inventory.ts';
import { removeAll } from '../../shared/inventory/teardown.ts';
import { secretReader } from '../../shared/kubernetes/secrets.ts';
import { optionsFor } from '../../shared/lifecycle/candidates.ts';
import { cloudKey } from '../../shared/lifecycle/controls.ts';
import { again, type Decision, wait } from '../../shared/lifecycle/decision.ts';
import { commonTags } from '../../shared/lifecycle/marks.ts';
import { cloudOf } from '../../shared/openstack/cloud.ts';
import { resolve } from '../../shared/openstack/resolve.ts';
import type { ResolvedSpec, ServerSpec } from '../../shared/openstack/server-spec.ts';
import { SECOND } from '../../shared/platform/clock.ts';
import type { Context } from '../../shared/reconcile/context.ts';
import { claimProbe, readShortages } from '../../shared/reconcile/shortages.ts';
import type { Step } from '../../shared/reconcile/step.ts';
import { boot } from './boot.ts';
import { choose } from './choose.ts';
import { type CreateAction, decideBeforeCreate, decideCreate } from './decide.ts';
import { changeClaim, type ChangeClaim, planLentIp } from './lent-ip.ts';
import { prepare } from './ports-and-volumes.ts';

const PACING = reason('Pacing', 'Waiting until Nova has found hosts for the servers that were booted before this one.');

/** `probes` is the key of a shortage that this Machine is to probe for all. */
type Planned = (CreateAction | ChangeClaim) & { probes?: string };

/** Makes an attempt's ports and volumes, and then boots its server on them. */
export const createStep: Step<Planned> = {
  name: 'create',
  paced: true,
  plan: (context) => plan(context),
  takeTurn: async (context, { action }) =>
    action?.probes === undefined || (await claimProbe(context, action.probes))
      ? undefined
      : again(context.situation.record, 'Another Machine has begun to probe for room.'),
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
      case 'claimAddress':
      case 'dropClaim':
        return changeClaim(acting, action);
      case 'remove':
        return removeAll(await acting.cloud(), action);
    }
  },
};

/** `justMade`: what this very delivery has created, which need not be read back. */
async function plan(context: Context, justMade?: Inventory): Promise<Decision<Planned>> {
  const { runtime, view, situation } = context;
  const { machine, record } = situation;
  const early = decideBeforeCreate(situation);
  if (early) return early;

  const asked = await view.serverSpec(runtime);
  const userData = await view.userData(
    secretReader(runtime.kube, machine.ref.namespace, runtime.policy.allowedSecretNamespaces),
  );
  const lentIp = await planLentIp(context);
  if (lentIp && 'outcome' in lentIp) return lentIp;
  const wanted = { ...asked, lentIp };
  const { session, cloud: where } = await context.connect();
  const cloud = cloudOf(session);
  const resolved = (serverSpec: ServerSpec): Promise<ResolvedSpec> =>
    resolve(cloud, machine.ref.name, serverSpec, commonTags(record.owner, wanted));
  const options = optionsFor(wanted, machine.fallbacks, cloudKey(where));
  const choice = await choose(cloud, situation, options, await readShortages(context));
  if (!('option' in choice)) {
    // A last look at every service that a build needs: one that is down throws, and stops the clock.
    if (choice.outcome.kind === 'fail' && choice.outcome.cause.code !== 'NoCapacity') session.forgetLookups();
    // A wrong spec should not have to wait for room before it is found out.
    await resolved({ ...wanted, zone: undefined });
    return choice;
  }

  const { candidate, serverSpec } = choice.option;
  const spec = await resolved(serverSpec);
  const inventory =
    justMade ?? (record.createdNames ? (await context.look({ everything: true })).inventory : EMPTY_INVENTORY);
  const decide = (): Decision<CreateAction> =>
    decideCreate(
      { ...situation, record: { ...record, cloud: where }, now: runtime.clock.now() },
      { candidate, spec, userData, inventory, justMade: justMade !== undefined },
    );
  const decision = decide();
  if (choice.probe) return { ...decision, action: decision.action && { ...decision.action, probes: candidate.key } };
  if (decision.action?.kind !== 'boot') return decision;
  // Decided again, since the boot's grace runs from the time of the decision.
  return (await runtime.ramp.admits(candidate.key, cloud)) ? decide() : wait(record, PACING, 5 * SECOND);
}
