import type { IngressChange } from '../../functions/poll/decide-api-endpoint.ts';
import type { Cause } from '../errors/reason.ts';
import type { Inventory } from '../inventory/inventory.ts';
import type { NodeFacts } from '../kubernetes/nodes.ts';
import type { PodFacts } from '../kubernetes/pods.ts';
import type { Port, Resource, Trunk } from '../openstack/resources.ts';
import type { Plan } from '../openstack/server-spec.ts';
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
  | { kind: 'wait'; cause: Cause; ms: number }
  | { kind: 'retry'; cause: Cause; retryAfterMs?: number; setback?: boolean }
  | { kind: 'fail'; cause: Cause };

export type Effect =
  | { kind: 'prepare'; plan: Plan; existing: Inventory }
  | { kind: 'boot'; plan: Plan; userData: string | undefined }
  | { kind: 'fence'; target: Port | Trunk }
  | { kind: 'remove'; resources: Resource[]; last?: true }
  | { kind: 'ingress'; change: IngressChange }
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

export function wait(record: MachineRecord, cause: Cause, ms: number): Decision {
  return { summary: `Wait: ${cause.message}`, record, outcome: { kind: 'wait', cause, ms } };
}

export function retry(record: MachineRecord, cause: Cause, retryAfterMs?: number): Decision {
  return { summary: `Try again later: ${cause.message}`, record, outcome: { kind: 'retry', cause, retryAfterMs } };
}

export function fail(record: MachineRecord, cause: Cause): Decision {
  return { summary: `Fail the Machine: ${cause.message}`, record, outcome: { kind: 'fail', cause } };
}
