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
