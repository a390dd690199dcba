import * as z from 'zod';
import { Reason, reason } from '../errors/reason.ts';
import { MINUTE, timestamp } from '../platform/clock.ts';
import { digest } from '../text/json.ts';
import { quoted } from '../text/plain.ts';
import { growable } from '../text/stored-format.ts';
import { Time } from './dead-letter.ts';
import { currentRecord, type Machine } from './machine.ts';
import { isOpen, Problem } from './problem.ts';
import type { CloudRecord, CredentialsRef } from './record.ts';
import { Shortage } from './shortages.ts';

export const CONTROLS_VERSION = 1;
export const BRAKE_WINDOW_MS = 10 * MINUTE;
const BRAKE_COUNT = 3;
const BRAKE_SHARE = 0.2;

/** Without `cloud`, the whole namespace. A cloud is a `cloudName`, or `secret/cloudName`. */
const Freeze = growable({
  cloud: z.string().optional(),
  reason: z.string().optional(),
  since: Time,
  /** When it ends by itself. Whoever loses this, or cannot read it, stays frozen. */
  until: Time.optional().catch(undefined),
});
export type Freeze = z.infer<typeof Freeze>;

const Brake = growable({
  /** The first credentials seen for it, as `secret/cloudName`. */
  cloud: z.string(),
  /** When each joined Machine was failed lately, by UID. */
  failed: z.record(z.string(), Time),
  /** It lets go by itself once no Machine has run into it for a whole window. */
  engaged: growable({ since: Time, lastHeldAt: Time, joined: z.number(), announced: z.boolean() }).optional(),
  /** An operator has looked, and wants the failures to go ahead. */
  waivedUntil: Time.optional(),
});
export type Brake = z.infer<typeof Brake>;

/** A MachineSet, MachineDeployment or control plane whose Machines fail before they ever work. */
const FailingSet = growable({
  api: z.string(),
  /** A digest of the spec that fails. */
  spec: z.string(),
  cause: Reason,
  key: z.string(),
  since: Time,
  failures: z.int().min(0),
  lastAt: Time,
  lastMachine: z.string(),
});
export type FailingSet = z.infer<typeof FailingSet>;

/** The consoles that were read for one set, by Machine. One without a fault is being read. */
const ConsoleReadings = z.record(z.string(), growable({ at: Time, fault: z.string().optional() }));
export type ConsoleReadings = z.infer<typeof ConsoleReadings>;

function expendable<T extends z.ZodType>(entry: T): z.ZodCatch<z.ZodOptional<z.ZodRecord<z.ZodString, T>>> {
  return z.record(z.string(), entry).optional().catch(undefined);
}

/** What every function in a namespace must agree on. It is kept in the cluster. */
export const Controls = growable({
  v: z.literal(CONTROLS_VERSION),
  freezes: z.array(Freeze).default([]),
  brakes: z.record(z.string(), Brake).default({}),
  /** The stock controller's Lease: we took it, or someone took it from us. */
  lease: z.enum(['held', 'lost']).optional(),
  /** The whole namespace was handed to another controller. */
  released: z.literal(true).optional(),
  // What follows can all be found out again, so damage to it must not count as a freeze.
  problems: expendable(Problem),
  /** The clouds that cannot be scanned, by `secret/cloudName`. */
  blindClouds: expendable(growable({ cause: Reason, since: Time })),
  failingSets: expendable(FailingSet),
  shortages: expendable(Shortage),
  consoles: expendable(ConsoleReadings),
  /** The Machines that are being repaired or replaced, by name. */
  turns: expendable(growable({ until: Time, controlPlane: z.boolean().optional() })),
  /** The ids of the dead letters that Machines have sent about each problem. */
  letters: expendable(growable({ ids: z.array(z.string()), at: Time })),
  /** The cluster's last refusal of a write to a Machine, which that Machine may be unable to show. */
  refusal: growable({ cause: Reason, at: Time }).optional().catch(undefined),
});
export type Controls = z.infer<typeof Controls>;

export const NO_CONTROLS: Controls = { v: CONTROLS_VERSION, freezes: [], brakes: {} };

export function cloudKey({ authUrl, region, projectId }: Omit<CloudRecord, 'credentials'>): string {
  return digest([authUrl, region, projectId], 12);
}

