import * as z from 'zod';
import { Reason } from '../errors/reason.ts';
import { MINUTE, SECOND } from '../platform/clock.ts';
import { growable } from '../text/stored-format.ts';
import { Candidate } from './candidates.ts';
import { Time } from './dead-letter.ts';

const REMEMBER_MS = 3 * MINUTE;
/** A probe that has shown nothing by then gives way to another. */
const PROBE_MS = 2 * MINUTE;
const MAX_PROBE_GAP_MS = 30 * SECOND;
const MAX_SHORTAGES = 100;

/** Nova lately found no host for a candidate. It is stored under the candidate's key. */
export const Shortage = Candidate.pick({ flavor: true, zone: true, group: true }).extend({
  /** As `secret/cloudName`. */
  cloud: z.string(),
  cause: Reason,
  since: Time,
  /** How many boots have found no room. */
  boots: z.int().min(0),
  lastAt: Time,
  lastMachine: z.string(),
  /** The one Machine that may try it now. */
  probe: growable({ machine: z.string(), at: Time }).optional(),
});
export type Shortage = z.infer<typeof Shortage>;
export type Shortages = Record<string, Shortage>;

export function currentShortages(stored: Shortages | undefined, now: number): Shortages {
  return Object.fromEntries(Object.entries(stored ?? {}).filter(([, shortage]) => isCurrent(shortage, now)));
}

export function forgottenAt({ lastAt, probe }: Shortage): number {
  return Math.max(lastAt, probe?.at ?? 0) + REMEMBER_MS;
}

/** When this Machine may send the one boot that finds out for all whether there is room again. */
export function probeDueAt({ probe, lastAt, boots }: Shortage, machine: string): number {
  if (probe) return probe.machine === machine ? 0 : probe.at + PROBE_MS;
  return lastAt + Math.min(SECOND * 2 ** boots, MAX_PROBE_GAP_MS);
}

export function withRefusal(
  shortages: Shortages,
  { key, flavor, zone, group }: Candidate,
  { cloud, cause, lastAt, lastMachine }: Pick<Shortage, 'cloud' | 'cause' | 'lastAt' | 'lastMachine'>,
): Shortages {
  const { [key]: known, ...others } = shortages;
  const shortage: Shortage = {
    ...{ flavor, zone, group, cloud, since: lastAt, ...known },
    ...{ cause, lastAt, lastMachine, boots: (known?.boots ?? 0) + 1 },
    probe: known?.probe?.machine === lastMachine ? undefined : known?.probe,
  };
  return { ...Object.fromEntries(Object.entries(others).slice(1 - MAX_SHORTAGES)), [key]: shortage };
}

function isCurrent(shortage: Shortage, now: number): boolean {
  const leftMs = forgottenAt(shortage) - now;
  // One from further ahead was noted before the clock was set back.
  return leftMs > 0 && leftMs <= 2 * REMEMBER_MS;
}
