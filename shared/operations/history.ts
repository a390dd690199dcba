import { isIP, SocketAddress } from 'node:net';
import { TransientError } from '../errors/errors.ts';
import type { HistoryEntry, HistoryQuery } from '../history/history.ts';
import { serverIdIn } from '../kubernetes/nodes.ts';
import { timestamp } from '../platform/clock.ts';
import { UserError } from '../platform/user-error.ts';
import type { Runtime } from '../reconcile/runtime.ts';

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

export interface HistoryReport {
  /** The latest that match, oldest first. */
  entries: (Omit<HistoryEntry, 'at'> & { at: string })[];
  /** Earlier ones match too. */
  more: boolean;
}

type Criteria = Pick<HistoryQuery, 'kinds' | 'since' | 'limit'>;

/** A server's id, a provider id or an address, as the cloud spells it. Undefined for any other text. */
export function serverNameIn(typed: string): string | undefined {
  const text = typed.trim().toLowerCase();
  const address = text.replace(/^\[(.*)\]$/, '$1').replace(/\/\d{1,3}$/, '');
  if (isIP(address) === 6) return new SocketAddress({ address, family: 'ipv6' }).address;
  return isIP(address) ? address : UUID.test(text) ? text : serverIdIn(text);
}

/** Of `NAME` or `NAMESPACE/NAME`. */
export function machineQuery(typed: string): Pick<HistoryQuery, 'machineName' | 'namespaces'> {
  const [machineName, namespace] = typed.split('/').reverse();
  return { machineName, ...(namespace !== undefined && { namespaces: [namespace] }) };
}

/** Newest first, and never from outside the runtime's namespace. */
export async function findEntries({ history, namespace }: Runtime, query: HistoryQuery): Promise<HistoryEntry[]> {
  if (!history) throw new UserError('No history is kept.');
  if (namespace === undefined) return history.find(query);
  return query.namespaces?.includes(namespace) === false ? [] : history.find({ ...query, namespaces: [namespace] });
}

/** Why the history could not be used, for those who can do without it. Any other error is thrown again. */
export function historyTrouble(error: unknown): string {
  if (error instanceof TransientError || error instanceof UserError) return error.message;
  throw error;
}

/** `typed` is a Machine, or else one of its server's names. */
export async function readHistory(
  runtime: Runtime,
  typed: string | undefined,
  { limit, ...criteria }: Criteria,
): Promise<HistoryReport> {
  const find = (subject: Partial<HistoryQuery>): Promise<HistoryEntry[]> =>
    findEntries(runtime, { ...criteria, ...subject, limit: limit + 1 });
  const server = typed && serverNameIn(typed);
  const ofServer = server ? await find({ server }) : [];
  const found = ofServer.length > 0 ? ofServer : await find(typed === undefined ? {} : machineQuery(typed));
  const entries = found.slice(0, limit).map((entry) => ({ ...entry, at: timestamp(entry.at) }));
  return { entries: entries.reverse(), more: found.length > limit };
}

/** What happened, and who did it. */
export function entryText({ code, message, user, reason }: Omit<HistoryEntry, 'at'>): string {
  return `${code}${user ? ` by ${user}` : ''}${reason ? ` (${reason})` : ''}: ${message}`;
}
