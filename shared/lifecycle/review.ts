import * as z from 'zod';
import { HOUR, MINUTE } from '../platform/clock.ts';
import { unique } from '../text/json.ts';
import { growable } from '../text/stored-format.ts';
import { type Controls, kept } from './controls.ts';
import { Time } from './dead-letter.ts';
import type { Notice } from './notice.ts';
import { Finding, hasKey, type Problem, problemId } from './problem.ts';
import { STEP_OVERDUE } from './symptoms.ts';

/** A problem that comes back within this is the same one, so that a flapping cloud sends no flood. */
export const RESOLVED_AFTER_MS = MINUTE;
/** A receiver that has been dead for this long is not told of the end. */
const GIVE_UP_MS = 6 * HOUR;
/** A health check deletes a Failed Machine a moment before its set makes the next. */
const SET_GAP_MS = 2 * MINUTE;
const MAX_FORMER_KEYS = 10;

/** What a forwarder sees in one namespace. */
export const Review = growable({
  namespace: z.string(),
  scope: z.string(),
  at: Time,
  findings: z.array(Finding),
  /** Those of the blind clouds that no Machine uses. */
  unusedClouds: z.array(z.string()),
  /** For each failing set: whether it still has Machines of that spec, and when one last got a working server. */
  sets: z.record(z.string(), growable({ present: z.boolean(), provisionedAt: Time.optional() })),
});
export type Review = z.infer<typeof Review>;

export interface Reviewing {
  now: number;
  stuckAfterMs: number;
  /** The names of those who are told of problems. */
  receivers: readonly string[];
  /** Failing sets that no longer ask for the spec that failed. */
  mendedSets: readonly string[];
}

/** The controls with their problems opened, followed and ended by what a forwarder has seen. */
export function reviewed(controls: Controls, review: Review, reviewing: Reviewing): Controls {
  const { now, mendedSets } = reviewing;
  const blindClouds = kept(controls.blindClouds, (_, cloud) => !review.unusedClouds.includes(cloud));
  const failingSets = kept(controls.failingSets, ({ lastAt }, set) => {
    const { present = true, provisionedAt = 0 } = review.sets[set] ?? {};
    return !mendedSets.includes(set) && provisionedAt <= lastAt && (present || review.at - lastAt < SET_GAP_MS);
  });
  const refusal = controls.refusal && now - controls.refusal.at < 15 * MINUTE ? controls.refusal : undefined;
  const findings = merged([
    ...review.findings.map((one) =>
      refusal && one.cause.code === STEP_OVERDUE.code ? { ...one, cause: refusal.cause } : one,
    ),
    ...Object.entries(failingSets ?? {}).map(([set, { key, cause, since, lastMachine }]): Finding => ({
      ...{ key, kind: 'failed', cause, since, set },
      ...{ machines: [lastMachine], count: 0 },
    })),
    ...Object.entries(blindClouds ?? {}).map(([cloud, { cause, since }]): Finding => ({
      ...{ key: problemId('stuck', cause), kind: 'stuck', cause, since, cloud },
      ...{ machines: [], count: 0, silent: true },
    })),
  ]);
  const problems = followed(controls.problems ?? {}, findings, review.scope, reviewing);
  const letters = kept(
    controls.letters,
    ({ at }, key) => now - at < RESOLVED_AFTER_MS || Object.values(problems ?? {}).some((one) => hasKey(one, key)),
  );
  return { ...controls, problems, blindClouds, failingSets, letters, refusal };
}

/** The Machines' own findings come first, and speak for the rest. */
function merged(findings: readonly Finding[]): Finding[] {
  const byKey = new Map<string, Finding>();
  for (const next of findings) {
    const first = byKey.get(next.key) ?? next;
    const [set, cloud] = [first.set ?? next.set, first.cloud ?? next.cloud];
    byKey.set(next.key, { ...first, set, cloud, since: Math.min(first.since, next.since) });
  }
  return [...byKey.values()];
}

function followed(
  before: Record<string, Problem>,
  findings: readonly Finding[],
  scope: string,
  { now, stuckAfterMs, receivers }: Reviewing,
): Controls['problems'] {
  const after = { ...before };
  const unseen = new Map(Object.entries(before).filter(([, problem]) => problem.scope === scope));
  const isOrphan = (problem: Problem): boolean => !findings.some(({ key }) => hasKey(problem, key));

  for (const finding of findings) {
    const entries = Object.entries(after);
    const [id, known] =
      entries.find(([, problem]) => hasKey(problem, finding.key) && !isOver(problem, now)) ??
      [...unseen].find(([, problem]) => isOrphan(problem) && continues(problem, finding)) ??
      ([finding.key, undefined] as const);
    // Another controller's, or one that has shown under two of its keys at once.
    if (known && !unseen.delete(id)) continue;
    unseen.delete(id);
    const since = Math.min(known?.since ?? Infinity, finding.since);
    const ripe = finding.kind === 'failed' || now - since >= stuckAfterMs;
    const renamed = known && known.key !== finding.key ? [known.key] : [];
    const formerKeys = unique([...(known?.formerKeys ?? []), ...renamed]).slice(-MAX_FORMER_KEYS);
    after[id] = {
      told: {},
      ...known,
      ...finding,
      // The cloud's first words stand, or each new request id would be a write.
      cause: known?.key === finding.key && known.cause.code === finding.cause.code ? known.cause : finding.cause,
      ...{ scope, since, formerKeys: formerKeys.length > 0 ? formerKeys : undefined },
      ...{ openedAt: known?.openedAt ?? (ripe ? now : undefined), endedAt: undefined },
    };
  }

  for (const [id, problem] of unseen) {
    // It goes on as part of another, whose end will be told instead.
    const absorbed = findings.some((finding) => continues(problem, finding));
    const ended = { ...problem, endedAt: problem.endedAt ?? now };
    if (problem.openedAt === undefined || absorbed || (isOver(ended, now) && !hasNews(ended, receivers, now)))
      delete after[id];
    else after[id] = ended;
  }
  return kept(after, () => true);
}

/** Whether the finding is the same spell of trouble under another cause. */
function continues(problem: Problem, finding: Finding): boolean {
  const overlaps =
    finding.machines.some((name) => problem.machines.includes(name)) ||
    (finding.cloud !== undefined && finding.cloud === problem.cloud);
  const sameSpell = finding.since <= (problem.openedAt ?? problem.since);
  return overlaps && sameSpell && problem.kind === 'stuck' && finding.kind === 'stuck' && problem.endedAt === undefined;
}

function isOver({ endedAt }: Problem, now: number): boolean {
  return endedAt !== undefined && now - endedAt >= RESOLVED_AFTER_MS;
}

/** What a receiver has yet to be told. One that missed the opening hears of that first. */
export function newsFor(problem: Problem, receiver: string, now: number): Notice['state'] | undefined {
  const told = problem.told[receiver];
  if (problem.openedAt === undefined || told === 'resolved') return undefined;
  if (told === undefined) return 'open';
  return isOver(problem, now) ? 'resolved' : undefined;
}

function hasNews(problem: Problem & { endedAt: number }, receivers: readonly string[], now: number): boolean {
  return now - problem.endedAt <= GIVE_UP_MS && receivers.some((name) => newsFor(problem, name, now));
}
