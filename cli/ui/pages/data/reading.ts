import { useContext, useEffect, useRef, useState } from 'preact/hooks';
import { SECOND, systemClock } from '../../../../shared/platform/clock.ts';
import { type Failure, failureOf, get } from './client.ts';
import { LiveContext } from './live.ts';

/** Fired on the window to have every view read again at once. */
const REREAD = 'reread';

export function reread(): void {
  dispatchEvent(new Event(REREAD));
}

export interface Reading<T> {
  /** The last good answer. It stays while the next is read, so that nothing jumps and focus is kept. */
  data?: T;
  failure?: Failure;
  /** `data` answers an earlier question. */
  pending: boolean;
}

/** Reads `path`, and again after each change: one request at a time, with `restMs` between them. */
export function useReading<T>(path: string, restMs = SECOND): Reading<T> {
  const [answer, setAnswer] = useState<{ path?: string; data?: T; failure?: Failure }>({});
  const { beat } = useContext(LiveContext);
  const wake = useRef(() => {});
  useEffect(() => wake.current(), [beat]);

  useEffect(() => {
    const stop = new AbortController();
    const { signal } = stop;
    let rest = new AbortController();
    const hurry = (): void => {
      rest.abort();
      wake.current();
    };
    addEventListener(REREAD, hurry, { signal });
    void (async () => {
      while (!signal.aborted) {
        rest = new AbortController();
        const changed = new Promise<void>((resolve) => (wake.current = resolve));
        const next = await get<T>(path, signal).then(
          (data) => ({ data }),
          (error: unknown) => ({ failure: failureOf(error) }),
        );
        if (signal.aborted) return;
        setAnswer((last) => ({ path, data: last.path === path ? last.data : undefined, ...next }));
        await Promise.all([changed, systemClock.sleep(restMs, rest.signal)]);
      }
    })();
    return () => stop.abort();
  }, [path, restMs]);

  const pending = answer.path !== path;
  return { data: answer.data, failure: pending ? undefined : answer.failure, pending };
}
