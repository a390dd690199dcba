import { unique } from '../text/json.ts';
import { quoted } from '../text/plain.ts';

export const FALLBACK_ANNOTATIONS = {
  flavors: 'machineq.io/fallback-flavors',
  zones: 'machineq.io/fallback-zones',
} as const;
export const MAX_FALLBACKS = 8;
/** Nova's own limit on the name of a flavor or zone. */
const MAX_NAME_LENGTH = 255;

/** What a Machine may be built with when its spec's own flavor or zone will not do, best first. */
export interface Fallbacks {
  flavors: string[];
  zones: string[];
}

export interface FallbackProblem {
  annotation: string;
  message: string;
}

/** What is wrong with a list never stops a Machine: the rest of it is used. */
export function readFallbacks(annotations: Record<string, string> = {}): Fallbacks & { problems: FallbackProblem[] } {
  const problems: FallbackProblem[] = [];
  const read = (annotation: string): string[] => {
    const typed = (annotations[annotation] ?? '').split(/[,\n]/).map((name) => name.trim());
    const complain = (text: string): number => problems.push({ annotation, message: `${annotation}: ${text}` });
    const tooLong = typed.find((name) => name.length > MAX_NAME_LENGTH);
    if (tooLong) complain(`${quoted(tooLong)} is longer than ${MAX_NAME_LENGTH} characters, and is ignored.`);
    const names = unique(typed.filter((name) => name !== '' && name.length <= MAX_NAME_LENGTH));
    if (names.length > MAX_FALLBACKS)
      complain(`only the first ${MAX_FALLBACKS} of its ${names.length} names are used.`);
    return names.slice(0, MAX_FALLBACKS);
  };
  return { flavors: read(FALLBACK_ANNOTATIONS.flavors), zones: read(FALLBACK_ANNOTATIONS.zones), problems };
}
