import type { HistoryEntry } from '../../history/history.ts';
import type { Machine } from '../../lifecycle/machine.ts';
import type { Explanation } from '../explain/explanation.ts';
import { readFleet, type Viewpoint } from '../fleet.ts';
import { pastOrError } from './past.ts';

const MAX_ENTRIES = 500;

export interface MachinePage {
  /** Absent for a Machine that is gone. */
  explanation?: Explanation;
  /** Newest first. */
  history: HistoryEntry[];
  historyError?: string;
}

/** Of the Machine of that name in the viewpoint's namespace. Undefined if there is known to have been none. */
export async function machinePage(
  runtime: Viewpoint,
  name: string,
  explain: (machine: Machine) => Promise<Explanation>,
): Promise<MachinePage | undefined> {
  const member = (await readFleet(runtime)).find(({ machine }) => machine.ref.name === name);
  const [explanation, { entries, historyError }] = await Promise.all([
    member && explain(member.machine),
    pastOrError(runtime, { machineName: name, limit: MAX_ENTRIES }),
  ]);
  return member || entries.length > 0 || historyError ? { explanation, history: entries, historyError } : undefined;
}
