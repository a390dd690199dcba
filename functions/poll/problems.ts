import { problemAddress } from '../../shared/lifecycle/console-address.ts';
import { type Controls, kept } from '../../shared/lifecycle/controls.ts';
import { letterAboutProblem } from '../../shared/lifecycle/dead-letter-about.ts';
import { type Notice, shownProblem } from '../../shared/lifecycle/notice.ts';
import type { Problem } from '../../shared/lifecycle/problem.ts';
import { newsFor, type Review, reviewed } from '../../shared/lifecycle/review.ts';
import { MINUTE, SECOND } from '../../shared/platform/clock.ts';
import { sendDeadLetters } from '../../shared/reconcile/dead-letters.ts';
import { problemEntry } from '../../shared/reconcile/history-entries.ts';
import type { Runtime } from '../../shared/reconcile/runtime.ts';
import { updateControls } from '../../shared/reconcile/safety/controls.ts';
import { withinLetterLimit } from '../../shared/reconcile/safety/letter-limit.ts';
import { messageOf } from '../../shared/text/plain.ts';

/** By then a fresher one is on its way, and this one could end a problem that still holds. */
const STALE_AFTER_MS = 2 * MINUTE;
/** Longer than the receivers may take. It is also the pause before a dead one is tried again. */
const TELLING_MS = 30 * SECOND;
const DEAD_LETTER_QUEUE = 'dead-letter';

/** Opens and ends a namespace's problems, and tells of each once. The Lease decides which copy tells. */
export async function reviewProblems(runtime: Runtime, review: Review): Promise<void> {
  const { clock, policy } = runtime;
  const { namespace } = review;
  const now = clock.now();
  if (now - review.at > STALE_AFTER_MS) return;
  const receivers = [DEAD_LETTER_QUEUE, ...(runtime.notifiers ?? []).map(({ name }) => name)];

  let claimed: [string, Problem][] = [];
  await updateControls(runtime, namespace, async (before) => {
    const mendedSets = await setsThatMovedOn(runtime, namespace, before);
    const after = reviewed(before, review, { now, stuckAfterMs: policy.stuckAfterMs, receivers, mendedSets });
    claimed = Object.entries(after.problems ?? {}).filter(
      ([, problem]) => !isBeingTold(problem, now) && receivers.some((name) => newsFor(problem, name, now)),
    );
    return changed(
      after,
      claimed.map(([id]) => [id, { tellingUntil: now + TELLING_MS }]),
    );
  });
  if (claimed.length === 0) return;

  const tellAll = async ([id, problem]: [string, Problem]): Promise<[string, Partial<Problem>]> => {
    const told = { ...problem.told };
    const url = runtime.uiUrl && problemAddress(runtime.uiUrl, namespace, id);
    let tellingUntil: number | undefined;
    const tellOne = async (receiver: string): Promise<void> => {
      const state = newsFor(problem, receiver, now);
      if (!state) return;
      try {
        await tell(runtime, receiver, problem, { state, ...shownProblem(namespace, id, problem), url });
        told[receiver] = state;
      } catch (error) {
        tellingUntil = now + TELLING_MS;
        runtime.meter.notificationFailed?.(receiver);
        runtime.log.warn(
          { namespace, problem: id, receiver },
          `Cannot notify, and will try again: ${messageOf(error)}`,
        );
      }
    };
    await Promise.all(receivers.map(tellOne));
    return [id, { told, tellingUntil }];
  };
  const changes = await Promise.all(claimed.map(tellAll));
  await updateControls(runtime, namespace, (latest) => changed(latest, changes));
}

async function tell(runtime: Runtime, receiver: string, problem: Problem, notice: Notice): Promise<void> {
  const { log, clock, notifiers, signal } = runtime;
  if (receiver !== DEAD_LETTER_QUEUE) return notifiers?.find(({ name }) => name === receiver)?.send(notice, signal);
  const { state, namespace, id, code, message } = notice;
  runtime.recorder.add([problemEntry(notice, problem)]);
  if (state === 'resolved') return log.info({ namespace, problem: id, code }, `Resolved: ${message}`);
  const letter =
    problem.silent &&
    (await withinLetterLimit(runtime, namespace, letterAboutProblem(namespace, id, problem, clock.now())));
  if (letter) await sendDeadLetters(runtime, [letter]);
  log.warn({ namespace, problem: id, code }, `Problem: ${message}`);
}

function isBeingTold({ tellingUntil = 0 }: Problem, now: number): boolean {
  // A claim from further off was made before the clock was set back.
  return now < tellingUntil && tellingUntil - now <= 2 * TELLING_MS;
}

function changed(controls: Controls, changes: [string, Partial<Problem>][]): Controls {
  const problems = { ...controls.problems };
  for (const [id, change] of changes) if (problems[id]) problems[id] = { ...problems[id], ...change };
  return { ...controls, problems: kept(problems, () => true) };
}

async function setsThatMovedOn(
  { apis, kube }: Runtime,
  namespace: string,
  { failingSets = {} }: Controls,
): Promise<string[]> {
  const mended: string[] = [];
  for (const [set, { api, spec }] of Object.entries(failingSets)) {
    const asks = await apis.find(({ name }) => name === api)?.setAsksFor?.(kube, namespace, set, spec);
    if (asks === false) mended.push(set);
  }
  return mended;
}
