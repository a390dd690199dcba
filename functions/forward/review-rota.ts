import { type Controls, kept } from '../../shared/lifecycle/controls.ts';
import { type Review, reviewed } from '../../shared/lifecycle/review.ts';
import { MINUTE, SECOND } from '../../shared/platform/clock.ts';
import { same } from '../../shared/text/json.ts';

const REPEAT_MS = 30 * SECOND;
/** For a review that would change nothing. It lets a receiver that was added since hear of what is open. */
const REMIND_MS = 5 * MINUTE;
/** Of those that only note young trouble. A controller that is behind everywhere must not be slowed by saying so. */
const NOTES_A_ROUND = 20;

export interface Seen {
  review: Review;
  controls: Controls;
}

/** Chooses the reviews that are worth a message, since each costs a read of its namespace's Lease and often a write. */
export class ReviewRota {
  private readonly stuckAfterMs: number;
  private readonly sent = new Map<string, { gist: string; at: number }>();

  constructor(stuckAfterMs: number) {
    this.stuckAfterMs = stuckAfterMs;
  }

  choose(round: readonly Seen[]): Review[] {
    const lastAt = ({ review }: Seen): number => this.sent.get(review.namespace)?.at ?? 0;
    let notes = 0;
    return round
      .toSorted((a, b) => lastAt(a) - lastAt(b))
      .flatMap((seen) => {
        const { namespace, at, ...rest } = seen.review;
        const gist = JSON.stringify([rest, Object.keys(seen.controls.blindClouds ?? {})]);
        const effect = this.effectOf(seen);
        const isRecent = Math.abs(at - lastAt(seen)) < (effect === 'none' ? REMIND_MS : REPEAT_MS);
        if (isRecent && gist === this.sent.get(namespace)?.gist) return [];
        if (effect !== 'news' && ++notes > NOTES_A_ROUND) return [];
        this.sent.set(namespace, { gist, at });
        return [seen.review];
      });
  }

  private effectOf({ review, controls }: Seen): 'none' | 'note' | 'news' {
    const { problems = {}, failingSets } = controls;
    // Only the review finds out whether a failing set has moved on, or a receiver is back.
    if (failingSets || Object.values(problems).some(({ tellingUntil }) => tellingUntil !== undefined)) return 'news';
    const { stuckAfterMs } = this;
    const after = reviewed(controls, review, { now: review.at, stuckAfterMs, receivers: [], mendedSets: [] });
    if (same(controls, after)) return 'none';
    // A note that is left behind would lend its age to the next trouble of its kind.
    const dropsNone = Object.keys(problems).every((id) => after.problems?.[id]);
    return dropsNone && same(withoutNotes(controls), withoutNotes(after)) ? 'note' : 'news';
  }
}

function withoutNotes(controls: Controls): Controls {
  return { ...controls, problems: kept(controls.problems, ({ openedAt }) => openedAt !== undefined) };
}
