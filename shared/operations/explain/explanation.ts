import type { Reason } from '../../errors/reason.ts';
import type { Inventory } from '../../inventory/inventory.ts';
import type { Outcome } from '../../lifecycle/decision.ts';
import type { ShownProblem } from '../../lifecycle/notice.ts';
import type { StepName } from '../../lifecycle/route.ts';
import type { Resource } from '../../openstack/resources.ts';
import type { Unsettled } from '../fleet-status.ts';
import type { Moment } from './timeline.ts';

export interface CloudResource {
  kind: Resource['kind'];
  id: string;
  name: string;
  state: string;
  addresses?: string[];
}

export interface Explanation {
  at: string;
  machine: string;
  api: string;
  phase: string;
  /** For a Machine that only the history knows. `lastPhase` is from before its deletion. */
  gone?: { at?: string; lastPhase?: string; set?: string; lastTrouble?: Reason & { at: string } };
  node?: string;
  providerId?: string;
  credentials?: string;
  /** What its server was built with, or is about to be. */
  builtWith?: { flavor: string; zone?: string; fallback: boolean };
  /** The boots that have failed, and how much of the build deadline they have used. */
  failedBuilds?: { tries: number; spentSeconds: number; deadlineSeconds: number; clockRuns: boolean };
  /** What the Machine and its record say. */
  recorded: { serverId?: string; serverStatus?: string; addresses: string[]; portIds: string[]; volumeIds: string[] };
  /** What the cloud says. Absent if it could not be read. */
  cloud?: { server?: NonNullable<Inventory['pointer']>['kind']; resources: CloudResource[] };
  cloudError?: Reason;
  /** Who stopped or deleted a server that does not run, from Nova's list of actions. Without `user`, Nova itself. */
  halted?: { action: string; user?: string; at?: string; requestId?: string; message: string };
  /** Why no Node has joined. `from` is the Machine of its set whose console was read instead. */
  diagnosis?: { fault: string; from?: string };
  /** The latest repair by machineq. */
  repair?: { action: string; at: string; state: string };
  waiting?: Unsettled & { advice: string; requestId?: string };
  /** Why the controller would do nothing, or not take the last step. */
  heldBack?: string;
  steps: { step: StepName; summary: string; outcome: Outcome['kind']; effect?: string }[];
  /** For a Failed Machine. */
  redrive?: { possible: boolean; why?: string };
  /** For a deletion that the cloud does not finish. `leaks` is absent if the cloud could not be read. */
  stuckDeletion?: { administrator: string; leaks?: CloudResource[] };
  /** The open problems that it is part of. */
  problems: ShownProblem[];
  warnings: string[];
  timeline: Moment[];
  eventsError?: string;
  historyError?: string;
}
