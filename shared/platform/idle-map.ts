import { type Clock, steady } from './clock.ts';

/** A map of any size, which makes room by forgetting what has not been used for `keepMs`. */
export class IdleMap<Value> {
  private readonly clock: Clock;
  private readonly keepMs: number;
  /** The least recently used comes first. */
  private readonly entries = new Map<string, { value: Value; usedAt: number }>();

  constructor(clock: Clock, keepMs: number) {
    this.clock = steady(clock);
    this.keepMs = keepMs;
  }

  get(key: string): Value | undefined {
    const value = this.entries.get(key)?.value;
    if (value !== undefined) this.set(key, value);
    return value;
  }

  set(key: string, value: Value): Value {
    const now = this.clock.now();
    if (!this.entries.delete(key)) {
      for (const [old, { usedAt }] of this.entries) {
        if (now - usedAt < this.keepMs) break;
        this.entries.delete(old);
      }
    }
    this.entries.set(key, { value, usedAt: now });
    return value;
  }

  obtain(key: string, make: () => Value): Value {
    return this.get(key) ?? this.set(key, make());
  }
}
