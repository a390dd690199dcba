import { createContext } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { SECOND, systemClock } from '../../../../shared/platform/clock.ts';
import type { Pulse } from '../../api.ts';
import { type Failure, failureOf, request } from './client.ts';

/** The server speaks every 10 s at least. */
const SILENCE_MS = 25 * SECOND;
const RECONNECT_MS = 2 * SECOND;

export interface Live {
  /** Grows whenever the views should be read again. */
  beat: number;
  connected: boolean;
  outage?: Pulse['outage'];
  lost?: Failure;
}

export const LiveContext = createContext<Live>({ beat: 0, connected: false });

/** Only while the tab is visible: a browser has six connections for all tabs of a server. */
export function useLive(): Live {
  const [live, setLive] = useState<Live>({ beat: 0, connected: false });
  const visible = useVisible();
  useEffect(() => {
    if (!visible) return setLive((last) => ({ ...last, connected: false }));
    const stop = new AbortController();
    void follow((next) => setLive(({ beat }) => ({ ...next, beat: beat + 1 })), stop.signal);
    return () => stop.abort();
  }, [visible]);
  return live;
}

function useVisible(): boolean {
  const [visible, setVisible] = useState(!document.hidden);
  useEffect(() => {
    const look = (): void => setVisible(!document.hidden);
    document.addEventListener('visibilitychange', look);
    return () => document.removeEventListener('visibilitychange', look);
  }, []);
  return visible;
}

async function follow(tell: (live: Omit<Live, 'beat'>) => void, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    let heard = false;
    try {
      for await (const line of linesOf('/live', signal)) {
        heard = true;
        tell({ connected: true, outage: (JSON.parse(line) as Pulse).outage });
      }
      // A server or a proxy may end a stream in good order. Only a failure to open the next one is news.
      if (!heard) throw new Error('The stream was empty.');
    } catch (error) {
      if (!signal.aborted) tell({ connected: false, lost: failureOf(error) });
    }
    await systemClock.sleep(RECONNECT_MS, signal);
  }
}

async function* linesOf(path: string, signal: AbortSignal): AsyncGenerator<string> {
  const silent = new AbortController();
  const watch = (): ReturnType<typeof setTimeout> => setTimeout(() => silent.abort(), SILENCE_MS);
  let timer = watch();
  try {
    const { body } = await request(path, { signal: AbortSignal.any([signal, silent.signal]) });
    const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = '', chunk; (chunk = (await reader?.read())?.value) !== undefined;) {
      clearTimeout(timer);
      timer = watch();
      const lines = (rest + chunk).split('\n');
      rest = lines.pop() ?? '';
      yield* lines.filter(Boolean);
    }
  } finally {
    clearTimeout(timer);
    silent.abort();
  }
}
