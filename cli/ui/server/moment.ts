import { type Clock, steady } from '../../../shared/platform/clock.ts';
import { SharedLookups } from '../../../shared/platform/shared-lookups.ts';

/** Look-ups that are shared for `ms` and then dropped together, so that large answers never pile up. */
export class Moment {
  private readonly clock: Clock;
  private readonly ms: number;
  private current: { lookups: SharedLookups; until: number } | undefined;

  constructor(clock: Clock, ms: number) {
    this.clock = steady(clock);
    this.ms = ms;
  }

  get lookups(): SharedLookups {
    const now = this.clock.now();
    if (!this.current || now >= this.current.until)
      this.current = { lookups: new SharedLookups(this.clock, this.ms), until: now + this.ms };
    return this.current.lookups;
  }

  end(): void {
    this.current = undefined;
  }
}
