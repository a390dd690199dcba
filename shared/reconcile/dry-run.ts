import type { Decision } from '../lifecycle/decision.ts';
import { recordText } from '../lifecycle/record-format.ts';
import { RECORD_ANNOTATION } from '../lifecycle/record.ts';
import { type StepName, stepOf } from '../lifecycle/route.ts';
import type { MachineApi, MachineView } from '../machines/machine-api.ts';
import { planStep } from './plan.ts';
import { requeue } from './requeue.ts';
import type { Runtime } from './runtime.ts';
import type { Steps } from './step.ts';

const MAX_STEPS = 8;

/** What `explain` and `--observe` call the actions that have another name in the code. */
const SHOWN_AS: Record<string, string> = {
  finalize: 'release',
  joinPool: 'ingress',
  leavePool: 'ingress',
  attachApiAddress: 'ingress',
};

/** An action may hold user data, so only its kind is passed on. */
export type DryRunStep = Decision<string> & { step: StepName };

/**
 * The steps that the controller would take from here, with the record kept only in memory. It stops at the first that
 * would change the cloud, fail the Machine or wait, so the last one is the one that matters. Nothing is written.
 */
export async function dryRun(
  runtime: Runtime,
  steps: Steps,
  api: MachineApi,
  from: MachineView,
): Promise<DryRunStep[]> {
  const taken: DryRunStep[] = [];
  for (let view = from; taken.length < MAX_STEPS;) {
    const { machine, object } = view;
    const step = stepOf(machine);
    const { context, decision } = await planStep(runtime, api, view, steps[step]);
    const { action, outcome, record } = decision;
    taken.push({ ...decision, step, action: action && (SHOWN_AS[action.kind] ?? action.kind) });
    if (action || outcome.kind !== 'again') break;
    const next = requeue({ ...context.situation, record, now: runtime.clock.now() }, step, outcome, 0);
    const annotations = { ...object.metadata.annotations, [RECORD_ANNOTATION]: recordText(next) };
    view = api.read({ ...object, metadata: { ...object.metadata, annotations } }, view.related);
  }
  return taken;
}
