import { TransientError } from '../errors/errors.ts';
import { retryOnConflict } from '../kubernetes/retry-on-conflict.ts';
import { refText } from '../lifecycle/dead-letter.ts';
import type { Outcome } from '../lifecycle/decision.ts';
import { bootForbidden, hasJoined, inputsOf } from '../lifecycle/machine.ts';
import { type MachineRecord, sameCredentials } from '../lifecycle/record.ts';
import { stepOf } from '../lifecycle/route.ts';
import type { MachineApi } from '../machines/machine-api.ts';
import { steady } from '../platform/clock.ts';
import type { Context } from './context.ts';
import { isUnsuccessful, resultOfError } from './error-outcome.ts';
import type { MachineStore } from './machine-store.ts';
import type { Stopwatch } from './pace.ts';
import { type Planned, planStep } from './plan.ts';
import { requeue } from './requeue.ts';
import type { Runtime } from './runtime.ts';
import { askBrake } from './safety/brake.ts';
import { askFailingSet } from './safety/failing-sets.ts';
import { protectSecret, unprotectSecret } from './safety/secret-finalizer.ts';
import { withhold } from './safety/withhold.ts';
import type { Acting, Step } from './step.ts';

/** These are metric labels. `released`: the Machine is gone. `superseded`: another delivery has taken over. */
export type StepResult = Outcome['kind'] | 'released' | 'superseded';

/** Look, read the controls, claim, act, record: once. Throws Conflict if the Machine changed before anything was done. */
export function runStep(runtime: Runtime, store: MachineStore, step: Step): Promise<StepResult> {
  const take = (stopwatch?: Stopwatch): Promise<StepResult> => takeStep(runtime, store, step, stopwatch);
  // Admission calls no cloud.
  return step.paced && store.record ? runtime.pace.inTurn(store.machine, take) : take();
}

async function takeStep(runtime: Runtime, store: MachineStore, step: Step, stopwatch?: Stopwatch): Promise<StepResult> {
  const { clock, log, policy, random } = runtime;
  // `machine` is the one that is decided on, so an edit made during the step still counts as unseen.
  const { machine, record: before } = store;
  const planned = await planStep(runtime, store.api, store.view, step);
  const { context } = planned;
  const { nonce, now } = context.situation;
  const { openUntil = 0 } = planned.decision.record;
  if (openUntil > now && openUntil !== before?.openUntil)
    runtime.graces.begin(planned.decision.record, Math.min(openUntil - now, policy.bootGraceMs));
  const decision = before ? await withConsent(store.api, step, before, planned) : planned.decision;
  const { action } = decision;
  runtime.signal?.throwIfAborted();

  const cause = isUnsuccessful(decision.outcome) && { code: decision.outcome.cause.code };
  const fields = { machine: refText(machine.ref), step: step.name, ...cause };
  const level = isUnsuccessful(decision.outcome)
    ? 'warn'
    : action || decision.outcome.kind === 'again'
      ? 'info'
      : 'debug';
  const finish = async (record: MachineRecord, outcome: Outcome): Promise<StepResult> => {
    await store.save(
      requeue({ ...context.situation, record, now: clock.now() }, step.name, outcome, random.fraction()),
    );
    const used = before?.cloud?.credentials;
    if (policy.protectSecrets && used && !sameCredentials(used, record.cloud?.credentials))
      await unprotectSecret(runtime, used);
    return outcome.kind;
  };
  if (!action) {
    const result = await finish(decision.record, decision.outcome);
    // Only once this delivery has won, so that the log holds nothing that was not done.
    log[level](fields, decision.summary);
    return result;
  }

  const claimMs = step.claimMs(action);
  const sendBefore = steady(clock).now() + policy.bootGraceMs / 2;
  const record = claimMs === undefined ? decision.record : await claim(store, context, decision.record, claimMs);
  log[level](fields, decision.summary);
  const acting: Acting = { runtime, store, machine, record, nonce, cloud: () => context.cloud({ sendBefore }) };
  const succeeded = stopwatch?.(action.kind);
  const result = (await step.act(acting, action).catch((error: unknown) => resultOfError(acting, error))) ?? {};
  const { outcome = decision.outcome, amend = (same) => same, mayStillLand, gone, next } = result;
  if (!result.outcome) succeeded?.();
  if (gone) return 'released';
  if (claimMs === undefined) return finish(amend((store.machine !== machine && store.record) || record), outcome);
  if (isUnsuccessful(outcome))
    log.warn({ ...fields, code: outcome.cause.code, requestId: outcome.cause.requestId }, outcome.cause.message);

  const settled = !mayStillLand && record.openUntil !== before?.openUntil ? { openUntil: before?.openUntil } : {};
  // What the action learned, a server's id above all, must survive an unrelated write such as a new label.
  const recorded = await retryOnConflict(async (repeated) => {
    const latest = !repeated || (await store.reload()) ? store.record : undefined;
    return holdsClaim(latest, record) ? finish(amend({ ...latest, ...settled }), outcome) : 'superseded';
  });
  const goesOn = recorded !== 'superseded' && next?.name === stepOf(store.machine);
  return goesOn ? takeStep(runtime, store, next, stopwatch) : recorded;
}

/** What Machines share is asked for only now, because asking writes to the cluster and planning must not. */
async function withConsent(
  api: MachineApi,
  step: Step,
  before: MachineRecord,
  { context, decision }: Planned,
): Promise<Planned['decision']> {
  const { runtime } = context;
  const { machine } = context.situation;
  const { cloud, cleared } = decision.record;
  if (decision.outcome.kind === 'fail' && cloud && hasJoined(machine, decision.record)) {
    const braked = await askBrake(runtime, api, machine, cloud);
    if (braked) return withhold(before, decision, braked);
  }
  if (decision.outcome.kind === 'fail' && !bootForbidden(machine, decision.record)) {
    const failing = await askFailingSet(runtime, api, machine, decision.outcome.cause);
    if (failing) return withhold(before, decision, failing);
  }
  const refused = await step.takeTurn?.(context, decision);
  if (refused) return refused;
  if (runtime.policy.protectSecrets && cloud && !cleared) await protectSecret(runtime, machine, cloud.credentials);
  return decision;
}

/**
 * Saves the intent. The write is conditional and comes after the look at the cloud, so its success proves that
 * nobody moved the Machine on in between. Only the delivery whose nonce is stored may act.
 */
async function claim(
  store: MachineStore,
  { runtime, situation: { machine, nonce } }: Context,
  intent: MachineRecord,
  ms: number,
): Promise<MachineRecord> {
  const claimed = { ...intent, claim: nonce, seen: inputsOf(machine), notBefore: runtime.clock.now() + ms };
  try {
    await store.save(claimed);
  } catch (error) {
    // A write that timed out may have been stored.
    const unknown = error instanceof TransientError && error.mayTakeEffect;
    if (!unknown || !(await store.reload()) || !store.machine.hasFinalizer || !holdsClaim(store.record, claimed))
      throw error;
  }
  return claimed;
}

function holdsClaim(latest: MachineRecord | undefined, claimed: MachineRecord): latest is MachineRecord {
  return latest !== undefined && latest.claim === claimed.claim && latest.attempt?.stage === claimed.attempt?.stage;
}
