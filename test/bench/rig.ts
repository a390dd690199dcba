import { SAMPLE_NAMESPACE, sampleMachine } from '../../shared/simulator/samples.ts';
import type { rawApi } from '../contract/kubernetes-api.ts';
import { kubectl } from '../lab/support/kubectl.ts';
import { named } from '../support/named.ts';
import { type CloudProcess, SPEC } from './cloud-process.ts';
import type { MeasuredRun } from './measured-run.ts';
import type { PhaseTimes } from './phase-times.ts';
import { secondsSince } from './report.ts';

export const MACHINES = `/apis/machine.openshift.io/v1beta1/namespaces/${SAMPLE_NAMESPACE}/machines`;
export const APPLIES = 5;

/** What the scale benchmark runs on. */
export interface Rig {
  api: ReturnType<typeof rawApi>;
  cloud: CloudProcess;
  phases: PhaseTimes;
  run: MeasuredRun;
}

/** The worst of a few, in seconds. From starting kubectl, so its own time is included. */
export async function applyToBoot({ cloud, phases }: Rig, prefix: string, spec: object = {}) {
  const machine = (name: string) => [sampleMachine(name, { ...SPEC, ...spec })];
  const seconds = [];
  // Fills kubectl's cache of the cluster's schemas.
  await kubectl(['apply', '--dry-run=server', '-f', '-'], machine(prefix));
  for (const name of named(prefix, APPLIES)) {
    const began = Date.now();
    await kubectl(['apply', '-f', '-'], machine(name));
    await phases.reached('Provisioned', [name]);
    seconds.push(secondsSince(began, (await cloud.ask('counts')).lastBootAt));
  }
  return Math.max(...seconds);
}
