import { TransientError } from '../errors/errors.ts';
import { backoffMs } from '../platform/backoff.ts';
import { type Clock, MINUTE, SECOND, steady } from '../platform/clock.ts';
import type { Log } from '../platform/log.ts';
import type { Random } from '../platform/random.ts';
import { Busy, Expired, type KubeClient, NotServed, type Query } from './client.ts';
import { KubeObject, type Target } from './objects.ts';

const RELIST_MS = 10 * MINUTE;
const WATCH_SECONDS = 45;
const MAX_PAUSE_MS = 15 * SECOND;
const QUIET_TRIES_WHEN_BUSY = 4;

export interface Follower {
  changed(key: string, object: KubeObject): void;
  removed(key: string): void;
  /** The view is current. `afterGap`: it was not for a while, or this is the first list. */
  current?(afterGap: boolean): void;
  /** The view is not current, and will not be before the next `current`. */
  failed?(error: TransientError): void;
  /** With this, a cluster that lacks the kind is no error. */
  absent?(): void;
}

/** Lists, then watches, until `signal` aborts. It outlasts broken watches and outages, and relists now and then. */
export async function follow(
  { kube, clock: wall, random, log }: { kube: KubeClient; clock: Clock; random: Random; log: Log },
  target: Target,
  query: Query,
  follower: Follower,
  signal: AbortSignal,
): Promise<void> {
  const clock = steady(wall);
  const keyOf = ({ metadata }: KubeObject): string =>
    `${target.plural}.${target.apiVersion.split('/')[0]}/${metadata.namespace ?? ''}/${metadata.name}`;
  let known = new Set<string>();
  let version: string | undefined;
  let relistAt = 0;
  let failures = 0;
  let busyTries = 0;
  let gap = true;

  const list = async (): Promise<string> => {
    const seen = new Set<string>();
    const listed = await kube.eachPage(target, KubeObject, query, (objects) => {
      for (const object of objects) {
        seen.add(keyOf(object));
        known.add(keyOf(object));
        follower.changed(keyOf(object), object);
      }
    });
    for (const key of known) if (!seen.has(key)) follower.removed(key);
    known = seen;
    relistAt = clock.now() + RELIST_MS;
    return listed;
  };

  while (!signal.aborted) {
    const began = clock.now();
    try {
      if (version === undefined || began >= relistAt) version = await list();
      follower.current?.(gap);
      gap = false;
      for await (const event of kube.watch(target, { ...query, resourceVersion: version }, WATCH_SECONDS, signal)) {
        version = event.object.metadata.resourceVersion;
        if (event.type === 'BOOKMARK') continue;
        const key = keyOf(event.object);
        known[event.type === 'DELETED' ? 'delete' : 'add'](key);
        if (event.type === 'DELETED') follower.removed(key);
        else follower.changed(key, event.object);
      }
      failures = busyTries = 0;
    } catch (error) {
      if (signal.aborted) return;
      if (error instanceof NotServed && follower.absent) {
        version = undefined;
        for (const key of known) follower.removed(key);
        known.clear();
        follower.absent();
        await clock.sleep(MINUTE, signal);
        continue;
      }
      // Routine after the API server starts. Nothing is missed, and a list would only add to its load.
      if (error instanceof Busy && busyTries < QUIET_TRIES_WHEN_BUSY) {
        const asked = backoffMs(busyTries++, random.fraction(), error.retryAfterMs);
        await clock.sleep(Math.min(asked, MAX_PAUSE_MS), signal);
        continue;
      }
      if (!(error instanceof TransientError || error instanceof Expired)) throw error;
      if (error instanceof TransientError)
        log.warn({ code: error.code }, `Watching ${target.plural}: ${error.message}`);
      // A watch that ran for a while before it broke is no sign of an outage.
      failures = clock.now() - began > 5 * SECOND && failures < 2 ? 1 : failures + 1;
      gap ||= failures > 2;
      if (error instanceof TransientError && (version === undefined || failures > 1)) follower.failed?.(error);
      version = undefined;
    }
    const pause =
      failures > 1 ? Math.min(backoffMs(failures - 1, random.fraction()), MAX_PAUSE_MS) : began + SECOND - clock.now();
    if (pause > 0) await clock.sleep(pause, signal);
  }
}
