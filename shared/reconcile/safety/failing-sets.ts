import { type Reason, reason } from '../../errors/reason.ts';
import { isLastingRefusal } from '../../kubernetes/client.ts';
import type { FailingSet } from '../../lifecycle/controls.ts';
import { type Machine, specDigest } from '../../lifecycle/machine.ts';
import { problemId } from '../../lifecycle/problem.ts';
import type { MachineApi } from '../../machines/machine-api.ts';
import { MINUTE, timestamp } from '../../platform/clock.ts';
import type { Runtime } from '../runtime.ts';
import { updateControls } from './controls.ts';

/** These fail at once, so that an autoscaler learns to try another set. */
const PROMPT_FAILURES = 5;
const FIRST_PAUSE_MS = 2 * MINUTE;
const MAX_PAUSE_MS = 30 * MINUTE;
const MAX_SETS = 50;

/**
 * Counts the failure of a Machine that never worked, before it happens. A health check would replace it at once with
 * another of the same spec, so later ones must wait their turn. Returns why this one may not fail yet.
 */
export async function askFailingSet(
  runtime: Runtime,
  api: MachineApi,
  machine: Machine,
  cause: Reason,
): Promise<Reason | undefined> {
  const { set, ref } = machine;
  const spec = specDigest(machine);
  // Its replacement would be different, and the sooner it comes the better.
  if (set === undefined || (await api.setAsksFor?.(runtime.kube, ref.namespace, set, spec)) === false) return undefined;
  const key = problemId('failed', cause, ref.name);
  const now = runtime.clock.now();

  const stored = await updateControls(runtime, ref.namespace, (controls) => {
    const known = controls.failingSets?.[set];
    const earlier = known?.spec === spec && known.key === key ? known : undefined;
    if (earlier && (earlier.lastMachine === ref.name || now < nextFailureAt(earlier, now))) return controls;
    if (!known && Object.keys(controls.failingSets ?? {}).length >= MAX_SETS) return controls;
    const counted = { failures: (earlier?.failures ?? 0) + 1, lastAt: now, lastMachine: ref.name };
    const entry = { api: api.name, spec, key, cause, since: now, ...earlier, ...counted };
    return { ...controls, failingSets: { ...controls.failingSets, [set]: entry } };
  }).catch((error: unknown) => {
    if (!isLastingRefusal(error)) throw error;
  });
  const entry = stored?.failingSets?.[set];
  return entry && holdsBack(entry, machine, cause, now) ? failingSetReason(set, entry, now) : undefined;
}

export function holdsBack(entry: FailingSet, machine: Machine, cause: Reason, now: number): boolean {
  const { name } = machine.ref;
  const same = entry.spec === specDigest(machine) && entry.key === problemId('failed', cause, name);
  return same && entry.lastMachine !== name && now < nextFailureAt(entry, now);
}

export function failingSetReason(set: string, entry: FailingSet, now: number): Reason {
  const message = `${entry.failures} Machines of ${set} have failed with this spec, so the next may fail at ${timestamp(nextFailureAt(entry, now))}.`;
  return reason('SetFailing', message);
}

function nextFailureAt({ failures, lastAt }: FailingSet, now: number): number {
  if (failures < PROMPT_FAILURES || lastAt > now + MAX_PAUSE_MS) return 0;
  return lastAt + Math.min(FIRST_PAUSE_MS * 2 ** (failures - PROMPT_FAILURES), MAX_PAUSE_MS);
}
