import { type QueueContents, readDeadLetters } from '../../../shared/operations/dead-letters/queue.ts';
import { MINUTE, SECOND } from '../../../shared/platform/clock.ts';
import type { Depth } from '../../../shared/queue/queues.ts';
import type { Runtime } from '../../../shared/reconcile/runtime.ts';

/** A reading hides the letters, so the next one waits this many times as long as it took. */
const REST_FACTOR = 10;
const LEAST_REST_MS = 10 * SECOND;

export interface Reading extends QueueContents {
  readAt: number;
  restMs: number;
}

/** One reading of the dead-letter queue for all viewers. Only a viewer's request renews it. */
export class LetterReading {
  private last: Reading | undefined;
  private underWay: Promise<Reading> | undefined;

  async read(runtime: Runtime, { ready, inFlight }: Depth): Promise<Reading> {
    const { last } = this;
    if (last) {
      const age = Math.abs(runtime.clock.now() - last.readAt);
      // Letters in flight are another reader's, who goes first. One may have come for one that went, so age counts too.
      const isOutdated =
        inFlight > 0 ? age >= 5 * MINUTE : ready !== last.messages.length || last.unseen > 0 || age >= MINUTE;
      if (age < last.restMs || !isOutdated) return last;
    }
    return (this.underWay ??= this.renew(runtime).finally(() => (this.underWay = undefined)));
  }

  private async renew(runtime: Runtime): Promise<Reading> {
    const began = runtime.clock.now();
    const contents = await readDeadLetters(runtime);
    const readAt = runtime.clock.now();
    return (this.last = { ...contents, readAt, restMs: Math.max(LEAST_REST_MS, REST_FACTOR * (readAt - began)) });
  }
}
