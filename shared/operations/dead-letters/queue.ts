import { SECOND } from '../../platform/clock.ts';
import { allFinished, mapPooled } from '../../platform/concurrency.ts';
import { type Delivery, MAX_BATCH } from '../../queue/queues.ts';
import type { Runtime } from '../../reconcile/runtime.ts';
import type { Progress } from '../fleet.ts';

const QUEUE = 'dead-letter';
const MAX_PASSES = 4;
const MAX_RECEIVERS = 8;
const SETTLES_AT_ONCE = 32;
/** How long a reader that is killed leaves letters hidden. A longer queue takes longer to read, and gets more. */
const LEAST_HIDDEN_SECONDS = 20;
const MOST_HIDDEN_SECONDS = 600;
const SLOWEST_LETTERS_A_SECOND = 20;

export interface QueueContents {
  messages: Delivery[];
  /** How many more the queue counts. Another reader holds them, or SQS's count is behind. */
  unseen: number;
}

/** Everything on the dead-letter queue, which is left there. */
export async function readDeadLetters(runtime: Runtime, progress?: Progress): Promise<QueueContents> {
  const seen = new Map<string, Delivery>();
  let unseen = 0;
  await inPasses(runtime, async () => {
    for (const message of await pass(runtime, new Set(), progress)) seen.set(message.id, message);
    unseen = Math.max(0, (await count(runtime)) - seen.size);
    return unseen === 0;
  });
  return { messages: [...seen.values()], unseen };
}

/**
 * Removes these very messages, so a letter that was written since is safe even if it has the same letter id.
 * Returns the ids of those that were not met again.
 */
export async function removeDeadLetters(
  runtime: Runtime,
  messageIds: readonly string[],
  progress?: Progress,
): Promise<Set<string>> {
  const left = new Set(messageIds);
  if (left.size === 0) return left;
  await inPasses(runtime, async () => {
    for (const { id } of await pass(runtime, left, progress)) left.delete(id);
    return left.size === 0;
  });
  return left;
}

/** The pause is random, so that two readers who each held a part do not meet again. */
async function inPasses({ clock, random }: Runtime, isComplete: () => Promise<boolean>): Promise<void> {
  for (let passes = 1; !(await isComplete()) && passes < MAX_PASSES; passes++) {
    await clock.sleep(Math.ceil(random.fraction() * passes * SECOND));
  }
}

async function count({ queues }: Runtime): Promise<number> {
  const { ready, inFlight } = await queues.depth(QUEUE);
  return ready + inFlight;
}

/** SQS has no peek and answers with samples, so each message is hidden until all have been seen, and no longer. */
async function pass(runtime: Runtime, doomed: ReadonlySet<string>, progress?: Progress): Promise<Delivery[]> {
  const { queues } = runtime;
  const expected = await count(runtime);
  const seconds = LEAST_HIDDEN_SECONDS + Math.floor(expected / SLOWEST_LETTERS_A_SECOND);
  // Only a long poll asks all of SQS's servers.
  const options = { max: MAX_BATCH, waitSeconds: 1, visibilitySeconds: Math.min(seconds, MOST_HIDDEN_SECONDS) };
  const held = new Map<string, Delivery>();
  const receiveWhileNew = async (): Promise<void> => {
    for (let anyNew = true; anyNew;) {
      const batch = await queues.receive(QUEUE, options);
      anyNew = batch.some(({ id }) => !held.has(id));
      for (const message of batch) held.set(message.id, message);
      progress?.(`Reading the dead-letter queue: ${held.size} of ${Math.max(expected, held.size)}`);
    }
  };
  const settle = ({ id, receipt }: Delivery): Promise<void> =>
    doomed.has(id) ? queues.remove(QUEUE, receipt) : queues.putBack(QUEUE, receipt, 0);
  try {
    const receivers = Math.min(MAX_RECEIVERS, 1 + Math.floor(expected / (5 * MAX_BATCH)));
    await allFinished(Array.from({ length: receivers }, receiveWhileNew));
  } finally {
    await mapPooled(held.values(), SETTLES_AT_ONCE, settle);
  }
  return [...held.values()];
}
