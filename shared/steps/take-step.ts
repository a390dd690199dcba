import { Conflict } from '../kubernetes/client.ts';
import { NODES } from '../kubernetes/objects.ts';
import { Trouble } from '../lifecycle/causes.ts';
import { conclude } from '../lifecycle/conclude.ts';
import type { Outcome } from '../lifecycle/decision.ts';
import { refText } from '../lifecycle/letters.ts';
import { inputsOf, type Machine, type NodeFacts } from '../lifecycle/machine.ts';
import type { MachineRecord } from '../lifecycle/record.ts';
import type { Step } from '../lifecycle/route.ts';
import { cloudOf } from '../openstack/cloud.ts';
import { SECOND } from '../platform/clock.ts';
import { type CloudEffect, perform } from './effects.ts';
import { outcomeOfError } from './errors.ts';
import type { MachineHandle } from './machine-handle.ts';
import { type Planned, planStep } from './plan.ts';
import type { Runtime } from './runtime.ts';

/** How long other deliveries leave a claimed step alone. Safety never rests on this: it only saves repeated work. */
const CLAIM_MS: Record<CloudEffect['kind'], number> = {
  prepare: 20 * SECOND,
  boot: 10 * SECOND,
  fence: 10 * SECOND,
  remove: 10 * SECOND,
};
const MAX_REBASES = 5;

/** `released`: the Machine is gone. `superseded`: another delivery has taken over. */
export type StepResult = Outcome['kind'] | 'released' | 'superseded';

/** Observes, decides, acts and records, once. Throws Conflict if the Machine changed before anything was done. */
export async function takeStep(
  runtime: Runtime,
  handle: MachineHandle,
  step: Step,
  signal: AbortSignal,
): Promise<StepResult> {
  const { machine } = handle;
  const planned = await planStep(runtime, handle.api, handle.reading);
  const { effect, summary, nonce } = planned;
  const troubled = planned.outcome.kind === 'retry' || planned.outcome.kind === 'fail';
  runtime.log[troubled ? 'warn' : effect ? 'info' : 'debug']({ machine: refText(machine.ref), step }, summary);
  signal.throwIfAborted();

  // `machine` is the one that was decided on, so an edit made during the step still counts as unseen.
  const finish = async (record: MachineRecord, outcome: Outcome): Promise<StepResult> => {
    const situation = { machine, record, nonce, policy: runtime.policy, now: runtime.clock.now() };
    await handle.save(conclude(situation, step, outcome, runtime.random.fraction()));
    return outcome.kind;
  };
  if (!effect) return finish(planned.record, planned.outcome);
  if (effect.kind === 'release') {
    const outcome = await release(runtime, handle, effect.node);
    return outcome ? finish(planned.record, outcome) : 'released';
  }

  if (!planned.session) throw new Error('an effect needs a cloud');
  const openUntil = handle.record?.openUntil;
  const sendBefore = runtime.clock.now() + runtime.policy.bootGraceMs / 2;
  const claimed = await claim(runtime, handle, machine, planned, CLAIM_MS[effect.kind]);
  const cloud = cloudOf(planned.session, sendBefore);
  const { amend = (record) => record, outcome = planned.outcome } = await perform(
    { runtime, cloud, machine, record: claimed, openUntil },
    effect,
  );
  if (outcome.kind === 'retry' || outcome.kind === 'fail') {
    runtime.log.warn(
      { machine: refText(machine.ref), step, code: outcome.cause.code, requestId: outcome.cause.requestId },
      outcome.cause.message,
    );
  }

  // What the effect learned, a server's id above all, must survive an unrelated write such as a new label.
  for (let rebases = 0; ; rebases++) {
    const latest = handle.record;
    if (latest?.claim !== nonce || latest.attempt?.stage !== claimed.attempt?.stage) return 'superseded';
    try {
      return await finish(amend(latest), outcome);
    } catch (error) {
      if (!(error instanceof Conflict) || rebases === MAX_REBASES) throw error;
      if (!(await handle.reload())) return 'superseded';
    }
  }
}

/**
 * Saves the intent. The write is conditional and comes after the look at the cloud, so its success proves that
 * nobody moved the Machine on in between. Only the delivery whose nonce is stored may act.
 */
async function claim(
  runtime: Runtime,
  handle: MachineHandle,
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
    await handle.save(record);
  } catch (error) {
    // A write that timed out may have been stored.
    const unknown = error instanceof Trouble && error.mayTakeEffect;
    if (!unknown || !(await handle.reload()) || handle.record?.claim !== planned.nonce) throw error;
    if (handle.record.attempt?.stage !== record.attempt?.stage) throw error;
  }
  return record;
}

/** Returns an outcome only if the Machine has to stay. */
async function release(
  runtime: Runtime,
  handle: MachineHandle,
  node: NodeFacts | undefined,
): Promise<Outcome | undefined> {
  try {
    if (node) await runtime.kube.delete({ ...NODES, name: node.name }, node.uid);
  } catch (error) {
    return outcomeOfError(runtime, handle.machine, error);
  }
  await handle.removeFinalizer();
  await handle.announce({ type: 'Normal', reason: 'Deleted', message: 'Nothing of this Machine is left in the cloud' });
  return undefined;
}
