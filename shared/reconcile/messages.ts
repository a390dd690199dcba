import * as z from 'zod';
import { DEAD_LETTER_KINDS, type DeadLetter, MachineRef, Time } from '../lifecycle/dead-letter.ts';
import { CredentialsRef } from '../lifecycle/record.ts';
import { Review } from '../lifecycle/review.ts';
import { SECOND } from '../platform/clock.ts';
import { MAX_DELAY_SECONDS, type Outgoing, type WorkQueue } from '../queue/queues.ts';
import { isObject, parseJson } from '../text/json.ts';
import { growable, readVersioned } from '../text/stored-format.ts';

export const MESSAGE_VERSION = 1;
export const MAX_MESSAGE_BYTES = 16 * 1024;

/** Only a wake-up: it holds no spec and no secret, and may be lost, repeated, late or out of order. */
const WakeUp = growable({
  v: z.literal(MESSAGE_VERSION),
  kind: z.literal('wake'),
  machine: MachineRef,
  why: z.enum(['change', 'continue', 'overdue', 'report', 'survey']),
  /** On a continuation: the record's chain number when it was sent. */
  chain: z.int().min(0).optional(),
  /** A Node that seems to be the Machine's, and is not linked to it yet. */
  node: z.string().optional(),
  /** Deliveries in a row that could not write to the Machine. */
  try: z.int().min(0),
});
export type WakeUp = z.infer<typeof WakeUp>;

/** The Machines of one namespace that name the same credentials. The optional keys only save reads. */
export const Tenant = growable({
  namespace: z.string(),
  credentials: CredentialsRef,
  /** How the stamps of its servers begin. */
  clusters: z.array(z.string()).optional(),
  /** Some may be older than their records, and have other stamps. */
  inherited: z.boolean().optional(),
  /** Of what its records say that a full list will show. */
  checksum: z.number().optional(),
  /** What its controls say of this cloud. Null: that it can be scanned. */
  blind: growable({ code: z.string(), since: Time }).nullish(),
});
export type Tenant = z.infer<typeof Tenant>;

/** Asks what has changed in the clouds of some tenants. */
const CloudScan = growable({
  v: z.literal(MESSAGE_VERSION),
  kind: z.literal('survey'),
  api: z.string(),
  ...Tenant.shape,
  /** More tenants, as `scanRequests` packs them. */
  others: z.string().optional(),
  full: z.boolean(),
  at: Time,
});
export type CloudScan = z.infer<typeof CloudScan>;

/** A MachineSet or template lacks the size of its Machines. */
const Capacity = growable({ v: z.literal(MESSAGE_VERSION), kind: z.literal('capacity'), template: MachineRef });
export type Capacity = z.infer<typeof Capacity>;

const Counts = z.record(z.string(), z.number());

/** A forwarder has just heard from the cluster, and says what it sees there. */
const Heartbeat = growable({
  v: z.literal(MESSAGE_VERSION),
  kind: z.literal('heartbeat'),
  fleet: growable({
    phases: Counts,
    problems: Counts,
    at: z.number().optional(),
    frozen: growable({ count: z.number(), nextEnd: z.number().optional() }).optional(),
  }).optional(),
  review: Review.optional(),
});
export type Heartbeat = z.infer<typeof Heartbeat>;

const Message = z.discriminatedUnion('kind', [WakeUp, CloudScan, Capacity, Heartbeat]);
export type Message = z.infer<typeof Message>;

const KINDS: readonly unknown[] = Message.options.map(({ shape }) => shape.kind.value);

export type ReceivedMessage = Message | { kind: 'newer'; version?: number } | { kind: 'unreadable'; why: string };

export function readMessage(body: string): ReceivedMessage {
  const json = parseJson(body);
  const read = readVersioned(json, MESSAGE_VERSION, Message);
  if (read.kind === 'newer') return read;
  if (body.length > MAX_MESSAGE_BYTES)
    return { kind: 'unreadable', why: `it is larger than ${MAX_MESSAGE_BYTES / 1024} KiB` };
  if (read.kind === 'read') return read.value;
  return isOfALaterKind(json) ? { kind: 'newer' } : { kind: 'unreadable', why: read.why };
}

/** A later release may add kinds without a new version. A dead letter that was put on a work queue is not one. */
function isOfALaterKind(json: unknown): boolean {
  if (!isObject(json) || json.v !== MESSAGE_VERSION || typeof json.kind !== 'string') return false;
  return ![...KINDS, ...DEAD_LETTER_KINDS].includes(json.kind);
}

export function wakeUp(machine: MachineRef, why: WakeUp['why'], chain?: number): WakeUp {
  return { v: MESSAGE_VERSION, kind: 'wake', machine, why, chain, try: 0 };
}

/** A longer delay than the queue allows makes the message early, and an early one is sent on again. */
export function outgoing(queue: WorkQueue, message: Message, delayMs = 0): Outgoing {
  const delaySeconds = Math.min(MAX_DELAY_SECONDS, Math.max(0, Math.ceil(delayMs / SECOND)));
  return { queue, body: JSON.stringify(message), delaySeconds };
}

export function outgoingDeadLetter(letter: DeadLetter): Outgoing {
  return { queue: 'dead-letter', body: JSON.stringify(letter) };
}
