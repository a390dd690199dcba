import type { Reason } from '../../errors/reason.ts';
import { type Decision, wait } from '../../lifecycle/decision.ts';
import type { MachineRecord } from '../../lifecycle/record.ts';
import { isAbandoned, isBooted } from '../../lifecycle/state.ts';
import { MINUTE } from '../../platform/clock.ts';

/** Whether the decision creates, deletes or fails anything, or commits to doing so. */
export function isDrastic(before: MachineRecord, { action, onlyReads, outcome, record }: Decision<unknown>): boolean {
  const condemns = isAbandoned(record) && !isAbandoned(before);
  return (action !== undefined && !onlyReads) || outcome.kind === 'fail' || condemns;
}

/** Keeps what the step saw, and drops what it meant to do. */
export function withhold(before: MachineRecord, decision: Decision<unknown>, why: Reason, mostMs = Infinity): Decision {
  const { server, joined } = decision.record;
  const seen = isBooted(before) ? { server, joined } : {};
  const message = `${why.message} Held back: ${decision.summary}`;
  return wait({ ...before, ...seen }, { ...why, message }, Math.min(MINUTE, mostMs));
}
