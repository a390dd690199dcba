import type { Decision } from '../../shared/lifecycle/decision.ts';
import { diagnosisDueAt } from '../../shared/lifecycle/diagnosis.ts';
import { serverIdOf } from '../../shared/lifecycle/machine.ts';
import type { Diagnosis } from '../../shared/lifecycle/record.ts';
import type { Situation } from '../../shared/lifecycle/situation.ts';
import { HOUR, MINUTE, SECOND } from '../../shared/platform/clock.ts';
import { diagnose } from '../../shared/reconcile/diagnose.ts';
import type { Acting, ActionResult } from '../../shared/reconcile/step.ts';

const WAIT_FOR_OTHERS_MS = 10 * SECOND;
const LEAST_GAP_MS = 5 * MINUTE;
const LOOK_AGAIN_FOR_MS = HOUR;

export interface Diagnose {
  kind: 'diagnose';
  serverId: string;
}

/** Follows a poll that found nothing else to do, and comes before a Machine is failed for not joining. */
export function decideDiagnosis(
  { machine, policy, now }: Situation,
  { record, outcome, action }: Decision<unknown>,
): Decision<Diagnose> | undefined {
  const serverId = serverIdOf(machine, record);
  const isDue = now >= (diagnosisDueAt(machine, record, policy) ?? Infinity);
  const aboutToFail = outcome.kind === 'fail' && outcome.cause.code === 'JoinDeadlineExceeded';
  if (!isDue || action || serverId === undefined || !(outcome.kind === 'done' || aboutToFail)) return undefined;
  return {
    summary: `Read the console log of server ${serverId}, from which no Node has joined.`,
    ...{ record, action: { kind: 'diagnose', serverId }, onlyReads: true },
    outcome: aboutToFail ? { kind: 'again' } : outcome,
  };
}

/** The cause may be mended and another show, so it looks again each time that the wait has doubled. */
export async function noteDiagnosis(acting: Acting, { serverId }: Diagnose): Promise<ActionResult> {
  const finding = await diagnose(acting, serverId);
  const now = acting.runtime.clock.now();
  const ageMs = now - (acting.record.provisionedAt ?? now);
  const nextAt = ageMs < LOOK_AGAIN_FOR_MS ? now + Math.max(ageMs, LEAST_GAP_MS) : undefined;
  const noted = (before: Diagnosis | undefined): Diagnosis => {
    if (finding.fault === undefined) return { ...before, nextAt: now + WAIT_FOR_OTHERS_MS };
    return { ...(finding.fault === 'unreadable' && before?.fault ? before : finding), nextAt };
  };
  return { amend: (record) => ({ ...record, diagnosis: noted(record.diagnosis) }) };
}
