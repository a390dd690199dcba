import { TransientError } from '../../shared/errors/errors.ts';
import type { Reason } from '../../shared/errors/reason.ts';
import { cloudLabel, kept } from '../../shared/lifecycle/controls.ts';
import type { MachineApi } from '../../shared/machines/machine-api.ts';
import type { CloudScan } from '../../shared/reconcile/messages.ts';
import type { Runtime } from '../../shared/reconcile/runtime.ts';
import { updateControls } from '../../shared/reconcile/safety/controls.ts';
import { takeOverStateIn } from '../../shared/reconcile/safety/take-over.ts';

/**
 * Keeps in the controls whether a cloud can be scanned. It is one write when that changes, where showing it on the
 * Machines would be one for each. Best effort: the next scan comes soon.
 */
export async function noteSight(
  runtime: Runtime,
  api: MachineApi,
  { namespace, credentials }: CloudScan,
  failure?: { cause: Reason; since: number },
): Promise<void> {
  const cloud = cloudLabel(credentials);
  let since = failure?.since;
  try {
    const known = (await takeOverStateIn(runtime, api, namespace)).controls.blindClouds?.[cloud];
    since = failure && (known?.since ?? since);
    if (known?.cause.code === failure?.cause.code) return;
    await updateControls(runtime, namespace, (controls) => {
      const { [cloud]: earlier, ...others } = controls.blindClouds ?? {};
      const entry = failure && { [cloud]: { ...failure, since: earlier?.since ?? failure.since } };
      return { ...controls, blindClouds: kept({ ...others, ...entry }, () => true) };
    });
  } catch (error) {
    if (!(error instanceof TransientError)) throw error;
  } finally {
    runtime.meter.cloudScanned?.(`${namespace}/${cloud}`, since === undefined ? 0 : runtime.clock.now() - since);
  }
}
