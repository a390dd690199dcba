import type { Reason } from '../errors/reason.ts';
import type { MachineRecord } from './record.ts';
import { abandon } from './transitions.ts';

export type Outcome =
  | { kind: 'done'; recheckAt?: number }
  | { kind: 'again' }
  | { kind: 'wait'; cause: Reason; ms: number }
  | { kind: 'retry'; cause: Reason; retryAfterMs?: number; endsAttempt?: boolean }
  | { kind: 'fail'; cause: Reason };

export interface Decision<Action = never> {
  /** For an operator: what happens next, and why. */
  summary: string;
  /** Saved before the action, if there is one. */
  record: MachineRecord;
  action?: Action;
  /** The action changes nothing in the cloud, so a freeze lets it through. */
  onlyReads?: true;
  /** What follows, unless the action says otherwise. */
  outcome: Outcome;
}

export function again(record: MachineRecord, summary: string): Decision {
  return { summary, record, outcome: { kind: 'again' } };
}

/** Acts, and then looks again at once. */
export function act<const Action>(record: MachineRecord, summary: string, action: Action): Decision<Action> {
  return { ...again(record, summary), action };
}

export function wait(record: MachineRecord, cause: Reason, ms: number): Decision {
  const { message } = cause;
  const summary = message.startsWith('Waiting for ') ? message.replace('Waiting', 'Wait') : `Wait: ${message}`;
  return { summary, record, outcome: { kind: 'wait', cause, ms } };
}

export function retry(record: MachineRecord, cause: Reason, retryAfterMs?: number): Decision {
  return { summary: `Try again later: ${cause.message}`, record, outcome: { kind: 'retry', cause, retryAfterMs } };
}

export function fail(record: MachineRecord, cause: Reason): Decision {
  return { summary: `Fail the Machine: ${cause.message}`, record, outcome: { kind: 'fail', cause } };
}

/** Gives the attempt up for good: what it made is cleared away, and a new one starts after a back-off. */
export function startOver(record: MachineRecord, cause: Reason): Decision {
  return {
    summary: `Clear this attempt away and start another: ${cause.message}`,
    record: abandon(record),
    outcome: { kind: 'retry', cause, endsAttempt: true },
  };
}
