import type { Reason } from '../../errors/reason.ts';
import { type Decision, wait } from '../../lifecycle/decision.ts';
import type { MachineRecord } from '../../lifecycle/record.ts';
import { MINUTE } from '../../platform/clock.ts';

/** Whether the decision creates, deletes or fails anything, or commits to doing so. */
export function isDrastic(before: MachineRecord, { effect, outcome, record }: Decision): boolean {
  const condemns = record.attempt?.stage === 'clearing' && before.attempt?.stage !== 'clearing';
  return effect !== undefined || outcome.kind === 'fail' || condemns;
}

/** Keeps what the step saw, and drops what it meant to do. */
export function withhold(before: MachineRecord, decision: Decision, why: Reason): Decision {
  const { server, joined } = decision.record;
  const seen = before.attempt?.stage === 'booted' ? { server, joined } : {};
  const message = `${why.message} Held back: ${decision.summary}`;
  return wait({ ...before, ...seen }, { ...why, message }, MINUTE);
}
