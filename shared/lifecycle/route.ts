import { MAX_RETRY_AFTER_MS } from '../platform/backoff.ts';
import { MINUTE } from '../platform/clock.ts';
import { diagnosisDueAt } from './diagnosis.ts';
import { currentRecord, hasJoined, inputsOf, type Machine } from './machine.ts';
import type { Policy } from './policy.ts';
import type { MachineRecord } from './record.ts';
import { remedyFor } from './repair.ts';
import { type State, stateOf } from './state.ts';

export type StepName = 'create' | 'poll' | 'delete';

/** `change`: someone touched the Machine. `schedule`: the record itself set the time. `watch`: see `nextLook`. */
export interface Route {
  step: StepName;
  why: 'change' | 'schedule' | 'watch';
  at: number;
}

/** The clocks of two hosts that work together may differ by this much. */
export const MAX_SKEW_MS = 2 * MINUTE;

const STEP_OF_STATE: Record<State['is'], StepName> = {
  new: 'create',
  preparing: 'create',
  adopting: 'poll',
  bootUnconfirmed: 'poll',
  fencing: 'poll',
  building: 'poll',
  provisioned: 'poll',
  serverUnknown: 'poll',
  failed: 'poll',
  cleaningUp: 'delete',
  deleting: 'delete',
};

/** The step that would run if the Machine were woken now. */
export function stepOf(machine: Machine): StepName {
  return STEP_OF_STATE[stateOf(machine).is];
}

/** Why machineq leaves the Machine alone, if it does. */
export function untouchable({ stored, released, paused, deleting, hasFinalizer }: Machine): string | undefined {
  if (stored.kind === 'newer') return 'Its record is from a newer machineq.';
  if (released) return 'It was released to another controller.';
  return deleting && !hasFinalizer ? 'It is deleted, and only others still hold it.' : paused;
}

export function isOursToTouch(machine: Machine): boolean {
  return untouchable(machine) === undefined;
}

/** A paused Machine still gets a condition that says so. */
export function isMerelyPaused(machine: Machine): boolean {
  return machine.paused !== undefined && untouchable(machine) === machine.paused;
}

/**
 * Which step the Machine needs, and from when. Undefined at rest, when only a cloud scan wakes it. Given the time, a
 * wait that cannot have been set by this clock is over. That is safe: each step checks a boot's grace for itself.
 */
export function route(machine: Machine, policy: Policy, now?: number): Route | undefined {
  if (!isOursToTouch(machine)) return undefined;
  const step = stepOf(machine);
  const record = currentRecord(machine);
  if (!record) return { step, why: 'change', at: 0 };
  if (record.failure && !machine.deleting && record.notBefore === undefined) return undefined;
  if (record.seen !== inputsOf(machine)) return { step, why: 'change', at: 0 };
  if (now !== undefined && isFromTheFuture(record, now)) return { step, why: 'schedule', at: now };
  const at = record.notBefore ?? joinDeadline(machine, record, policy);
  return at === undefined ? undefined : { step, why: 'schedule', at };
}

/**
 * As `route`, or a look that few Machines will turn out to need. No message is queued for such a look in advance: the
 * forwarder asks for it when the time has come.
 */
export function nextLook(machine: Machine, policy: Policy, now: number): Route | undefined {
  const next = route(machine, policy, now);
  const record = currentRecord(machine);
  if (!record || record.waitingOn || !isOursToTouch(machine) || stateOf(machine).is !== 'provisioned') return next;
  // It broke before repairs were allowed. The step sets a time of its own from then on.
  if (!next && remedyFor(machine, record, policy)) return { step: 'poll', why: 'watch', at: 0 };
  const at = diagnosisDueAt(machine, record, policy);
  return at !== undefined && at < (next?.at ?? Infinity) ? { step: 'poll', why: 'watch', at } : next;
}

function isFromTheFuture({ notBefore, scheduledAt }: MachineRecord, now: number): boolean {
  if (notBefore === undefined) return false;
  return (scheduledAt ?? notBefore - MAX_RETRY_AFTER_MS) > now + MAX_SKEW_MS;
}

export function joinDeadline(machine: Machine, record: MachineRecord, policy: Policy): number | undefined {
  // Counted from provisioning, so that time lost to a cloud outage is never held against the Machine.
  if (policy.joinDeadlineMs === undefined || record.provisionedAt === undefined) return undefined;
  return hasJoined(machine, record) ? undefined : record.provisionedAt + policy.joinDeadlineMs;
}
