import type { Reason } from '../../shared/errors/reason.ts';
import { candidateText, type Option } from '../../shared/lifecycle/candidates.ts';
import { type Decision, fail, wait } from '../../shared/lifecycle/decision.ts';
import { failedBuildsOf, isOutOfTime, withBorrowedTry } from '../../shared/lifecycle/failed-builds.ts';
import { probeDueAt, type Shortages } from '../../shared/lifecycle/shortages.ts';
import type { Situation } from '../../shared/lifecycle/situation.ts';
import { SECOND } from '../../shared/platform/clock.ts';
import { plain } from '../../shared/text/plain.ts';

const MIN_WAIT_MS = 2 * SECOND;
const MAX_WAIT_MS = 20 * SECOND;

export interface CandidateObservation {
  /** Best first, and never empty. */
  options: readonly Option[];
  shortages: Shortages;
  /** Why other fallbacks are not among the options. */
  skipped: readonly string[];
}

export interface Choice {
  option: Option;
  /** It is known to be short, so only one Machine at a time may try it. */
  probe: boolean;
}

/** What to build with next. If nothing is worth a boot: whether to wait for room, or to give up. */
export function decideCandidate(situation: Situation, seen: CandidateObservation): Choice | Decision {
  const { machine, record, policy } = situation;
  const { options, shortages } = seen;
  const tried = failedBuildsOf(situation)?.tried ?? [];
  const open = options.filter(({ candidate }) => !shortages[candidate.key]);
  const begun = options.find(({ candidate }) => candidate.key === record.attempt?.candidate?.key);
  if (begun && begun.candidate.key !== tried.at(-1) && open.includes(begun)) return { option: begun, probe: false };
  if (begun && shortages[begun.candidate.key]?.probe?.machine === machine.ref.name)
    return { option: begun, probe: true };

  // Those that were never tried come first, and then the one that was tried longest ago.
  const [next] = open.toSorted((a, b) => tried.indexOf(a.candidate.key) - tried.indexOf(b.candidate.key));
  const untried = next !== undefined && !tried.includes(next.candidate.key);
  const failsAtFirst = policy.buildDeadlineMs === 0 && tried.length > 0;
  if ((!untried || failsAtFirst) && isOutOfTime(situation)) return giveUp(situation, seen);
  return next ? { option: next, probe: false } : decideWithoutRoom(situation, seen);
}

function decideWithoutRoom(given: Situation, seen: CandidateObservation): Choice | Decision {
  const { machine, now } = given;
  const short = seen.options
    .flatMap((option) => {
      const shortage = seen.shortages[option.candidate.key];
      return shortage ? [{ option, shortage, dueAt: probeDueAt(shortage, machine.ref.name) }] : [];
    })
    .sort((a, b) => a.dueAt - b.dueAt);
  const [first] = short;
  if (!first) throw new Error('there is no candidate');
  if (first.dueAt <= now) return { option: first.option, probe: true };

  const latest = short.map(({ shortage }) => shortage).reduce((a, b) => (b.lastAt > a.lastAt ? b : a));
  const situation = { ...given, record: withBorrowedTry(given, latest) };
  if (isOutOfTime(situation)) return giveUp(situation, seen);
  const ms = Math.min(Math.max(first.dueAt - now, MIN_WAIT_MS), MAX_WAIT_MS);
  return wait(situation.record, summarised(latest.cause, seen), ms);
}

function giveUp(situation: Situation, seen: CandidateObservation): Decision {
  const builds = failedBuildsOf(situation);
  if (!builds) throw new Error('no build has failed');
  return fail(situation.record, summarised(builds.cause, seen));
}

/** The same words whichever candidate was tried last, so that a set's Machines share one problem. */
function summarised(last: Reason, { options, shortages, skipped }: CandidateObservation): Reason {
  const best = shortages[options[0]?.candidate.key ?? ''];
  const cause = last.code === 'NoCapacity' ? (best?.cause ?? last) : last;
  const others = options.slice(1).map(({ candidate }) => candidateText({ ...candidate, group: undefined }));
  const fallbacks = others.length > 0 ? [`Its fallbacks did no better: ${others.join('; ')}.`] : [];
  const sentences = [...skipped.map((why) => `Skipped ${why}`), ...fallbacks];
  if (sentences.length === 0) return cause;
  return { ...cause, message: plain([cause.message.replace(/\.?$/, '.'), ...sentences].join(' ')) };
}
