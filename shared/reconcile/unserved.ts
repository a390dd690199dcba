import { type Reason, reason } from '../errors/reason.ts';
import { DEAD_LETTER_VERSION, deadLetterId } from '../lifecycle/dead-letter.ts';
import { HOUR, MINUTE, SECOND } from '../platform/clock.ts';
import type { WorkQueue } from '../queue/queues.ts';
import type { Json } from '../text/json.ts';
import { quoted } from '../text/plain.ts';
import { sendDeadLetters } from './dead-letters.ts';
import type { Runtime } from './runtime.ts';

const PASS_MS = 5 * MINUTE;
/** Far longer than a rolling upgrade. Counted in passes, which no host's clock can shorten. */
const PATIENCE_HOURS = 6;
const MAX_PASSES = (PATIENCE_HOURS * HOUR) / PASS_MS;

export function apiNotServed(api: string): Reason {
  return reason('ApiNotServed', `A message is for the Machine API ${quoted(api)}, which this copy does not serve.`);
}

export function newerMessage(version: number | undefined): Reason {
  const what = version === undefined ? 'an unknown kind' : `version ${version}`;
  return reason('NewerVersion', `A message is of ${what}, from a newer machineq.`);
}

/** Leaves a message for another copy on these queues. If none ever takes it, a dead letter takes its place. */
export async function leaveForAnother(runtime: Runtime, queue: WorkQueue, message: Json, why: Reason): Promise<void> {
  const { clock, log, lookups, queues } = runtime;
  const passes = typeof message.passes === 'number' && message.passes > 0 ? Math.ceil(message.passes) : 0;
  if (passes < MAX_PASSES) {
    if (passes === 0) log.warn({ step: queue, code: why.code }, `${why.message} Leaving it for another copy.`);
    // Sent anew rather than left to time out, which would end in the dead-letter queue within minutes.
    const body = JSON.stringify({ ...message, passes: passes + 1 });
    return queues.send([{ queue, body, delaySeconds: PASS_MS / SECOND }]);
  }
  const [id, at] = [deadLetterId(why.message, 'poison', why.code), clock.now()];
  const cause = { ...why, message: `${why.message} No other copy took it in ${PATIENCE_HOURS} hours.` };
  const since = at - PATIENCE_HOURS * HOUR;
  const letter = { v: DEAD_LETTER_VERSION, id, kind: 'poison', step: queue, cause, since, at, tries: passes } as const;
  // One letter stands for the messages of a whole fleet.
  await lookups.share(['unserved', id], () => sendDeadLetters(runtime, [letter]), HOUR);
}
