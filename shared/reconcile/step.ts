import type { Decision, Outcome } from '../lifecycle/decision.ts';
import type { Machine } from '../lifecycle/machine.ts';
import type { MachineRecord } from '../lifecycle/record.ts';
import type { StepName } from '../lifecycle/route.ts';
import type { Cloud } from '../openstack/cloud.ts';
import type { Context } from './context.ts';
import type { MachineStore } from './machine-store.ts';
import type { Runtime } from './runtime.ts';

/** One function's share of the lifecycle. The engine calls these in order, and knows nothing else about it. */
export interface Step<Action extends { kind: string } = { kind: string }> {
  name: StepName;
  /** Its work waits for a turn where the cloud is saturated. */
  paced?: true;
  /** Only reads, and then decides purely. So `explain` and `--observe` can call it too. */
  plan(context: Context): Promise<Decision<Action>>;
  /** Takes a turn at something that Machines share, which planning must not. Returns what to do if it is refused. */
  takeTurn?(context: Context, decision: Decision<Action>): Promise<Decision | undefined>;
  /**
   * How long other deliveries leave the claimed action alone. Safety never rests on this: it only saves repeated work.
   * Undefined for an action that changes only the cluster, and can be repeated freely.
   */
  claimMs(action: Action): number | undefined;
  act(acting: Acting, action: Action): Promise<ActionResult | void>;
}

export type Steps = Record<StepName, Step>;

export interface Acting {
  runtime: Runtime;
  store: MachineStore;
  /** As it was when the step decided. */
  machine: Machine;
  /** As decided, and as saved if the action was claimed. */
  record: MachineRecord;
  nonce: string;
  /** It sends nothing once another delivery may have taken over. */
  cloud: () => Promise<Cloud>;
}

export interface ActionResult {
  /** Absent: as the decision expected. */
  outcome?: Outcome;
  /** A function, because others may have written to the record in the meantime. */
  amend?: (record: MachineRecord) => MachineRecord;
  /** A create got no clear answer, so the record must go on saying that one is on its way. */
  mayStillLand?: boolean;
  /** The Machine no longer exists, so there is nothing to record. */
  gone?: boolean;
  /** To take in this same delivery, if the Machine still needs it. */
  next?: Step;
}
