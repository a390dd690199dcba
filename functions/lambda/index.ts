import middy from '@middy/core';
import type { HandlerContext } from '../../shared/reconcile/queue-handler.ts';
import { createHandler } from '../create/handler.ts';
import { deleteHandler } from '../delete/handler.ts';
import { forwardHandler } from '../forward/handler.ts';
import { pollHandler } from '../poll/handler.ts';
import { retryHandler } from '../retry.ts';
import { openRuntime } from './open-runtime.ts';

const { runtime, meter } = openRuntime();

async function flush(): Promise<void> {
  // For a second at most, of the two that each handler leaves.
  await runtime.recorder.flush();
  meter.flush();
}

/** Lambda may freeze the process, for good, as soon as a handler returns. */
const flushAll: middy.MiddlewareObj = { after: flush, onError: flush };

function onLambda<Event>(
  handler: (event: Event, context: HandlerContext) => Promise<unknown>,
): middy.MiddyfiedHandler<Event> {
  // Each handler keeps its own deadline.
  return middy<Event>({ timeoutEarlyInMillis: 0 }).use(flushAll).handler(handler);
}

export const forward = onLambda(forwardHandler(runtime));
export const create = onLambda(createHandler(runtime));
export const poll = onLambda(pollHandler(runtime));
export const retry = onLambda(retryHandler(runtime));
const remove = onLambda(deleteHandler(runtime));
export { remove as delete };
