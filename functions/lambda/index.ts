import { createHandler } from '../create/handler.ts';
import { deleteHandler } from '../delete/handler.ts';
import { forwardHandler } from '../forward/handler.ts';
import { pollHandler } from '../poll/handler.ts';
import { retryHandler } from '../retry.ts';
import { openRuntime } from './open-runtime.ts';

const { runtime, meter } = openRuntime();

/** Lambda may freeze the process, for good, as soon as a handler returns. */
function flushing<Event, Context, Result>(
  handler: (event: Event, context: Context) => Promise<Result>,
): (event: Event, context: Context) => Promise<Result> {
  return (event, context) => handler(event, context).finally(() => meter.flush());
}

export const forward = flushing(forwardHandler(runtime));
export const create = flushing(createHandler(runtime));
export const poll = flushing(pollHandler(runtime));
export const retry = flushing(retryHandler(runtime));
const remove = flushing(deleteHandler(runtime));
export { remove as delete };
