import * as z from 'zod';
import { HOUR } from '../platform/clock.ts';
import { parseJson } from '../text/json.ts';
import { growable, readVersioned } from '../text/stored-format.ts';

export const HISTORY_VERSION = 1;
export const DEFAULT_HISTORY_DAYS = 30;
export const MAX_HISTORY_DAYS = 3650;
export const HISTORY_FILE = 'history.db';
export const DAY = 24 * HOUR;
/** The code of a Machine's last transition. */
export const GONE = 'Gone';
export const HISTORY_KINDS = ['transition', 'attempt', 'problem', 'letter', 'action'] as const;
export type HistoryKind = (typeof HISTORY_KINDS)[number];

/**
 * One thing that happened. It holds only what a status or a dead letter may hold, so no secret.
 *
 * A reader may rely on this much of transitions:
 * - There is one for each change of the phase that a Machine shows, and a last one, `Gone`. `Running` is ready.
 * - `from` is absent only where the Machine showed no phase before. Tell Machines apart by `uid`: names come again.
 * - Each has the set, server and addresses that the Machine had then, so `Gone` alone describes a deleted Machine.
 * - Any may be missing, and a Machine at rest has none. So count backwards from the live fleet, never up from zero:
 *   before a transition, its Machine was in `from`.
 */
export const HistoryEntry = growable({
  v: z.literal(HISTORY_VERSION),
  /** Of the entries that are added with one id, one is kept. */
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
  /** The id of a problem, or of a letter's problem. */
  problem: z.string().optional(),
  /** Of a problem: `open` or `resolved`. Of a letter: its kind. */
  state: z.string().optional(),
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

/**
 * It is never the truth. Both calls throw a TransientError when the store is down or full, and the lifecycle goes on.
 * A command's may also throw the UserError of queues that cannot be found, since the history lies beside them.
 */
export interface History {
  add(entries: readonly HistoryEntry[], signal?: AbortSignal): Promise<void>;
  /** Newest first, then by falling id, and none that is older than the store keeps. */
  find(query: HistoryQuery): Promise<HistoryEntry[]>;
  close(): void;
}

/** None for a text that is damaged, or of a later version. */
export function entriesIn(text: string): HistoryEntry[] {
  const read = readVersioned(parseJson(text), HISTORY_VERSION, HistoryEntry);
  return read.kind === 'read' ? [read.value] : [];
}

/** What `HistoryQuery.server` finds it by. */
export function serverNamesOf({ serverId, addresses = [] }: HistoryEntry): string[] {
  return [...new Set(serverId === undefined ? addresses : [serverId, ...addresses])];
}

export function matches(entry: HistoryEntry, query: HistoryQuery): boolean {
  const { namespaces, machineName, server, kinds, since = -Infinity, until = Infinity } = query;
  return (
    (namespaces?.includes(entry.namespace) ?? true) &&
    (kinds?.some((kind) => kind === entry.kind) ?? true) &&
    (machineName === undefined || machineName === entry.machine?.name) &&
    (server === undefined || serverNamesOf(entry).includes(server)) &&
    since <= entry.at &&
    entry.at <= until
  );
}

export function newestFirst(a: HistoryEntry, b: HistoryEntry): number {
  return b.at - a.at || (a.id < b.id ? 1 : -1);
}
