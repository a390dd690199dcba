import { reason } from '../../shared/errors/reason.ts';
import type { Outcome } from '../../shared/lifecycle/decision.ts';
import { bootRefused, confirmBoot } from '../../shared/lifecycle/transitions.ts';
import { bootFailureOf, OpenStackError } from '../../shared/openstack/faults.ts';
import { outcomeOfError } from '../../shared/reconcile/error-outcome.ts';
import type { Acting, ActionResult } from '../../shared/reconcile/step.ts';
import { bootRequest } from './boot-request.ts';
import type { Boot } from './decide.ts';

/** Sends the boot, once. Unless Nova's answer is clear, the poll function finds out what became of it. */
export async function boot(
  { runtime, machine, record, cloud }: Acting,
  { spec, userData }: Boot,
): Promise<ActionResult> {
  if (!record.attempt) throw new Error('a boot needs an attempt');
  const { compute, session } = await cloud();
  try {
    const serverId = await compute.boot(bootRequest(spec, record.owner, record.attempt, userData), userData);
    const server = { status: 'BUILD', addresses: [], flavor: machine.flavorName };
    return { amend: (latest) => confirmBoot({ ...latest, server }, serverId) };
  } catch (error) {
    const failure = bootFailureOf(error);
    if (error instanceof OpenStackError && error.status === 400) session.forgetLookups();
    const outcome = outcomeOfError(runtime, machine, error);
    if (failure === 'unclear')
      return { mayStillLand: true, outcome: outcome.kind === 'retry' ? { ...outcome, endsAttempt: true } : outcome };
    const { message, requestId } = outcome.cause;
    const invalid: Outcome = { kind: 'fail', cause: reason('InvalidConfiguration', message, requestId) };
    return { amend: bootRefused, outcome: failure === 'malformed' ? invalid : outcome };
  }
}
