import { MINUTE, SECOND } from '../platform/clock.ts';

/** What an operator may tune about the lifecycle. */
export interface Policy {
  /** How long one trouble may last before a `stuck` letter is sent. */
  stuckAfterMs: number;
  /** How long a create that got no clear answer is given to show up in the cloud. */
  bootGraceMs: number;
  /** The most calls that one process has in flight to one cloud. As many deletions, and half as many other steps, run at once. */
  maxCloudCalls: number;
  /** Fails a Machine that has not joined this long after it was provisioned. */
  joinDeadlineMs?: number;
  /** Namespaces whose Secrets a Machine in any namespace may use. */
  allowedSecretNamespaces: readonly string[];
  /** Deletes a Machine whose Node is not drained after this long. */
  drainDeadlineMs?: number;
  /** A label selector. Other Machines are left alone. */
  selector?: string;
  /** Takes and holds the stock controller's Lease, so that it idles. */
  takeOver?: boolean;
  /** Sets `nodeRef`, where OpenShift's link controller is absent. */
  linkNodes?: boolean;
  /** Puts a finalizer on credentials Secrets, until no Machine needs them. */
  protectSecrets?: boolean;
}

export const DEFAULT_POLICY: Policy = {
  stuckAfterMs: 8 * MINUTE,
  bootGraceMs: 2 * MINUTE,
  maxCloudCalls: 16,
  allowedSecretNamespaces: [],
};

export const MAX_BACKOFF_MS = 5 * MINUTE;
// A cloud that asks for more is asked again after this: one wrong header must not park a Machine for days.
const MAX_RETRY_AFTER_MS = 60 * MINUTE;

/** Doubles from 2 s. `jitter`, from 0 to 1, spreads the delay over its upper half. */
export function backoffMs(tries: number, jitter: number, retryAfterMs = 0): number {
  const ceiling = Math.min(MAX_BACKOFF_MS, SECOND * 2 ** Math.min(tries, 20));
  const asked = Math.min(retryAfterMs * (1 + jitter / 10), MAX_RETRY_AFTER_MS);
  return Math.round(Math.max(ceiling * (0.5 + jitter / 2), asked));
}
