import { type Clock, SECOND, steady } from '../platform/clock.ts';
import { checkReceiveOptions } from './limits.ts';
import type { Delivery, QueueName, ReceiveOptions } from './queues.ts';

/** Lets receivers sleep until something happens on their queue. */
export class Doorbell {
  private readonly sleepers = new Map<() => void, { queue: QueueName; until: number }>();

  /** Wakes those who would otherwise sleep past `visibleAt`. */
  ring(queue: QueueName, visibleAt: number): void {
    for (const [wake, sleeper] of this.sleepers) if (sleeper.queue === queue && visibleAt < sleeper.until) wake();
  }

  ringAll(): void {
    for (const wake of this.sleepers.keys()) wake();
  }

  async sleep(clock: Clock, queue: QueueName, until: number, signal?: AbortSignal): Promise<void> {
    const rung = new AbortController();
    // Without a reason, abort() spends most of its time on a stack trace.
    const wake = (): void => rung.abort('rung');
    this.sleepers.set(wake, { queue, until });
    signal?.addEventListener('abort', wake);
    await clock.sleep(until - clock.now(), rung.signal);
    signal?.removeEventListener('abort', wake);
    this.sleepers.delete(wake);
  }
}

export interface PolledQueue {
  name: QueueName;
  isClosed(): boolean;
  take(): Delivery[];
  /** When to look again if the doorbell stays silent. */
  nextLookAt(): number;
}

/** The waiting half of `Queues.receive`, for queues that are read synchronously. */
export async function longPoll(
  clock: Clock,
  doorbell: Doorbell,
  queue: PolledQueue,
  options: ReceiveOptions,
): Promise<Delivery[]> {
  checkReceiveOptions(options);
  const deadline = steady(clock).now() + options.waitSeconds * SECOND;
  while (!options.signal?.aborted && !queue.isClosed()) {
    const deliveries = queue.take();
    const leftMs = deadline - steady(clock).now();
    if (deliveries.length > 0 || leftMs <= 0) return deliveries;
    await doorbell.sleep(clock, queue.name, Math.min(clock.now() + leftMs, queue.nextLookAt()), options.signal);
  }
  return [];
}
