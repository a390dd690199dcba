import { type Clock, MINUTE, SECOND } from '../../platform/clock.ts';
import { NoAnswer } from '../../platform/transport.ts';
import { LineChannel } from '../line-channel.ts';
import { apiVersionOf, type Kind } from './kinds.ts';
import type { KubeObject } from './objects.ts';
import { inVersion, type Route } from './route.ts';
import { type Filter, filterFor } from './selectors.ts';
import { ApiError, badRequest } from './status.ts';
import type { Change, Store } from './store.ts';

const BOOKMARK_INTERVAL_MS = MINUTE;
const DEFAULT_TIMEOUT_SECONDS = 1800;

interface Watch {
  kind: Kind;
  channel: LineChannel;
  pass(change: Change): void;
}

/** The open watches. */
export class Watches {
  private readonly open = new Set<Watch>();
  private readonly store: Store;
  private readonly clock: Clock;

  constructor(store: Store, clock: Clock) {
    this.store = store;
    this.clock = clock;
    store.subscribe((change) => {
      for (const watch of this.open) if (watch.kind.id === change.kind.id) watch.pass(change);
    });
  }

  get count(): number {
    return this.open.size;
  }

  start(kind: Kind, route: Route, present: (object: KubeObject) => unknown): LineChannel {
    const wanted = filterFor(kind, route.namespace, route.query);
    const from = Number(route.query.get('resourceVersion'));
    if (!Number.isInteger(from)) throw badRequest('resourceVersion is not a number');
    if (from > 0 && from < this.store.oldestRevision) {
      const expired = new ApiError(410, 'Expired', `too old resource version: ${from} (${this.store.oldestRevision})`);
      return LineChannel.of(JSON.stringify({ type: 'ERROR', object: expired.toStatus() }));
    }

    const channel = new LineChannel();
    const emit = (type: Change['type'] | undefined, object: KubeObject): void => {
      if (type) channel.write(JSON.stringify({ type, object: present(inVersion(kind, route, object)) }));
    };
    const pass = (change: Change): void => emit(typeSeenThrough(wanted, change), change.object);
    if (from > 0) this.store.changesSince(kind, from).forEach(pass);
    else for (const object of this.store.list(kind).filter(wanted)) emit('ADDED', object);

    const watch = { kind, channel, pass };
    this.open.add(watch);
    channel.closed.addEventListener('abort', () => this.open.delete(watch));
    void this.keepTime(watch, route);
    return channel;
  }

  /** Cuts every connection, as a restart of the server does. */
  break(): void {
    for (const { channel } of this.open) channel.cut(new NoAnswer('other side closed', true));
  }

  end(kind: Kind): void {
    for (const watch of this.open) if (watch.kind.id === kind.id) watch.channel.close();
  }

  private async keepTime({ kind, channel }: Watch, { query, version }: Route): Promise<void> {
    const end = this.clock.now() + (Number(query.get('timeoutSeconds')) || DEFAULT_TIMEOUT_SECONDS) * SECOND;
    const bookmarks = query.get('allowWatchBookmarks') === 'true';
    while (!channel.closed.aborted && this.clock.now() < end) {
      await this.clock.sleep(
        Math.min(end - this.clock.now(), bookmarks ? BOOKMARK_INTERVAL_MS : Infinity),
        channel.closed,
      );
      const metadata = { resourceVersion: String(this.store.revision) };
      const object = { apiVersion: apiVersionOf(kind, version), kind: kind.kind, metadata };
      if (bookmarks) channel.write(JSON.stringify({ type: 'BOOKMARK', object }));
    }
    channel.close();
  }
}

/** An object that enters or leaves a selection looks added or deleted. */
function typeSeenThrough(wanted: Filter, { type, object, previous }: Change): Change['type'] | undefined {
  const was = previous !== undefined && wanted(previous);
  if (type !== 'DELETED' && wanted(object)) return was ? 'MODIFIED' : 'ADDED';
  return was ? 'DELETED' : undefined;
}
