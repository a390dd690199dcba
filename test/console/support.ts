import { expect, onTestFinished } from 'vitest';
import { type AppOptions, consoleApp } from '../../cli/ui/server/app.ts';
import { linkSignIn } from '../../cli/ui/server/sign-in.ts';
import type { Runtime, RuntimeOptions } from '../../shared/reconcile/runtime.ts';
import { CLUSTER, type Loose, type World } from '../support/world.ts';

export const TOKEN = 'the-token';
const assets = {
  '/index.html': { type: 'text/html', body: 'the page' },
  '/app.js': { type: 'text/javascript', body: 'the script' },
};

type Options = Partial<RuntimeOptions> & { readOnly?: boolean; signIn?: (runtime: Runtime) => AppOptions['signIn'] };

/** The console's routes in a process of their own, while the world goes on. `as` gives one user's browser. */
export function openConsole(world: World, { readOnly = false, signIn, ...options }: Options = {}) {
  const [runtime, stop] = [world.runtime(options), new AbortController()];
  onTestFinished(() => stop.abort());
  const app = consoleApp(runtime, {
    ...{ assets, server: CLUSTER, readOnly, signal: stop.signal },
    signIn: signIn?.(runtime) ?? linkSignIn(runtime, TOKEN),
  });
  const during = async <T>(work: Promise<T>) => {
    let ended = false;
    void Promise.allSettled([work]).then(() => (ended = true));
    await world.until('the console answers', () => ended);
    return work;
  };

  const as = (token: string) => {
    const start = async (path: string, { headers, ...init }: RequestInit = {}) =>
      app.request(path, { ...init, headers: { host: 'localhost:7780', authorization: `Bearer ${token}`, ...headers } });
    const send = async (path: string, init?: RequestInit) => {
      const response = await during(start(path, init));
      const text = await response.text();
      const body: Loose = response.headers.get('content-type')?.includes('json') ? JSON.parse(text) : text;
      return { status: response.status, headers: response.headers, body };
    };
    const post = (verb: string, body: object) => send(`/api/${verb}`, { method: 'POST', body: JSON.stringify(body) });
    const ok = ({ status, body }: { status: number; body: Loose }) => {
      expect({ status, error: body.error }).toEqual({ status: 200 });
      return body;
    };
    return {
      start,
      send,
      post,
      get: async (path: string) => ok(await send(`/api/${path}`)),
      /** Previews, then confirms. */
      act: async (verb: string, body: object) => {
        const { confirm } = ok(await post(verb, body));
        const answer = ok(await post(verb, { ...body, confirm }));
        expect(answer.done).toBe(true);
        return answer.report;
      },
      listen: async () => {
        const reader = (await during(start('/api/live'))).body!.getReader();
        const heard = { pulses: [] as Loose[], ended: false, leave: () => reader.cancel() };
        void (async () => {
          for (let next; !(next = await reader.read()).done;)
            heard.pulses.push(JSON.parse(Buffer.from(next.value).toString()));
          heard.ended = true;
        })();
        return heard;
      },
    };
  };
  return { ...as(TOKEN), as, during };
}
