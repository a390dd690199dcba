import { crashOf } from '../errors/crash.ts';
import { TerminalError, TransientError } from '../errors/errors.ts';
import { reason } from '../errors/reason.ts';
import { Conflict } from '../kubernetes/client.ts';
import { refText } from '../lifecycle/dead-letter.ts';
import type { Outcome } from '../lifecycle/decision.ts';
import type { Machine } from '../lifecycle/machine.ts';
import { hadNoEffect, isOutdated } from '../openstack/faults.ts';
import type { Runtime } from './runtime.ts';
import type { Acting, ActionResult } from './step.ts';

export type Unsuccessful = Extract<Outcome, { kind: 'retry' | 'fail' }>;

/** Only a spec that can never work fails a Machine. A fault of our own is retried like any other. */
export function outcomeOfError({ log }: Runtime, machine: Machine, error: unknown): Unsuccessful {
  if (error instanceof TerminalError) return { kind: 'fail', cause: error.cause };
  if (error instanceof TransientError) return { kind: 'retry', cause: error.cause, retryAfterMs: error.retryAfterMs };
  const { name, frames } = crashOf(error);
  log.error({ machine: refText(machine.ref), error: name, frames }, 'step crashed');
  return { kind: 'retry', cause: reason('InternalError', `machineq crashed with ${name} ${frames[0] ?? ''}`) };
}

export function isUnsuccessful(outcome: Outcome): outcome is Unsuccessful {
  return outcome.kind === 'retry' || outcome.kind === 'fail';
}

/** For an action that threw. */
export function resultOfError({ runtime, machine }: Acting, error: unknown): ActionResult {
  if (error instanceof Conflict) throw error;
  const outcome: Outcome = isOutdated(error) ? { kind: 'again' } : outcomeOfError(runtime, machine, error);
  return { outcome, mayStillLand: !hadNoEffect(error) };
}
