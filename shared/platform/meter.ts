/** Where measurements go. Times are in milliseconds. */
export interface Meter {
  step(step: string, outcome: string, ms: number): void;
  cloudCall(service: string, method: string, status: string, ms: number): void;
  /** `ms` is the Machine's age. */
  phaseReached(phase: string, ms: number): void;
  letterSent(kind: string, code: string): void;
  /** The forwarder has just heard from the cluster. */
  heartbeat(): void;
}

const ignore = (): void => undefined;
export const noMeter: Meter = {
  step: ignore,
  cloudCall: ignore,
  phaseReached: ignore,
  letterSent: ignore,
  heartbeat: ignore,
};
