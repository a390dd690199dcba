import { RECORD_ANNOTATION } from '../lifecycle/record.ts';
import { type StepName, stepOf } from '../lifecycle/route.ts';
import type { MachineApi, MachineView } from '../machines/machine-api.ts';
import { type Planned, planStep } from './plan.ts';
import { requeue } from './requeue.ts';
import type { Runtime } from './runtime.ts';

const MAX_STEPS = 8;

export type DryRunStep = Planned & { step: StepName };

/**
 * The steps that the controller would take from here, with the record kept only in memory. It stops at the first that
 * would change the cloud, fail the Machine or wait, so the last one is the one that matters. Nothing is written.
 */
export async function dryRun(runtime: Runtime, api: MachineApi, from: MachineView): Promise<DryRunStep[]> {
  const steps: DryRunStep[] = [];
  for (let view = from; steps.length < MAX_STEPS;) {
    const { machine, object } = view;
    const step = stepOf(machine);
    const planned = await planStep(runtime, api, view);
    steps.push({ ...planned, step });
    if (planned.effect || planned.outcome.kind !== 'again') break;
    const situation = { ...planned, machine, policy: runtime.policy, now: runtime.clock.now() };
    const annotations = {
      ...object.metadata.annotations,
      [RECORD_ANNOTATION]: JSON.stringify(requeue(situation, step, planned.outcome, 0)),
    };
    view = api.read({ ...object, metadata: { ...object.metadata, annotations } }, view.related);
  }
  return steps;
}
