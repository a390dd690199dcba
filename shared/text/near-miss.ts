import { distance } from 'fastest-levenshtein';
import { quoted } from './plain.ts';

const MAX_LENGTH = 100;

/** A sentence, with a leading space, that suggests the closest candidate. Empty when none is close. */
export function didYouMean(typed: string, candidates: readonly string[]): string {
  if (typed.length > MAX_LENGTH) return '';
  const [closest] = candidates
    .filter((candidate) => candidate !== typed)
    .map((candidate) => ({ candidate, edits: distance(typed.toLowerCase(), candidate.toLowerCase()) }))
    .filter(({ edits }) => edits <= Math.max(2, Math.floor(typed.length / 3)) && edits < typed.length)
    .sort((a, b) => a.edits - b.edits);
  return closest ? ` Did you mean ${quoted(closest.candidate)}?` : '';
}
