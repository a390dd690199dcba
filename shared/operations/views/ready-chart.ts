import type { HistoryEntry } from '../../history/history.ts';
import { shownPhase } from '../../lifecycle/conditions.ts';
import type { Machine } from '../../lifecycle/machine.ts';
import { HOUR, SECOND, timestamp } from '../../platform/clock.ts';

export const CHART_MS = 24 * HOUR;
export const MAX_TRANSITIONS = 20_000;
const MAX_POINTS = 240;

export interface ReadyPoint {
  at: string;
  ready: number;
  machines: number;
}

/** Walks back from the present through `transitions`, newest first. So one that was lost never bends the present. */
export function readyChart(
  machines: readonly Machine[],
  transitions: readonly HistoryEntry[],
  now: number,
): ReadyPoint[] {
  const phases = new Map<string, string>();
  let ready = 0;
  const set = (uid: string, phase: string | undefined): void => {
    ready += Number(phase === 'Running') - Number(phases.get(uid) === 'Running');
    if (phase === undefined) phases.delete(uid);
    else phases.set(uid, phase);
  };
  for (const machine of machines) set(machine.uid, shownPhase(machine));

  const oldest = transitions.at(-1)?.at ?? now;
  const first = machines.reduce((least, { createdAt }) => Math.min(least, createdAt), oldest) - SECOND;
  const start = transitions.length < MAX_TRANSITIONS ? Math.max(first, now - CHART_MS) : oldest;
  const step = Math.max(SECOND, (now - start) / MAX_POINTS);
  const points: ReadyPoint[] = [];
  let next = 0;
  for (let at = now; at > start - step; at -= step) {
    for (let entry; (entry = transitions[next]) && entry.at > at && at < now; next++) {
      if (entry.machine) set(entry.machine.uid, entry.from);
    }
    const later = points.at(-1);
    if (points.length > 1 && later?.ready === ready && later.machines === phases.size) points.pop();
    points.push({ at: timestamp(at), ready, machines: phases.size });
  }
  return points.reverse();
}
