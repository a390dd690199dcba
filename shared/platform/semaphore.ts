/** Lets a fixed number of holders in at once, in the order that they asked. */
export class Semaphore {
  private free: number;
  private readonly waiting = new Set<(admitted: boolean) => void>();

  constructor(size: number) {
    this.free = size;
  }

  get isFull(): boolean {
    return this.free === 0;
  }

  get waiters(): number {
    return this.waiting.size;
  }

  /** False if `giveUp` aborted first. Otherwise the caller must `release`. */
  acquire(giveUp?: AbortSignal): Promise<boolean> {
    if (giveUp?.aborted) return Promise.resolve(false);
    if (this.free > 0) {
      this.free--;
      return Promise.resolve(true);
    }
    return new Promise((resolve) => {
      this.waiting.add(resolve);
      giveUp?.addEventListener('abort', () => this.waiting.delete(resolve) && resolve(false), { once: true });
    });
  }

  release(): void {
    const [next] = this.waiting;
    if (!next) return void this.free++;
    this.waiting.delete(next);
    next(true);
  }
}
