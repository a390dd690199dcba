import { TransientError } from '../../shared/errors/errors.ts';
import type { Reason } from '../../shared/errors/reason.ts';
import { cloudLabel, kept } from '../../shared/lifecycle/controls.ts';
import type { Tenant } from '../../shared/reconcile/messages.ts';
import type { Runtime } from '../../shared/reconcile/runtime.ts';
import { updateControls } from '../../shared/reconcile/safety/controls.ts';

/**
 * Keeps in the controls whether a cloud can be scanned. It is one write when that changes, where showing it on the
 * Machines would be one for each. Best effort: the next scan comes soon.
 */
export async function noteSight(
  runtime: Runtime,
  { namespace, credentials, blind }: Tenant,
  failure?: { cause: Reason; since: number },
): Promise<void> {
  const cloud = cloudLabel(credentials);
  let since = failure && (blind?.since ?? failure.since);
  try {
    if (blind !== undefined && blind?.code === failure?.cause.code) return;
    const stored = await updateControls(runtime, namespace, (controls) => {
      const { [cloud]: earlier, ...others } = controls.blindClouds ?? {};
      if (earlier?.cause.code === failure?.cause.code) return controls;
      const entry = failure && { [cloud]: { ...failure, since: earlier?.since ?? failure.since } };
      return { ...controls, blindClouds: kept({ ...others, ...entry }, () => true) };
    });
    since = stored.blindClouds?.[cloud]?.since;
  } catch (error) {
    if (!(error instanceof TransientError)) throw error;
  } finally {
    runtime.meter.cloudScanned?.(`${namespace}/${cloud}`, since === undefined ? 0 : runtime.clock.now() - since);
  }
}
