import { HOUR, MINUTE, SECOND } from '../platform/clock.ts';

const UNITS: Record<string, number> = { d: 24 * HOUR, h: HOUR, m: MINUTE, s: SECOND };
const WORDS: [RegExp, number][] = [
  [/^(w|weeks?)$/, 7 * 24 * HOUR],
  [/^(d|days?)$/, 24 * HOUR],
  [/^(h|hrs?|hours?)$/, HOUR],
  [/^(m|mins?|minutes?)$/, MINUTE],
  [/^(s|secs?|seconds?)$/, SECOND],
];
const PART = /(\d{1,6}(?:\.\d+)?) *([a-z]+) */g;

/** Reads `90s`, `1h30m`, `1.5h` or `2 hours` as milliseconds. A bare number is refused: it could mean anything. */
export function parseDuration(typed: string): number | undefined {
  const text = typed.trim().toLowerCase();
  const parts = [...text.matchAll(PART)].map(
    ([, count, unit = '']) => Number(count) * (WORDS.find(([word]) => word.test(unit))?.[1] ?? NaN),
  );
  const ms = Math.round(parts.reduce((sum, part) => sum + part, 0));
  return parts.length > 0 && parts.length <= WORDS.length && !text.replace(PART, '') && ms >= 0 ? ms : undefined;
}

/** For a setting that may be nothing at all, where 0 needs no unit. */
export function parseDurationOrZero(text: string): number | undefined {
  return text === '0' ? 0 : parseDuration(text);
}

/** In the largest unit that fits at least twice, as kubectl shows ages. */
export function durationText(ms: number): string {
  const [unit, size] = Object.entries(UNITS).find(([, length]) => ms >= 2 * length) ?? ['s', SECOND];
  return `${Math.max(0, Math.floor(ms / size))}${unit}`;
}
