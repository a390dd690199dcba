import type { Reason } from '../errors/reason.ts';
import { MINUTE, SECOND } from '../platform/clock.ts';
import type { Outcome } from './decision.ts';
import { specDigest } from './machine.ts';
import { CLOUD_WIDE } from './problem.ts';
import type { FailedBuilds, MachineRecord } from './record.ts';
import { MAX_SKEW_MS } from './route.ts';
import type { Shortage } from './shortages.ts';
import type { Situation } from './situation.ts';

// Nova's words cannot tell a hopeless build from an unlucky one, so time does. The build clock moves only from one
// failed boot to the next, and whatever else is wrong in between stops it. So a verdict always rests on a boot that
// was sent after the deadline.

const MIN_TRIES = 2;
/** The most that one wait for room counts: other Machines' probes may have met an outage that this one never saw. */
const MAX_WAIT_COUNTED_MS = MINUTE;
const STOPS_THE_CLOCK = [...CLOUD_WIDE, 'QuotaExceeded', 'SubnetFull', 'DependencyNotReady', 'Frozen'];

/** An edit of the spec starts afresh. */
export function failedBuildsOf({ machine, record }: Situation): FailedBuilds | undefined {
  return record.failedBuilds?.spec === specDigest(machine) ? record.failedBuilds : undefined;
}

/** Counts the present attempt's boot as failed. */
export function withFailedBuild(situation: Situation, cause: Reason): MachineRecord {
  const { record, now } = situation;
  const { bootAt = now, candidate } = record.attempt ?? {};
  const hasWaited = failedBuildsOf(situation)?.cause.code === 'NoCapacity';
  // Its last build is taken to have been as slow to fail as this one.
  const counted = advanced(situation, cause, bootAt, hasWaited ? MAX_WAIT_COUNTED_MS + now - bootAt : Infinity);
  const tried = [...counted.tried.filter((key) => key !== candidate?.key), ...(candidate ? [candidate.key] : [])];
  return { ...record, failedBuilds: { ...counted, tried } };
}

/** A Machine that waits for room counts the probes of others as its own tries. */
export function withBorrowedTry(situation: Situation, shortage: Shortage): MachineRecord {
  const { record, machine } = situation;
  const { countedTo = -Infinity } = failedBuildsOf(situation) ?? {};
  if (shortage.lastAt <= countedTo || shortage.lastMachine === machine.ref.name) return record;
  return { ...record, failedBuilds: advanced(situation, shortage.cause, shortage.lastAt, MAX_WAIT_COUNTED_MS) };
}

export function isOutOfTime(situation: Situation): boolean {
  const { buildDeadlineMs } = situation.policy;
  const builds = failedBuildsOf(situation);
  if (builds?.countedTo === undefined) return false;
  return buildDeadlineMs === 0 || (builds.tries >= MIN_TRIES && builds.spentMs >= buildDeadlineMs);
}

/** Back-off may not sleep through the deadline, nor hold up a fallback. Shortages set a pace of their own. */
export function latestRetryAt(situation: Situation, { code }: Reason): number {
  const { machine, policy, now } = situation;
  const builds = failedBuildsOf(situation);
  if (builds?.countedTo === undefined || builds.cause.code !== code) return Infinity;
  const { flavors, zones } = machine.fallbacks;
  const hasUntried = builds.tries < (flavors.length + 1) * (zones.length + 1);
  const deadline = builds.countedTo + policy.buildDeadlineMs - builds.spentMs;
  return Math.max(now + SECOND, code === 'NoCapacity' || hasUntried ? 0 : deadline);
}

/** What is left of the count once a step has ended like this. */
export function failedBuildsAfter(situation: Situation, outcome: Outcome): FailedBuilds | undefined {
  const { machine, record, now } = situation;
  const builds = failedBuildsOf(situation);
  if (!builds || machine.deleting || record.provisionedAt !== undefined || outcome.kind === 'fail') return undefined;
  const code = 'cause' in outcome ? outcome.cause.code : '';
  // It may not fail yet, so it goes on trying.
  if (code === 'SetFailing') return undefined;
  const clockWasSetBack = (builds.countedTo ?? 0) > now + MAX_SKEW_MS;
  return STOPS_THE_CLOCK.includes(code) || clockWasSetBack ? { ...builds, countedTo: undefined } : builds;
}

function advanced(situation: Situation, cause: Reason, at: number, mostMs: number): FailedBuilds {
  const { machine, now } = situation;
  const earlier = failedBuildsOf(situation) ?? { spec: specDigest(machine), tries: 0, spentMs: 0, tried: [] };
  const from = 'countedTo' in earlier ? earlier.countedTo : undefined;
  const passedMs = from === undefined ? 0 : Math.min(Math.max(at - from, 0), mostMs);
  // It never moves back, or two hosts whose clocks differ would count the difference at every try.
  const countedTo = Math.max(from ?? now, at);
  return { ...earlier, cause, tries: earlier.tries + 1, spentMs: earlier.spentMs + passedMs, countedTo };
}
