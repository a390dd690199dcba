import * as z from 'zod';
import type { Condition } from '../lifecycle/conditions.ts';
import { timestamp } from '../platform/clock.ts';
import { type Json, same } from '../text/json.ts';

export const StoredCondition = z.looseObject({
  type: z.string(),
  status: z.string(),
  lastTransitionTime: z.string().optional(),
});
export type StoredCondition = z.infer<typeof StoredCondition>;

/** Replaces the conditions of the `owned` types, and keeps everyone else's. */
export function mergeConditions(
  stored: readonly StoredCondition[],
  wanted: readonly Condition[],
  owned: readonly string[],
  now: number,
): StoredCondition[] {
  const ours = wanted.map((condition) => {
    const unchanged = stored.find(({ type, status }) => type === condition.type && status === condition.status);
    return { ...condition, lastTransitionTime: unchanged?.lastTransitionTime ?? timestamp(now) };
  });
  const others = stored.filter(
    ({ type }) => !owned.includes(type) && !wanted.some((condition) => condition.type === type),
  );
  const merged = [...others, ...ours].sort((a, b) => (a.type < b.type ? -1 : 1));
  // Another controller's order is no reason to write.
  const equal = merged.length === stored.length && merged.every((one) => stored.some((other) => same(one, other)));
  return equal ? [...stored] : merged;
}

/** The merge patch that turns `current` into `wanted`, where null removes a key and undefined leaves it alone. */
export function changes(current: Json | undefined, wanted: Json): Json | undefined {
  const entries = Object.entries(wanted).filter(
    ([key, value]) => value !== undefined && !same(current?.[key] ?? null, value),
  );
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
