import type { Context } from 'hono';
import { stream } from 'hono/streaming';
import { SECOND, timestamp } from '../../../shared/platform/clock.ts';
import type { Pulse } from '../api.ts';
import type { Lookout } from './lookout.ts';
import type { Rights } from './rights.ts';

/** Leases, queues and the history are not watched, so this is how a change to them gets out. */
const BEAT_MS = 5 * SECOND;

/** It ends as soon as `signIn` or the right to read fails, and the page learns why when it asks again. */
export async function live(c: Context, lookout: Lookout, signIn: () => Promise<Rights>): Promise<Response> {
  const { clock } = lookout.viewing();
  const look = async (): Promise<{ changed: number; outage: Pulse['outage'] }> => {
    const only = await (await signIn()).toRead();
    const { mirror } = lookout;
    const outage = await mirror.outage();
    return {
      // Even the pace of other namespaces is none of a tenant's business.
      changed: only
        ? Math.max(0, ...Array.from(only, (namespace) => mirror.changes.get(namespace) ?? 0))
        : mirror.version,
      outage: outage && { since: timestamp(outage.since), message: outage.error.message },
    };
  };
  let seen = await look();
  c.header('content-type', 'application/x-ndjson');
  c.header('x-accel-buffering', 'no');
  return stream(
    c,
    async (out) => {
      const left = new AbortController();
      out.onAbort(() => left.abort());
      let [said, version] = ['', 0];
      for (;;) {
        if (JSON.stringify(seen) !== said || Math.abs(clock.now() - version) >= BEAT_MS) {
          [said, version] = [JSON.stringify(seen), clock.now()];
          await out.writeln(JSON.stringify({ version, outage: seen.outage } satisfies Pulse));
        }
        await clock.sleep(SECOND, left.signal);
        if (left.signal.aborted) return;
        seen = await look();
      }
    },
    () => Promise.resolve(),
  );
}
