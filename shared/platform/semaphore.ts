type Admit = (admitted: boolean) => void;

/** Lets a fixed number of holders in at once. Lines take turns, and each keeps the order in which it was joined. */
export class Semaphore {
  private free: number;
  private readonly lines = new Map<string, Set<Admit>>();

  constructor(size: number) {
    this.free = size;
  }

  /** False if `giveUp` aborted first. Otherwise the caller must `release`. */
  acquire(giveUp?: AbortSignal, lineName = ''): Promise<boolean> {
    if (giveUp?.aborted) return Promise.resolve(false);
    if (this.free > 0) {
      this.free--;
      return Promise.resolve(true);
    }
    const line = this.lines.get(lineName) ?? new Set();
    this.lines.set(lineName, line);
    return new Promise((resolve) => {
      line.add(resolve);
      giveUp?.addEventListener('abort', () => line.delete(resolve) && resolve(false), { once: true });
    });
  }

  release(): void {
    for (const [name, line] of this.lines) {
      const [next] = line;
      this.lines.delete(name);
      if (!next) continue;
      line.delete(next);
      if (line.size > 0) this.lines.set(name, line);
      return next(true);
    }
    this.free++;
  }
}
