import { performDrain, takeControlPlaneTurn } from '../../functions/delete/drain.ts';
import { finalize } from '../../functions/delete/finalize.ts';
import { TransientError } from '../errors/errors.ts';
import type { Inventory } from '../inventory/inventory.ts';
import { Conflict } from '../kubernetes/client.ts';
import { refText } from '../lifecycle/dead-letter.ts';
import { type Outcome, wait } from '../lifecycle/decision.ts';
import { hasJoined, inputsOf, type Machine } from '../lifecycle/machine.ts';
import type { MachineRecord } from '../lifecycle/record.ts';
import { type StepName, stepOf } from '../lifecycle/route.ts';
import { cloudOf } from '../openstack/cloud.ts';
import { SECOND } from '../platform/clock.ts';
import { same } from '../text/json.ts';
import { type CloudEffect, perform } from './effects.ts';
import { outcomeOfError } from './error-outcome.ts';
import type { MachineStore } from './machine-store.ts';
import { type Planned, planStep } from './plan.ts';
import { requeue } from './requeue.ts';
import type { Runtime } from './runtime.ts';
import { askBrake } from './safety/brake.ts';
import { protectSecret, unprotectSecret } from './safety/secret-finalizer.ts';
import { withhold } from './safety/withhold.ts';

/** How long other deliveries leave a claimed step alone. Safety never rests on this: it only saves repeated work. */
const CLAIM_MS: Record<CloudEffect['kind'], number> = {
  prepare: 20 * SECOND,
  boot: 10 * SECOND,
  fence: 10 * SECOND,
  ingress: 10 * SECOND,
  remove: 10 * SECOND,
};
const MAX_REBASES = 5;

/** `released`: the Machine is gone. `superseded`: another delivery has taken over. */
export type StepResult = Outcome['kind'] | 'released' | 'superseded';

/** Observes, decides, acts and records, once. Throws Conflict if the Machine changed before anything was done. */
export async function runStep(
  runtime: Runtime,
  store: MachineStore,
  step: StepName,
  signal: AbortSignal,
  justMade?: Inventory,
): Promise<StepResult> {
  const { machine } = store;
  const used = store.record?.cloud?.credentials;
  const planned = await withConsent(runtime, store, await planStep(runtime, store.api, store.view, justMade));
  const { effect, summary, nonce } = planned;
  const troubled = planned.outcome.kind === 'retry' || planned.outcome.kind === 'fail';
  const level = troubled ? 'warn' : effect || planned.outcome.kind === 'again' ? 'info' : 'debug';
  // Only once this delivery has won, so that the log holds nothing that was not done.
  const say = (): void => runtime.log[level]({ machine: refText(machine.ref), step }, summary);
  signal.throwIfAborted();

  // `machine` is the one that was decided on, so an edit made during the step still counts as unseen.
  const finish = async (record: MachineRecord, outcome: Outcome): Promise<StepResult> => {
    const situation = { machine, record, nonce, policy: runtime.policy, now: runtime.clock.now() };
    await store.save(requeue(situation, step, outcome, runtime.random.fraction()));
    if (runtime.policy.protectSecrets && used && !same(used, record.cloud?.credentials))
      await unprotectSecret(runtime, used);
    return outcome.kind;
  };
  if (!effect) {
    const result = await finish(planned.record, planned.outcome);
    say();
    return result;
  }
  if (effect.kind === 'release' || effect.kind === 'drain') {
    // Changes to the cluster alone can be repeated freely, so they need no claim.
    let outcome = planned.outcome;
    say();
    try {
      if (effect.kind === 'release')
        return await finalize(runtime, store, planned.record, effect.node).then(() => 'released' as const);
      const blocked = await performDrain(runtime, effect);
      if (blocked)
        outcome = { kind: 'wait', cause: blocked, ms: Math.max(5 * SECOND, outcome.kind === 'wait' ? outcome.ms : 0) };
    } catch (error) {
      if (error instanceof Conflict) throw error;
      outcome = outcomeOfError(runtime, machine, error);
    }
    return finish({ ...planned.record, cleared: store.record?.cleared }, outcome);
  }

  if (!planned.session) throw new Error('an effect needs a cloud');
  const openUntil = store.record?.openUntil;
  const sendBefore = runtime.clock.now() + runtime.policy.bootGraceMs / 2;
  const claimed = await claim(runtime, store, machine, planned, CLAIM_MS[effect.kind]);
  say();
  const cloud = cloudOf(planned.session, sendBefore);
  const {
    amend = (record) => record,
    outcome = planned.outcome,
    made,
  } = await perform({ runtime, cloud, machine, record: claimed, openUntil }, effect);
  if (outcome.kind === 'retry' || outcome.kind === 'fail') {
    runtime.log.warn(
      { machine: refText(machine.ref), step, code: outcome.cause.code, requestId: outcome.cause.requestId },
      outcome.cause.message,
    );
  }

  // What the effect learned, a server's id above all, must survive an unrelated write such as a new label.
  for (let rebases = 0; ; rebases++) {
    const latest = store.record;
    if (latest?.claim !== nonce || latest.attempt?.stage !== claimed.attempt?.stage) return 'superseded';
    try {
      await finish(amend(latest), outcome);
      break;
    } catch (error) {
      if (!(error instanceof Conflict) || rebases === MAX_REBASES) throw error;
      if (!(await store.reload())) return 'superseded';
    }
  }
  // Through the queue, this boot would wait behind the ports of every other new Machine.
  const bootsNow = made && !justMade && stepOf(store.machine) === 'create';
  return bootsNow ? runStep(runtime, store, step, signal, made) : outcome.kind;
}

/**
 * Saves the intent. The write is conditional and comes after the look at the cloud, so its success proves that
 * nobody moved the Machine on in between. Only the delivery whose nonce is stored may act.
 */
async function claim(
  runtime: Runtime,
  store: MachineStore,
  machine: Machine,
  planned: Planned,
  ms: number,
): Promise<MachineRecord> {
  const record = {
    ...planned.record,
    claim: planned.nonce,
    seen: inputsOf(machine),
    notBefore: runtime.clock.now() + ms,
  };
  try {
    await store.save(record);
  } catch (error) {
    // A write that timed out may have been stored.
    const unknown = error instanceof TransientError && error.mayTakeEffect;
    if (!unknown || !(await store.reload()) || store.record?.claim !== planned.nonce) throw error;
    if (store.record.attempt?.stage !== record.attempt?.stage) throw error;
  }
  return record;
}

/** What Machines share is asked for only now, because asking writes to the cluster and planning must not. */
async function withConsent(
  runtime: Runtime,
  { api, machine, record }: MachineStore,
  planned: Planned,
): Promise<Planned> {
  if (!record) return planned;
  const { cloud, drain } = planned.record;
  if (planned.outcome.kind === 'fail' && cloud && hasJoined(machine, planned.record)) {
    const braked = await askBrake(runtime, api, machine, cloud);
    if (braked) return { ...withhold(record, planned, braked), nonce: planned.nonce };
  }
  const busy = drain?.controlPlane && (await takeControlPlaneTurn(runtime, machine));
  if (busy) return { ...wait(record, busy, 20 * SECOND), nonce: planned.nonce };

  if (runtime.policy.protectSecrets && cloud && !planned.record.cleared) {
    await protectSecret(runtime, machine, cloud.credentials);
  }
  return planned;
}
