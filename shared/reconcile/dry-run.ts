import { RECORD_ANNOTATION } from '../lifecycle/record.ts';
import { type Step, stepOf } from '../lifecycle/route.ts';
import type { MachineApi, Reading } from '../machines/machine-api.ts';
import { type Planned, planStep } from './plan.ts';
import { conclude } from './requeue.ts';
import type { Runtime } from './runtime.ts';

const MAX_STEPS = 8;

export type Rehearsed = Planned & { step: Step };

/**
 * The steps that the controller would take from here, with the record kept only in memory. It stops at the first that
 * would change the cloud, fail the Machine or wait, so the last one is the one that matters. Nothing is written.
 */
export async function rehearse(runtime: Runtime, api: MachineApi, from: Reading): Promise<Rehearsed[]> {
  const steps: Rehearsed[] = [];
  for (let reading = from; steps.length < MAX_STEPS;) {
    const { machine, object } = reading;
    const step = stepOf(machine);
    const planned = await planStep(runtime, api, reading);
    steps.push({ ...planned, step });
    if (planned.effect || planned.outcome.kind !== 'again') break;
    const situation = { ...planned, machine, policy: runtime.policy, now: runtime.clock.now() };
    const annotations = {
      ...object.metadata.annotations,
      [RECORD_ANNOTATION]: JSON.stringify(conclude(situation, step, planned.outcome, 0)),
    };
    reading = api.read({ ...object, metadata: { ...object.metadata, annotations } }, reading.related);
  }
  return steps;
}
