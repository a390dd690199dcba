export interface Clock {
  /** Milliseconds since the epoch. */
  now(): number;
  /** Milliseconds since any moment, whatever `now` is set to. Without it, intervals follow `now`. */
  elapsed?(): number;
  /** Resolves after `ms`, or as soon as `signal` aborts. Never rejects. */
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
}

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;

export const systemClock: Clock = {
  now: () => Date.now(),
  elapsed: () => performance.now(),
  sleep: (ms, signal) =>
    new Promise((resolve) => {
      if (signal?.aborted) return resolve();
      const wake = (): void => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', wake);
        resolve();
      };
      const timer = setTimeout(wake, ms);
      signal?.addEventListener('abort', wake);
    }),
};

/** Two clocks are never read at quite the same moment. */
const JITTER_MS = 100;
const steadyClocks = new WeakMap<Clock, Clock>();

/**
 * For intervals within this process: the same clock, as if it had never been set back. Its times are never stored or
 * sent. It does follow a jump forward, because that is also how a suspended host looks, whose tokens have really aged.
 */
export function steady(clock: Clock): Clock {
  if (!clock.elapsed) return clock;
  const known = steadyClocks.get(clock) ?? neverSetBack(clock);
  steadyClocks.set(clock, known);
  return known;
}

function neverSetBack(clock: Clock): Clock {
  let lastOrigin = -Infinity;
  let setBackMs = 0;
  const now = (): number => {
    const wall = clock.now();
    const origin = wall - (clock.elapsed?.() ?? wall);
    if (origin < lastOrigin - JITTER_MS) setBackMs += Math.round(lastOrigin - origin);
    lastOrigin = origin;
    return wall + setBackMs;
  };
  now();
  return { now, sleep: (ms, signal) => clock.sleep(ms, signal) };
}

/** RFC 3339 in whole seconds, as Kubernetes and Nova write it. */
export function timestamp(ms: number): string {
  return new Date(ms).toISOString().replace(/\.\d+Z$/, 'Z');
}
