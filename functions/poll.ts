import { type QueueHandler, queueHandler } from '../shared/steps/queue-handler.ts';
import type { Runtime } from '../shared/steps/runtime.ts';
import { Surveyor } from '../shared/steps/survey.ts';

/** Reads one Machine's server and reaches a verdict, or surveys a whole cloud for the ones worth reading. */
export function pollHandler(runtime: Runtime): QueueHandler {
  const surveyor = new Surveyor(runtime);
  return queueHandler(runtime, 'poll', (request) => surveyor.handle(request));
}
