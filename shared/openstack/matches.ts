import { TerminalError } from '../errors/errors.ts';
import { didYouMean } from '../text/near-miss.ts';
import { quoted } from '../text/plain.ts';

/** Where one match is needed, none or several stops the create. The cloud's default is never a fallback. */
export function exactlyOne<T extends { id: string }>(
  field: string,
  noun: string,
  sought: unknown,
  matches: readonly T[],
  known: readonly string[] = [],
): T {
  const [match] = matches;
  if (match && matches.length === 1) return match;
  if (!match) {
    const hint = typeof sought === 'string' ? didYouMean(sought, known) : '';
    throw new TerminalError(`${field}: no ${noun} matches ${quoted(sought)}.${hint}`);
  }
  const ids = matches.slice(0, 5).map(({ id }) => id);
  throw new TerminalError(
    `${field}: ${matches.length} ${noun}s match ${quoted(sought)}, where one is needed: ${ids.join(', ')}.`,
  );
}
