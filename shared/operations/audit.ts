import * as z from 'zod';
import { TransientError } from '../errors/errors.ts';
import { HISTORY_VERSION, type HistoryEntry } from '../history/history.ts';
import type { Machine } from '../lifecycle/machine.ts';
import type { Runtime } from '../reconcile/runtime.ts';
import { groupedBy } from '../text/grouped.ts';
import { canonical, digest, unique } from '../text/json.ts';
import { messageOf } from '../text/plain.ts';

/** A freeze's reason is repeated in a condition of every Machine that it holds. */
export const MAX_REASON_LENGTH = 100;

const REVIEW = { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' };
const Review = z.object({ status: z.object({ userInfo: z.object({ username: z.string() }) }) });

export interface Actor {
  /** As Kubernetes knows them. */
  user: string;
  reason?: string;
  via: 'command' | 'console';
}

export type Verb =
  | 'redrive'
  | 'discard'
  | 'prune'
  | 'freeze'
  | 'unfreeze'
  | 'release'
  | 'take-back'
  | 'delete-orphans'
  | 'start'
  | 'reboot'
  | 'replace';

/** Tells of one change, once it is made. */
export type Did = (deed: Pick<HistoryEntry, 'namespace' | 'machine' | 'message' | 'serverId' | 'problem'>) => void;

export function about({ ref: { api, namespace, name }, uid }: Machine): Pick<HistoryEntry, 'namespace' | 'machine'> {
  return { namespace, machine: { api, name, uid } };
}

/** Whose credentials the runtime has. Before Kubernetes 1.28 the cluster does not say, which must stop no action. */
export async function whoAmI({ kube }: Runtime): Promise<string> {
  try {
    return (await kube.create({ ...REVIEW, plural: 'selfsubjectreviews' }, REVIEW, Review)).status.userInfo.username;
  } catch (error) {
    if (error instanceof TransientError) return 'unknown';
    throw error;
  }
}

/** An action that goes into the history, as far as it got: an entry for each Machine, server or namespace, at one time. */
export function audited<Report extends { warnings: string[] }>(
  runtime: Runtime,
  verb: Verb,
  work: (did: Did) => Promise<Report>,
): (actor: Actor) => Promise<Report> {
  return async (actor) => {
    const at = runtime.clock.now();
    const deeds: Parameters<Did>[0][] = [];
    const entries = (): HistoryEntry[] =>
      [...groupedBy(deeds, (deed) => canonical([deed.namespace, deed.machine, deed.serverId]))].map(
        ([subject, own]) => {
          const message = unique(own.map((deed) => deed.message)).join(' ');
          const id = digest([at, verb, actor, subject, message], 24);
          return { v: HISTORY_VERSION, id, at, kind: 'action', code: verb, ...own[0], message, ...actor };
        },
      );
    const report = await work((deed) => deeds.push(deed)).catch(async (error: unknown) => {
      const [warning] = await keep(runtime, entries());
      if (warning && error instanceof Error) error.message += ` ${warning}`;
      throw error;
    });
    return { ...report, warnings: [...report.warnings, ...(await keep(runtime, entries()))] };
  };
}

/** Returns a warning whatever goes wrong, since the change is made by now. */
async function keep({ history }: Runtime, entries: readonly HistoryEntry[]): Promise<string[]> {
  try {
    if (entries.length > 0) await history?.add(entries);
    return [];
  } catch (error) {
    return [`What was done is missing from the history. ${messageOf(error)}`];
  }
}
