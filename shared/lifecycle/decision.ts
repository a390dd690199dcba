import type { ApiEndpointChange } from '../../functions/poll/decide-api-endpoint.ts';
import type { Reason } from '../errors/reason.ts';
import type { Inventory } from '../inventory/inventory.ts';
import type { NodeFacts } from '../kubernetes/nodes.ts';
import type { PodFacts } from '../kubernetes/pods.ts';
import type { Port, Resource, Trunk } from '../openstack/resources.ts';
import type { ResolvedSpec } from '../openstack/server-spec.ts';
import type { Machine } from './machine.ts';
import type { Policy } from './policy.ts';
import type { MachineRecord } from './record.ts';

/** All that a decision knows besides what its step observed. */
export interface Situation {
  machine: Machine;
  record: MachineRecord;
  policy: Policy;
  now: number;
  /** Random, and different for each delivery. */
  nonce: string;
}

export type Outcome =
  | { kind: 'done'; recheckAt?: number }
  | { kind: 'again' }
  | { kind: 'wait'; cause: Reason; ms: number }
  | { kind: 'retry'; cause: Reason; retryAfterMs?: number; setback?: boolean }
  | { kind: 'fail'; cause: Reason };

export type Effect =
  | { kind: 'prepare'; plan: ResolvedSpec; existing: Inventory }
  | { kind: 'boot'; plan: ResolvedSpec; userData: string | undefined }
  | { kind: 'fence'; target: Port | Trunk }
  | { kind: 'remove'; resources: Resource[]; last?: true }
  | { kind: 'ingress'; change: ApiEndpointChange }
  | { kind: 'drain'; node: NodeFacts; evict: PodFacts[]; graceSeconds: number | undefined }
  | { kind: 'release'; node: NodeFacts | undefined };

export interface Decision {
  /** For an operator: what happens next, and why. */
  summary: string;
  /** Saved before the effect, if there is one. */
  record: MachineRecord;
  effect?: Effect;
  /** What follows, unless the effect fails. */
  outcome: Outcome;
}

export function again(record: MachineRecord, summary: string, effect?: Effect): Decision {
  return { summary, record, effect, outcome: { kind: 'again' } };
}

export function wait(record: MachineRecord, cause: Reason, ms: number): Decision {
  return { summary: `Wait: ${cause.message}`, record, outcome: { kind: 'wait', cause, ms } };
}

export function retry(record: MachineRecord, cause: Reason, retryAfterMs?: number): Decision {
  return { summary: `Try again later: ${cause.message}`, record, outcome: { kind: 'retry', cause, retryAfterMs } };
}

export function fail(record: MachineRecord, cause: Reason): Decision {
  return { summary: `Fail the Machine: ${cause.message}`, record, outcome: { kind: 'fail', cause } };
}
