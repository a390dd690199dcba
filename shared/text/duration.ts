import { HOUR, MINUTE, SECOND } from '../platform/clock.ts';

const UNITS: Record<string, number> = { d: 24 * HOUR, h: HOUR, m: MINUTE, s: SECOND };

/** Reads `90s`, `8m` or `1h30m` as milliseconds. A bare number is refused: it could mean anything. */
export function parseDuration(text: string): number | undefined {
  if (!/^(\d{1,6}[dhms]){1,4}$/.test(text)) return undefined;
  return [...text.matchAll(/(\d+)(\w)/g)].reduce(
    (sum, [, count, unit = '']) => sum + Number(count) * (UNITS[unit] ?? 0),
    0,
  );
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
