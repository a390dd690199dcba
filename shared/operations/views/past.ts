import type { HistoryEntry, HistoryQuery } from '../../history/history.ts';
import type { Viewpoint } from '../fleet.ts';
import { findEntries, historyTrouble } from '../history.ts';

const ACTIONS_A_PAGE = 200;
/** Of one action, which has an entry for each Machine. */
const MOST_AT_ONE_TIME = 10_000;

export interface ActionLog {
  /** Newest first. If there are `more`, ask again with `until` before the last one's time. */
  entries: HistoryEntry[];
  more: boolean;
}

/** The history of what the viewpoint shows. */
async function findPast(runtime: Viewpoint, query: HistoryQuery): Promise<HistoryEntry[]> {
  const entries = await findEntries(runtime, query);
  return entries.filter(({ machine }) => !machine || runtime.apis.some(({ name }) => name === machine.api));
}

/** For a view that is worth showing without its history. */
export async function pastOrError(
  runtime: Viewpoint,
  query: HistoryQuery,
): Promise<{ entries: HistoryEntry[]; historyError?: string }> {
  try {
    return { entries: await findPast(runtime, query) };
  } catch (error) {
    return { entries: [], historyError: historyTrouble(error) };
  }
}

/** A page never ends within one action, whose entries share their time. */
export async function actionLog(runtime: Viewpoint, until?: number): Promise<ActionLog> {
  const kinds = ['action'] as const;
  const newest = await findPast(runtime, { kinds, until, limit: ACTIONS_A_PAGE });
  const edge = newest[ACTIONS_A_PAGE - 1]?.at;
  if (edge === undefined) return { entries: newest, more: false };
  const [last, older] = await Promise.all([
    findPast(runtime, { kinds, since: edge, until: edge, limit: MOST_AT_ONE_TIME }),
    findPast(runtime, { kinds, until: edge - 1, limit: 1 }),
  ]);
  return { entries: [...newest.filter(({ at }) => at > edge), ...last], more: older.length > 0 };
}
