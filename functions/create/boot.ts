import { TransientError } from '../../shared/errors/errors.ts';
import { type Reason, reason } from '../../shared/errors/reason.ts';
import { withFailedBuild } from '../../shared/lifecycle/failed-builds.ts';
import type { MachineRecord } from '../../shared/lifecycle/record.ts';
import { bootRefused, bootRejected, confirmBoot } from '../../shared/lifecycle/transitions.ts';
import { bootFailureOf, isBadRequest, isGroupFull, OpenStackError } from '../../shared/openstack/faults.ts';
import { seenOutage } from '../../shared/openstack/outage.ts';
import { outcomeOfError } from '../../shared/reconcile/error-outcome.ts';
import type { Acting, ActionResult } from '../../shared/reconcile/step.ts';
import { messageOf, quoted } from '../../shared/text/plain.ts';
import { bootRequest } from './boot-request.ts';
import type { Boot } from './decide.ts';

/** Sends the boot, once. Unless Nova's answer is clear, the poll function finds out what became of it. */
export async function boot(acting: Acting, { spec, userData, candidate }: Boot): Promise<ActionResult> {
  const { runtime, record, cloud } = acting;
  if (!record.attempt) throw new Error('a boot needs an attempt');
  const { compute, session } = await cloud();
  try {
    const serverId = await compute.boot(bootRequest(spec, record.owner, record.attempt, userData), userData);
    runtime.ramp.noteBoot(candidate.key, serverId);
    const server = { status: 'BUILD', addresses: [], flavor: spec.flavorName };
    return { amend: (latest) => confirmBoot({ ...latest, server }, serverId) };
  } catch (error) {
    if (error instanceof OpenStackError && error.status === 400) session.forgetLookups();
    return resultOfRefusal(acting, namingGroup(error, spec), candidate.fallback === true);
  }
}

/** Nova names neither the group nor the quota, and no command shows this one's use. */
function namingGroup(error: unknown, { serverGroup }: Boot['spec']): unknown {
  if (!serverGroup || !isGroupFull(error)) return error;
  const message = `Server group ${quoted(serverGroup.name)} is full: the quota server_group_members limits each group. ${error.message}`;
  return new TransientError('QuotaExceeded', message, { requestId: error.cause.requestId });
}

async function resultOfRefusal(acting: Acting, error: unknown, onFallback: boolean): Promise<ActionResult> {
  const { runtime, machine, nonce } = acting;
  const failure = bootFailureOf(error);
  const outcome = outcomeOfError(runtime, machine, error);
  const { message, requestId } = outcome.cause;
  if (failure === 'malformed' && !onFallback)
    return { amend: bootRefused, outcome: { kind: 'fail', cause: reason('InvalidConfiguration', message, requestId) } };
  if (failure === 'malformed' || isBadRequest(error)) {
    const outage = await seenOutage(await acting.cloud()).catch(messageOf);
    const cause: Reason = outage
      ? reason('CloudUnavailable', `${outage} ${message}`, requestId)
      : reason('CloudRejected', message, requestId);
    const counted = (record: MachineRecord): MachineRecord =>
      outage
        ? record
        : withFailedBuild({ machine, record, nonce, policy: runtime.policy, now: runtime.clock.now() }, cause);
    const mayStillLand = failure === 'unclear';
    return {
      amend: (latest) => (mayStillLand ? bootRejected : bootRefused)(counted(latest)),
      mayStillLand,
      outcome: { kind: 'retry', cause, endsAttempt: mayStillLand },
    };
  }
  if (failure === 'refused') return { amend: bootRefused, outcome };
  return { mayStillLand: true, outcome: outcome.kind === 'retry' ? { ...outcome, endsAttempt: true } : outcome };
}
