import * as z from 'zod';
import { TransientError } from '../errors/errors.ts';
import type { KubeObject } from '../kubernetes/objects.ts';
import { withAdvice } from '../lifecycle/conditions.ts';
import { mergeConditions, StoredCondition } from '../machines/conditions.ts';
import { isObject, type Json, same } from '../text/json.ts';

/** Present only while it is False. Unlike the others it is no view of the record, which may be the very thing lost. */
export const STORED_CONDITION = 'WritesStored';

/** The cluster accepted a write, and its answer shows something else than what was written. */
export class NotStored extends TransientError {
  constructor(paths: Iterable<string>) {
    super('WriteNotStored', `The cluster accepts writes, but drops or changes ${[...paths].sort().join(', ')}.`);
  }
}

/** The cluster, or a webhook that it asks, will not take the write. An API server that is merely down says nothing of it. */
export function isRefusedWrite(error: unknown): error is TransientError {
  if (!(error instanceof TransientError)) return false;
  return ['ClusterRejected', 'ClusterForbidden'].includes(error.code) || /failed calling webhook/.test(error.message);
}

/** The fields of a merge patch that its answer lacks. Only their names: a value may be anybody's text. */
export function lostFields(patch: Json, answer: unknown, prefix = ''): string[] {
  return Object.entries(patch).flatMap(([key, wanted]) => {
    const stored = isObject(answer) ? answer[key] : undefined;
    if (isObject(wanted)) return lostFields(wanted, stored, `${prefix}${key}.`);
    const kept = wanted === undefined || same(wanted, stored ?? (Array.isArray(wanted) ? [] : null));
    return kept ? [] : [prefix + key];
  });
}

const Conditions = z.object({ conditions: z.array(StoredCondition) });

function conditionsOf(object: KubeObject): StoredCondition[] {
  return Conditions.safeParse(object.status).data?.conditions ?? [];
}

export function showsLoss(object: KubeObject): boolean {
  return conditionsOf(object).some(({ type }) => type === STORED_CONDITION);
}

/** The object's conditions with this loss, or with none. Undefined when they are so already. */
export function conditionsShowing(
  object: KubeObject,
  loss: TransientError | undefined,
  now: number,
): StoredCondition[] | undefined {
  const stored = conditionsOf(object);
  const shown = loss && { reason: loss.code, message: withAdvice(loss.cause).message };
  const wanted = shown ? [{ type: STORED_CONDITION, status: 'False' as const, ...shown }] : [];
  const merged = mergeConditions(stored, wanted, [STORED_CONDITION], now);
  return same(merged, stored) ? undefined : merged;
}
