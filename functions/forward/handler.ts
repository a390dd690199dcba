import { setMaxListeners } from 'node:events';
import middy from '@middy/core';
import type { Context as LambdaContext } from 'aws-lambda';
import * as z from 'zod';
import { SECOND } from '../../shared/platform/clock.ts';
import type { HandlerContext } from '../../shared/reconcile/queue-handler.ts';
import { type Runtime, runtimeUntil } from '../../shared/reconcile/runtime.ts';
import { Forwarder } from './forwarder.ts';

/** With `seconds`, it is one of a series of scheduled runs. Without, it runs until the context's signal aborts. */
const ForwardEvent = z.object({
  seconds: z.number().positive().optional(),
  /** Has no effect: every forwarder sends its heartbeats through the queue. */
  remote: z.boolean().optional(),
});

type ForwardEvent = z.infer<typeof ForwardEvent>;
type ForwardContext = HandlerContext & { signal?: AbortSignal };

export type ForwardHandler = (event: ForwardEvent, context: ForwardContext) => Promise<void>;

/** Lists and watches Machines, and puts what they need on the queues. */
export function forwardHandler(runtime: Runtime): ForwardHandler {
  const handler = middy<ForwardEvent, void>({ timeoutEarlyInMillis: 2 * SECOND }).handler(
    async (event, context: ForwardContext, { signal: timeUp }) => {
      const { seconds } = ForwardEvent.parse(event);
      const stop = new AbortController();
      // Each watch listens to it, and Cluster API has more of them than Node takes for a leak.
      setMaxListeners(0, stop.signal);
      const end = (): void => stop.abort();
      const limited = context.getRemainingTimeInMillis !== undefined;
      for (const signal of [context.signal, limited ? timeUp : undefined])
        signal?.addEventListener('abort', end, { signal: stop.signal });
      if (context.signal?.aborted) end();
      if (seconds) void runtime.clock.sleep(seconds * SECOND, stop.signal).then(end);
      const forwarder = new Forwarder(limited ? runtimeUntil(runtime, timeUp) : runtime);
      await forwarder.run(stop.signal, { continuing: seconds !== undefined }).finally(end);
    },
  );
  return (event, context) => handler(event, context as LambdaContext);
}
