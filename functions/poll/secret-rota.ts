import { type Clock, MINUTE, steady } from '../../shared/platform/clock.ts';

export interface RotaMember {
  /** Its next scan reads its Secret first. */
  rereads: boolean;
}

/** Has Secrets read again in turn, at a rate that does not grow with their number. */
export class SecretRota {
  private readonly clock: Clock;
  private readonly perMinute: number;
  private readonly waiting = new Set<RotaMember>();
  private turns = 0;
  private countedTo: number;

  constructor(clock: Clock, perMinute: number) {
    this.clock = steady(clock);
    this.perMinute = perMinute;
    this.countedTo = this.clock.now();
  }

  /** At the back, unless it is waiting already. */
  join(member: RotaMember): void {
    this.waiting.add(member);
  }

  leave(member: RotaMember): void {
    this.waiting.delete(member);
  }

  /** Gives out the turns that have come. */
  advance(): void {
    const now = this.clock.now();
    this.turns = Math.min(this.turns + ((now - this.countedTo) * this.perMinute) / MINUTE, this.perMinute);
    this.countedTo = now;
    for (const member of this.waiting) {
      if (this.turns < 1) return;
      this.turns--;
      this.waiting.delete(member);
      member.rereads = true;
    }
  }
}
