import { setMaxListeners } from 'node:events';
import { createHandler } from '../../functions/create/handler.ts';
import { deleteHandler } from '../../functions/delete/handler.ts';
import { forwardHandler } from '../../functions/forward/handler.ts';
import { Settings } from '../../functions/lambda/settings.ts';
import { CloudScanner } from '../../functions/poll/cloud-scan.ts';
import { pollHandler } from '../../functions/poll/handler.ts';
import { retryHandler } from '../../functions/retry.ts';
import { DEFAULT_MAX_CONCURRENCY, settingsOf } from '../../infra/settings.ts';
import {
  FORWARD_EVERY_SECONDS,
  FORWARD_FOR_SECONDS,
  STEP_TIMEOUT_SECONDS,
  VISIBILITY_SECONDS,
} from '../../infra/timing.ts';
import type { Policy } from '../../shared/lifecycle/policy.ts';
import { SECOND } from '../../shared/platform/clock.ts';
import { WORK_QUEUES } from '../../shared/queue/queues.ts';
import type { QueueEvent } from '../../shared/reconcile/queue-handler.ts';
import { type Runtime, runtimeUntil } from '../../shared/reconcile/runtime.ts';
import { feedFromQueue } from '../../shared/simulator/aws/event-source.ts';

const HANDLERS = { create: createHandler, poll: pollHandler, delete: deleteHandler, retry: retryHandler };

/** A default stack on a calm day: a function gets another container only while all that it has are busy. */
export function runAsLambda(openRuntime: (policy: Partial<Policy>) => Runtime, stop: AbortSignal) {
  setMaxListeners(0, stop);
  const coldStart = () => openRuntime(Settings.parse(settingsOf({})).policy);
  const { queues, clock } = coldStart();

  for (const queue of WORK_QUEUES) {
    const idle: { runtime: Runtime; scanner: CloudScanner }[] = [];
    const invoke = async (event: QueueEvent) => {
      const container = idle.pop() ?? { runtime: coldStart(), scanner: new CloudScanner(clock) };
      // middy's timer is a real one, so this stands in for it.
      const [timeUp, over] = [new AbortController(), new AbortController()];
      void clock.sleep(STEP_TIMEOUT_SECONDS * SECOND, over.signal).then(() => over.signal.aborted || timeUp.abort());
      const result = await HANDLERS[queue](runtimeUntil(container.runtime, timeUp.signal), container.scanner)(
        event,
        {},
      );
      over.abort();
      await container.runtime.recorder.flush();
      idle.push(container);
      return result;
    };
    const limits = { maxConcurrency: DEFAULT_MAX_CONCURRENCY, visibilitySeconds: VISIBILITY_SECONDS };
    void feedFromQueue({ queues, queue, invoke, ...limits }, stop);
  }

  void (async () => {
    const idle: Runtime[] = [];
    while (!stop.aborted) {
      const runtime = idle.pop() ?? coldStart();
      void forwardHandler(runtime)({ seconds: FORWARD_FOR_SECONDS }, { signal: stop }).then(() => idle.push(runtime));
      await clock.sleep(FORWARD_EVERY_SECONDS * SECOND, stop);
    }
  })();
}
