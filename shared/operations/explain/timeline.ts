import * as z from 'zod';
import { TransientError } from '../../errors/errors.ts';
import type { HistoryEntry } from '../../history/history.ts';
import { EVENTS, type KubeObject } from '../../kubernetes/objects.ts';
import { currentRecord } from '../../lifecycle/machine.ts';
import { StoredCondition } from '../../machines/conditions.ts';
import type { MachineView } from '../../machines/machine-api.ts';
import { SECOND, timestamp } from '../../platform/clock.ts';
import type { Runtime } from '../../reconcile/runtime.ts';
import { entryText, historyTrouble } from '../history.ts';
import { pastOf, uidsOf } from './lives.ts';

/** An event is sent just after the write that the history keeps. */
const SAME_MOMENT_MS = 10 * SECOND;

export interface Moment {
  at: string;
  source: 'object' | 'record' | 'condition' | 'event' | 'history';
  what: string;
  /** An event that says what an entry of the history says. */
  repeats?: true;
}

const Text = z.string().nullish();
const Event = z.object({
  reason: Text,
  message: Text,
  lastTimestamp: Text,
  eventTime: Text,
  metadata: z.object({ creationTimestamp: Text }),
});
const WithConditions = z.object({ status: z.object({ conditions: z.array(StoredCondition) }) });

export function conditionsOf(object: KubeObject): StoredCondition[] {
  return WithConditions.safeParse(object).data?.status.conditions ?? [];
}

/** Oldest first. */
export function momentsOf(entries: readonly HistoryEntry[]): Moment[] {
  return entries
    .toSorted((a, b) => a.at - b.at)
    .map((entry) => ({ at: timestamp(entry.at), source: 'history', what: entryText(entry) }));
}

/** Oldest first. The controller's own role may not list events. They and the history are left out if they cannot be read. */
export async function timelineOf(
  runtime: Runtime,
  { object, machine }: MachineView,
): Promise<{ timeline: Moment[]; warnings: string[]; eventsError?: string; historyError?: string }> {
  const moments: (Omit<Moment, 'at'> & { ms: number })[] = [];
  const add = (
    source: Moment['source'],
    at: number | string | null | undefined,
    what: string,
    more?: Pick<Moment, 'repeats'>,
  ): void => {
    const ms = typeof at === 'number' ? at : Date.parse(at ?? '');
    if (!Number.isNaN(ms)) moments.push({ ms: Date.parse(timestamp(ms)), source, what, ...more });
  };
  const { attempt, provisionedAt, drain, waitingOn, lastAttemptError, failure } = currentRecord(machine) ?? {};
  add('object', machine.createdAt, 'The Machine was created');
  add('record', attempt?.bootAt, 'The boot was sent');
  add('record', provisionedAt, 'The server came up');
  add('object', object.metadata.deletionTimestamp, 'Its deletion was asked for');
  add('record', drain?.since, 'The drain began');
  add('record', lastAttemptError?.since, `An attempt was given up: ${lastAttemptError?.cause.code}`);
  add('record', waitingOn?.since, `It began to wait: ${waitingOn?.cause.code}`);
  add('record', failure?.since, `It failed: ${failure?.cause.code}`);
  for (const { type, status, reason, lastTransitionTime } of conditionsOf(object)) {
    add('condition', lastTransitionTime, `${type}=${status}${typeof reason === 'string' ? ` (${reason})` : ''}`);
  }

  const { entries = [], ...past } = runtime.history
    ? await pastOf(runtime, machine.ref, uidsOf(machine)).catch((error: unknown) => ({
        entries: [],
        historyError: historyTrouble(error),
      }))
    : {};
  for (const { at, what } of momentsOf(entries)) add('history', at, what);

  let eventsError: string | undefined;
  try {
    const query = { fieldSelector: `involvedObject.uid=${object.metadata.uid}` };
    for (const event of await runtime.kube.list({ ...EVENTS, namespace: machine.ref.namespace }, Event, query)) {
      const at = event.lastTimestamp ?? event.eventTime ?? event.metadata.creationTimestamp;
      const repeats = entries.some((entry) => saysTheSame(event, Date.parse(at ?? ''), entry)) || undefined;
      add('event', at, [event.reason, event.message].filter(Boolean).join(': '), { repeats });
    }
  } catch (error) {
    if (!(error instanceof TransientError)) throw error;
    eventsError = error.message;
  }
  const timeline = moments.sort((a, b) => a.ms - b.ms).map(({ ms, ...moment }) => ({ at: timestamp(ms), ...moment }));
  return { warnings: [], ...past, timeline, eventsError };
}

function saysTheSame({ reason, message }: z.infer<typeof Event>, at: number, entry: HistoryEntry): boolean {
  const isAlike = reason === entry.code || (!!message && entry.message.includes(message));
  return isAlike && Math.abs(at - entry.at) <= SAME_MOMENT_MS;
}
