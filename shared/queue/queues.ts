export const WORK_QUEUES = ['create', 'poll', 'delete', 'retry'] as const;
export const QUEUE_NAMES = [...WORK_QUEUES, 'dead-letter'] as const;
export type WorkQueue = (typeof WORK_QUEUES)[number];
export type QueueName = (typeof QUEUE_NAMES)[number];

/** SQS's limits, which every implementation keeps. */
export const MAX_DELAY_SECONDS = 900;
export const MAX_BODY_BYTES = 2 ** 20;
export const MAX_BATCH = 10;
export const DEAD_LETTER_RETENTION_DAYS = 14;
/** A work message received this often and never removed moves, unchanged, to the dead-letter queue. */
export const MAX_RECEIVES = 5;

export interface Outgoing {
  queue: QueueName;
  body: string;
  /** Whole seconds, from 0 to MAX_DELAY_SECONDS. */
  delaySeconds?: number;
  /** It adds nothing to an equal message that is still waiting, so the queue may leave it out. */
  repeatable?: boolean;
}

export interface Delivery {
  id: string;
  /** Valid for this delivery only. */
  receipt: string;
  body: string;
  sentAt: number;
  receiveCount: number;
}

export interface ReceiveOptions {
  /** From 1 to MAX_BATCH. */
  max: number;
  /** How long to wait for a first message, from 0 to 20. */
  waitSeconds: number;
  visibilitySeconds: number;
  /** Ends the wait with no messages. */
  signal?: AbortSignal;
}

export interface Depth {
  ready: number;
  delayed: number;
  inFlight: number;
}

/** The five queues. Delivery is at least once and in no promised order. */
export interface Queues {
  /** Takes any number of messages. Throws unless every one was accepted; some may have been. */
  send(messages: readonly Outgoing[], signal?: AbortSignal): Promise<void>;
  receive(queue: QueueName, options: ReceiveOptions): Promise<Delivery[]>;
  remove(queue: QueueName, receipt: string): Promise<void>;
  /** Makes a received message visible again after `delaySeconds`. */
  putBack(queue: QueueName, receipt: string, delaySeconds: number): Promise<void>;
  depth(queue: QueueName): Promise<Depth>;
  close(): void;
}

/** The same queues, with another way to send. */
export function withSend(queues: Queues, send: Queues['send']): Queues {
  return {
    send,
    receive: (queue, options) => queues.receive(queue, options),
    remove: (queue, receipt) => queues.remove(queue, receipt),
    putBack: (queue, receipt, delaySeconds) => queues.putBack(queue, receipt, delaySeconds),
    depth: (queue) => queues.depth(queue),
    close: () => queues.close(),
  };
}
