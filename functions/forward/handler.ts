import middy from '@middy/core';
import * as z from 'zod';
import { SECOND } from '../../shared/platform/clock.ts';
import type { HandlerContext } from '../../shared/reconcile/queue-handler.ts';
import type { Runtime } from '../../shared/reconcile/runtime.ts';
import { Forwarder } from './forwarder.ts';

/** With `seconds`, it is one of a series of scheduled runs. Without, it runs until the context's signal aborts. */
const ForwardEvent = z.object({
  seconds: z.number().positive().optional(),
  /** The other functions run elsewhere. */
  remote: z.boolean().optional(),
});

export type ForwardHandler = (
  event: z.infer<typeof ForwardEvent>,
  context: HandlerContext & { signal?: AbortSignal },
) => Promise<void>;

/** Lists and watches Machines, and puts what they need on the queues. */
export function forwardHandler(runtime: Runtime): ForwardHandler {
  return middy({ timeoutEarlyInMillis: 2 * SECOND }).handler(async (event, context) => {
    const { seconds, remote } = ForwardEvent.parse(event);
    const { signal } = context as { signal?: AbortSignal };
    const stop = new AbortController();
    signal?.addEventListener('abort', () => stop.abort(), { once: true });
    if (signal?.aborted) stop.abort();
    if (seconds) void runtime.clock.sleep(seconds * SECOND, stop.signal).then(() => stop.abort());
    try {
      await new Forwarder(runtime).run(stop.signal, { continuing: seconds !== undefined, remote });
    } finally {
      stop.abort();
    }
  }) as unknown as ForwardHandler;
}