export function cloudLabel({ secret, cloudName }: CredentialsRef): string {
  return `${secret}/${cloudName}`;
}

/** Of the credentials that the Machine's server is watched with. */
export function cloudLabelOf(machine: Machine): string | undefined {
  const credentials = currentRecord(machine)?.cloud?.credentials;
  return credentials && cloudLabel(credentials);
}

/** Whether `cloud`, as an operator typed it, means the cloud with this `secret/cloudName` label. */
export function namesCloud(cloud: string, label: string): boolean {
  return cloud === label || cloud === label.slice(label.indexOf('/') + 1);
}

export function hasEnded({ until = Infinity }: Freeze, now: number): boolean {
  return until <= now;
}

export function withoutEnded(controls: Controls, now: number): Controls {
  return { ...controls, freezes: controls.freezes.filter((freeze) => !hasEnded(freeze, now)) };
}

/** Of the freezes that cover these credentials, the one that lasts longest. */
export function freezeOn(
  { freezes }: Controls,
  credentials: readonly (CredentialsRef | undefined)[],
): Freeze | undefined {
  const covering = freezes.filter(
    ({ cloud }) => cloud === undefined || credentials.some((ref) => ref && namesCloud(cloud, cloudLabel(ref))),
  );
  const last = Math.max(...covering.map(({ until = Infinity }) => until));
  return covering.find(({ until = Infinity }) => until === last);
}

export function freezeReason({ cloud, since, until, reason: why }: Freeze): Reason {
  const what = cloud === undefined ? 'This namespace' : `Cloud ${quoted(cloud)}`;
  const end = until === undefined ? '' : ` The freeze ends at ${timestamp(until)}.`;
  return reason('Frozen', `${what} has been frozen since ${timestamp(since)}${why ? `: ${quoted(why)}` : ''}.${end}`);
}

export function isEngaged(brake: Brake | undefined, now: number): boolean {
  return brake?.engaged !== undefined && now - brake.engaged.lastHeldAt < BRAKE_WINDOW_MS;
}

export function brakeReason({ cloud, engaged }: Brake): Reason {
  return reason(
    'FailureBrake',
    `More than ${BRAKE_COUNT} and more than ${BRAKE_SHARE * 100}% of the ${engaged?.joined} joined Machines on cloud ${quoted(cloud)} ` +
      `lost their servers within ${BRAKE_WINDOW_MS / MINUTE} minutes. The cloud may be wrong, so no more are failed.`,
  );
}

/** The brake after one more joined Machine asks to fail. That may go ahead unless the result is engaged. */
export async function afterFailure(
  brake: Brake,
  uid: string,
  now: number,
  countJoined: (failed: string[]) => Promise<number>,
): Promise<Brake> {
  if (brake.engaged && isEngaged(brake, now)) {
    return now - brake.engaged.lastHeldAt < MINUTE
      ? brake
      : { ...brake, engaged: { ...brake.engaged, lastHeldAt: now } };
  }
  const recent = Object.fromEntries(Object.entries(brake.failed).filter(([, at]) => now - at < BRAKE_WINDOW_MS));
  if (now < (brake.waivedUntil ?? 0)) return brake;
  const failed = { [uid]: now, ...recent };
  const count = Object.keys(failed).length;
  const joined = count > BRAKE_COUNT ? await countJoined(Object.keys(failed)) : Infinity;
  const calm = { ...brake, engaged: undefined, waivedUntil: undefined };
  if (uid in recent || count <= joined * BRAKE_SHARE) return { ...calm, failed };
  return { ...calm, failed: recent, engaged: { since: now, lastHeldAt: now, joined, announced: false } };
}

/** The entries that `keep` accepts. Undefined for none, so that the controls of a calm namespace stay small. */
export function kept<T>(
  entries: Record<string, T> | undefined,
  keep: (entry: T, key: string) => boolean,
): Record<string, T> | undefined {
  const rest = Object.entries(entries ?? {}).filter(([key, entry]) => keep(entry, key));
  return rest.length > 0 ? Object.fromEntries(rest) : undefined;
}

/** A namespace that was released is another controller's concern. */
export function openProblems({ problems = {}, released }: Controls): [string, Problem][] {
  return released ? [] : Object.entries(problems).filter(([, problem]) => isOpen(problem));
}
