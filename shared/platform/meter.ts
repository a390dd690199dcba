export interface FleetCounts {
  /** Machines, by phase. */
  phases: Record<string, number>;
  /** Open problems, by reason code. */
  problems: Record<string, number>;
  /** When they were counted. */
  at?: number;
  /** The freezes that hold, if any do, and when the first of them ends by itself. */
  frozen?: { count: number; nextEnd?: number };
}

/** Where measurements go. Times are in milliseconds. */
export interface Meter {
  step(step: string, outcome: string, ms: number): void;
  cloudCall(service: string, method: string, status: string, ms: number): void;
  /** `ms` is the Machine's age. */
  phaseReached(phase: string, ms: number): void;
  letterSent(kind: string, code: string): void;
  /** The forwarder has just heard from the cluster. */
  heartbeat(): void;
  /** How things stand, as a forwarder that is up to date sees them. */
  fleet?(counts: FleetCounts): void;
  /** A scan of this cloud has just ended. `ageMs` is the time since one last succeeded, and 0 if this one did. */
  cloudScanned?(cloud: string, ageMs: number): void;
  /** A message was not handled, and its queue will deliver it again. */
  deliveryFailed?(queue: string): void;
  /** A receiver did not take a notice. */
  notificationFailed?(receiver: string): void;
  /** These entries will never reach the history. */
  historyLost?(entries: number): void;
}

const ignore = (): void => undefined;
export const noMeter: Meter = {
  step: ignore,
  cloudCall: ignore,
  phaseReached: ignore,
  letterSent: ignore,
  heartbeat: ignore,
};
