import type { MishapName } from '../mishaps.ts';
import type { People } from '../people.ts';
import type { Stage } from '../stage.ts';

/** What one history has besides the usual storm. */
export interface Theme {
  /** Makes the first Machines. */
  populate?: (stage: Stage, people: People) => void;
  /** Starts machineq, and runs up to the storm. */
  lead?: (start: () => void) => Promise<void>;
  /** Called as the storm begins. */
  storm?: (stormMs: number) => void;
  /** Runs once the Machines have settled. */
  ending?: () => Promise<void>;
  /** Mishaps that it must not meet. Each is an assumption in the manual. */
  spares?: MishapName[];
  /** How far the clock of a second copy may be off. */
  maxSkewMs?: number;
}
