import { isIP, SocketAddress } from 'node:net';
import { TransientError } from '../errors/errors.ts';
import type { HistoryEntry, HistoryQuery } from '../history/history.ts';
import { serverIdIn } from '../kubernetes/nodes.ts';
import { isObjectName } from '../kubernetes/objects.ts';
import { timestamp } from '../platform/clock.ts';
import { UserError } from '../platform/user-error.ts';
import type { Runtime } from '../reconcile/runtime.ts';
import { quoted } from '../text/plain.ts';
import { isVisible, scopedTo, type Viewpoint } from './fleet.ts';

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

/** Refuses what can name no Machine and no server, since finding nothing would say that nothing happened. */
export function scopedToSubject(runtime: Runtime, typed: string | undefined): Runtime {
  if (typed === undefined || serverNameIn(typed)) return runtime;
  if (typed.split('/').every(isObjectName)) return scopedTo(runtime, [typed]);
  throw new UserError(`${quoted(typed)} is no Machine's NAME or NAMESPACE/NAME, and no server's id or address.`);
}

/** Of `NAME` or `NAMESPACE/NAME`. */
export function machineQuery(typed: string): Pick<HistoryQuery, 'machineName' | 'namespaces'> {
  const [machineName, namespace] = typed.split('/').reverse();
  return { machineName, ...(namespace !== undefined && { namespaces: [namespace] }) };
}

/** Newest first, and only of the namespaces that the viewpoint shows. */
export async function findEntries(runtime: Viewpoint, query: HistoryQuery): Promise<HistoryEntry[]> {
  const { history, namespace, only } = runtime;
  if (!history) throw new UserError('No history is kept.');
  const wanted = query.namespaces ?? (namespace === undefined ? only && [...only] : [namespace]);
  const namespaces = wanted?.filter((one) => one === (namespace ?? one) && isVisible(runtime, one));
  return namespaces?.length === 0 ? [] : history.find({ ...query, namespaces });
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
export function entryText({ kind, code, message, state, user, reason }: Omit<HistoryEntry, 'at'>): string {
  if (kind === 'letter') return `${code} (${state} letter): ${message}`;
  if (kind === 'transition' && message.toLowerCase().endsWith(` is ${code.toLowerCase()}.`)) return message;
  return `${code}${user ? ` by ${user}` : ''}${reason ? ` (${reason})` : ''}: ${message}`;
}
