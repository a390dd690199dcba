import type { HistoryEntry, HistoryQuery } from '../../history/history.ts';
import type { Machine } from '../../lifecycle/machine.ts';
import type { Runtime } from '../../reconcile/runtime.ts';
import { counted } from '../../text/counted.ts';
import { groupedBy } from '../../text/grouped.ts';
import { findEntries } from '../history.ts';

const MOST_ENTRIES = 1000;

/** What the history has of one Machine. A later one may have the same name. */
export interface Life {
  api: string;
  namespace: string;
  name: string;
  uid: string;
  /** Its last. */
  serverId?: string;
  /** Newest first. */
  entries: [HistoryEntry, ...HistoryEntry[]];
}

/** The latest first. */
export async function findLives(runtime: Runtime, query: Omit<HistoryQuery, 'limit'>): Promise<Life[]> {
  const found = await findEntries(runtime, { ...query, limit: MOST_ENTRIES });
  const lives = [...groupedBy(found, ({ machine }) => machine?.uid).values()].flatMap((entries): Life[] => {
    const [{ machine, namespace }] = entries;
    const serverId = entries.find((entry) => entry.serverId)?.serverId;
    return machine?.uid ? [{ ...machine, namespace, serverId, entries }] : [];
  });
  // Its letter may be removed long after a Machine has gone.
  const lastSeen = ({ entries }: Life): number => entries.find(({ kind }) => kind !== 'action')?.at ?? 0;
  return lives.sort((a, b) => lastSeen(b) - lastSeen(a));
}

/** A Machine that was moved or restored has had two. */
export function uidsOf({ uid, stored }: Machine): string[] {
  return stored.kind === 'read' ? [uid, stored.record.owner.uid] : [uid];
}

/** The entries of one Machine, newest first, and a warning if others have had its name. */
export async function pastOf(
  runtime: Runtime,
  { namespace, name }: Pick<Life, 'namespace' | 'name'>,
  uids: readonly string[],
): Promise<{ entries: HistoryEntry[]; warnings: string[] }> {
  const lives = await findLives(runtime, { namespaces: [namespace], machineName: name });
  const own = lives.filter(({ uid }) => uids.includes(uid));
  const others = lives.length - own.length;
  const warning = `The history has ${counted(others, 'other Machine')} of this name, left out here. "machineq history" shows them.`;
  return { entries: own.flatMap(({ entries }) => entries), warnings: others > 0 ? [warning] : [] };
}
