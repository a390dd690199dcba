import { admit, readmit } from '../lifecycle/admit.ts';
import { freezeOn, freezeReason } from '../lifecycle/controls.ts';
import { type Decision, fail, retry } from '../lifecycle/decision.ts';
import { currentRecord } from '../lifecycle/machine.ts';
import type { MachineRecord } from '../lifecycle/record.ts';
import type { MachineApi, MachineView } from '../machines/machine-api.ts';
import { Context } from './context.ts';
import { outcomeOfError } from './error-outcome.ts';
import type { Runtime } from './runtime.ts';
import { readControls } from './safety/controls.ts';
import { takeOverStateIn } from './safety/take-over.ts';
import { isDrastic, withhold } from './safety/withhold.ts';
import type { Step } from './step.ts';

export interface Planned {
  context: Context;
  decision: Decision<{ kind: string }>;
}

/** Admits the Machine, or has the step look and decide, and then reads the controls. It writes nothing. */
export async function planStep(runtime: Runtime, api: MachineApi, view: MachineView, step: Step): Promise<Planned> {
  const { machine } = view;
  const { clock, random, policy } = runtime;
  const nonce = random.hex(16);
  const takeOver = await takeOverStateIn(runtime, api, machine.ref.namespace);
  const epoch = takeOver.acts ? takeOver.epoch : undefined;
  // The time is taken before looking: "nothing is there, and the grace is over" must hold in that order.
  const now = clock.now();
  const contextOf = (record: MachineRecord): Context =>
    new Context(runtime, api, view, { machine, record, nonce, policy, now });

  const admitted = (decision: Decision): Planned => ({ decision, context: contextOf(decision.record) });
  const current = currentRecord(machine);
  if (!current) return admitted(admit(machine, now, epoch));
  const stored = runtime.graces.restored(current, now);
  const readmission = readmit(machine, stored, now, epoch);
  if (readmission) return admitted(readmission);

  // Until something carries the cluster's mark, the label that it comes from may still be added or corrected.
  const unmarked = stored.owner.cluster === '' || stored.createdNames === undefined;
  const record = unmarked ? { ...stored, owner: { ...stored.owner, cluster: machine.cluster } } : stored;
  const context = contextOf(record);
  const decision = await step.plan(context).catch((error: unknown): Decision => {
    const outcome = outcomeOfError(runtime, machine, error);
    return outcome.kind === 'fail' ? fail(record, outcome.cause) : retry(record, outcome.cause, outcome.retryAfterMs);
  });
  // Read last and never remembered, so that a freeze takes hold of the very next change.
  const controls = isDrastic(record, decision) ? await readControls(runtime, machine.ref.namespace) : undefined;
  const frozen = controls && freezeOn(controls, [machine.credentials, record.cloud?.credentials]);
  if (!frozen) return { context, decision };
  const leftMs = Math.max(0, (frozen.until ?? Infinity) - clock.now());
  return { context, decision: withhold(record, decision, freezeReason(frozen), leftMs) };
}
