import * as z from 'zod';
import { growable } from '../text/stored-format.ts';

export const HISTORY_VERSION = 1;
export const DEFAULT_HISTORY_DAYS = 30;
export const HISTORY_KINDS = ['transition', 'attempt', 'problem', 'letter', 'action'] as const;
export type HistoryKind = (typeof HISTORY_KINDS)[number];

/** One thing that happened. It holds only what a status or a dead letter may hold, so no secret. */
export const HistoryEntry = growable({
  v: z.literal(HISTORY_VERSION),
  /** An entry that is added twice is kept once. */
  id: z.string(),
  at: z.number(),
  /** One of `HISTORY_KINDS`, or a later release's. */
  kind: z.string(),
  namespace: z.string(),
  /** Absent where it is about a whole namespace. */
  machine: growable({ api: z.string(), name: z.string(), uid: z.string() }).optional(),
  /** Of a transition, the new phase, or `Gone`. Of an action, its verb. Otherwise a reason's or an event's code. */
  code: z.string(),
  message: z.string(),
  /** Of a transition: the phase before it, if there was one. */
  from: z.string().optional(),
  set: z.string().optional(),
  serverId: z.string().optional(),
  addresses: z.array(z.string()).optional(),
  requestId: z.string().optional(),
  problem: z.string().optional(),
  /** Of an action: the operator's name in Kubernetes, and why they did it. */
  user: z.string().optional(),
  reason: z.string().optional(),
  via: z.string().optional(),
});
export type HistoryEntry = z.infer<typeof HistoryEntry>;

/** An entry must match all that is given. */
export interface HistoryQuery {
  /** Absent: all. */
  namespaces?: readonly string[];
  machineName?: string;
  /** A server's id, or one of its addresses. */
  server?: string;
  kinds?: readonly HistoryKind[];
  /** Both inclusive, in milliseconds. */
  since?: number;
  until?: number;
  limit: number;
}

/** It is never the truth. Both calls throw a TransientError when the store is down or full, and the lifecycle goes on. */
export interface History {
  add(entries: readonly HistoryEntry[], signal?: AbortSignal): Promise<void>;
  /** Newest first, and none that is older than the store keeps. */
  find(query: HistoryQuery): Promise<HistoryEntry[]>;
  close(): void;
}
