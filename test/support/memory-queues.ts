import { type Clock, SECOND } from '../../shared/platform/clock.ts';
import type { Random } from '../../shared/platform/random.ts';
import { checkOutgoing, checkVisibility, DEAD_LETTER_RETENTION_MS } from '../../shared/queue/limits.ts';
import { Doorbell, longPoll } from '../../shared/queue/long-poll.ts';
import {
  type Delivery,
  type Depth,
  MAX_RECEIVES,
  type Outgoing,
  type QueueName,
  type Queues,
  type ReceiveOptions,
} from '../../shared/queue/queues.ts';
import { tenantOf } from '../../shared/queue/tenant.ts';
import { Timeline } from './timeline.ts';

export interface HeldMessage {
  readonly id: string;
  readonly body: string;
  readonly sentAt: number;
  readonly visibleAt: number;
  readonly receiveCount: number;
  /** Of the latest delivery. */
  readonly receipt?: string;
}

/** One queue. A change replaces the message, and its old place on the timeline is skipped when it comes up. */
class Lane {
  readonly messages = new Map<string, HeldMessage>();
  private readonly timeline = new Timeline<HeldMessage>();
  private readonly ready = new Map<string | undefined, HeldMessage[]>();
  private readonly inTurns: boolean;

  constructor(inTurns: boolean) {
    this.inTurns = inTurns;
  }

  put(message: HeldMessage): void {
    this.messages.set(message.id, message);
    this.timeline.add(message.visibleAt, message);
  }

  nextVisibleAt(): number {
    for (let next = this.timeline.first(); next && this.ready.size === 0; next = this.timeline.first()) {
      if (this.holds(next.value)) return next.at;
      this.timeline.dropFirst();
    }
    return this.ready.size > 0 ? 0 : Infinity;
  }

  /** Tenants take turns, and each one's messages keep their order. */
  takeNext(now: number): HeldMessage | undefined {
    for (let next = this.timeline.first(); next && next.at <= now; next = this.timeline.first()) {
      this.timeline.dropFirst();
      if (!this.holds(next.value)) continue;
      const tenant = this.inTurns ? tenantOf(next.value.body) : undefined;
      if (!this.ready.get(tenant)?.push(next.value)) this.ready.set(tenant, [next.value]);
    }
    for (const [tenant, line] of this.ready) {
      const message = line.shift()!;
      this.ready.delete(tenant);
      if (line.length > 0) this.ready.set(tenant, line);
      if (this.holds(message) && this.messages.delete(message.id)) return message;
    }
    return undefined;
  }

  private holds(message: HeldMessage): boolean {
    return this.messages.get(message.id) === message;
  }

  holding(receipt: string): HeldMessage | undefined {
    const message = this.messages.get(receipt.slice(0, receipt.indexOf('/')));
    return message?.receipt === receipt ? message : undefined;
  }
}

export class MemoryQueues implements Queues {
  private readonly clock: Clock;
  private readonly random: Random;
  private readonly doorbell = new Doorbell();
  private lanes: Partial<Record<QueueName, Lane>> = {};
  private closed = false;

  constructor({ clock, random }: { clock: Clock; random: Random }) {
    this.clock = clock;
    this.random = random;
  }

  send(messages: readonly Outgoing[]): Promise<void> {
    return this.whileOpen(() => {
      messages.forEach(checkOutgoing);
      const sentAt = this.clock.now();
      for (const { queue, body, delaySeconds = 0 } of messages) {
        const visibleAt = sentAt + delaySeconds * SECOND;
        this.put(queue, { id: this.random.hex(32), body, sentAt, visibleAt, receiveCount: 0 });
      }
    });
  }

  receive(queue: QueueName, options: ReceiveOptions): Promise<Delivery[]> {
    const polled = {
      name: queue,
      isClosed: () => this.closed,
      take: () => this.take(queue, options),
      nextLookAt: () => this.lane(queue).nextVisibleAt(),
    };
    return this.whileOpen(() => longPoll(this.clock, this.doorbell, polled, options));
  }

  remove(queue: QueueName, receipt: string): Promise<void> {
    return this.whileOpen(() => {
      const message = this.lane(queue).holding(receipt);
      if (message) this.lane(queue).messages.delete(message.id);
    });
  }

  putBack(queue: QueueName, receipt: string, delaySeconds: number): Promise<void> {
    return this.whileOpen(() => {
      checkVisibility(delaySeconds);
      const now = this.clock.now();
      const message = this.lane(queue).holding(receipt);
      if (message && message.visibleAt > now) this.put(queue, { ...message, visibleAt: now + delaySeconds * SECOND });
    });
  }

  depth(queue: QueueName): Promise<Depth> {
    return this.whileOpen(() => {
      const depth = { ready: 0, delayed: 0, inFlight: 0 };
      for (const { visibleAt, receipt } of this.peek(queue)) {
        depth[visibleAt <= this.clock.now() ? 'ready' : receipt ? 'inFlight' : 'delayed']++;
      }
      return depth;
    });
  }

  close(): void {
    this.closed = true;
    this.doorbell.ringAll();
  }

  /** Everything on a queue, visible or not, oldest first. It counts as no delivery. */
  peek(queue: QueueName): HeldMessage[] {
    const held = [...this.lane(queue).messages.values()].filter((message) => !this.hasExpired(queue, message));
    return held.sort((a, b) => a.sentAt - b.sentAt);
  }

  /** Loses every message on every queue. */
  wipe(): void {
    this.lanes = {};
  }

  private take(queue: QueueName, { max, visibilitySeconds }: ReceiveOptions): Delivery[] {
    const now = this.clock.now();
    const lane = this.lane(queue);
    const taken: HeldMessage[] = [];
    for (let next; taken.length < max && (next = lane.takeNext(now));) {
      if (queue !== 'dead-letter' && next.receiveCount >= MAX_RECEIVES) {
        this.put('dead-letter', { ...next, receiveCount: 0, receipt: undefined });
      } else if (!this.hasExpired(queue, next)) taken.push(next);
    }
    return taken.map(({ id, body, sentAt, receiveCount }) => {
      const delivery = { id, body, sentAt, receiveCount: receiveCount + 1, receipt: `${id}/${this.random.hex(12)}` };
      this.put(queue, { ...delivery, visibleAt: now + visibilitySeconds * SECOND });
      return delivery;
    });
  }

  private put(queue: QueueName, message: HeldMessage): void {
    this.lane(queue).put(message);
    this.doorbell.ring(queue, message.visibleAt);
  }

  private hasExpired(queue: QueueName, { sentAt }: HeldMessage): boolean {
    return queue === 'dead-letter' && sentAt <= this.clock.now() - DEAD_LETTER_RETENTION_MS;
  }

  private lane(queue: QueueName): Lane {
    return (this.lanes[queue] ??= new Lane(queue !== 'dead-letter'));
  }

  private async whileOpen<T>(work: () => T | Promise<T>): Promise<T> {
    if (this.closed) throw new Error('the queues are closed');
    return work();
  }
}
