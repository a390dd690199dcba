import { SECOND } from '../shared/platform/clock.ts';
import type { Log } from '../shared/platform/log.ts';

/** Kubernetes kills a pod 30 s after asking it to stop. */
const DRAIN_MS = 25 * SECOND;

/** Aborts on SIGTERM or SIGINT. A step that is cut short after that is safe: it was recorded before it began. */
export function stopSignal(log: Log): AbortSignal {
  const stop = new AbortController();
  const leave = (): never => process.exit(0);
  for (const name of ['SIGTERM', 'SIGINT']) {
    process.on(name, () => {
      if (stop.signal.aborted) leave();
      log.info({ signal: name }, 'stopping once the steps under way have finished');
      stop.abort();
      setTimeout(leave, DRAIN_MS).unref();
    });
  }
  return stop.signal;
}
