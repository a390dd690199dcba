import { adviceFor } from '../errors/advice.ts';
import { timestamp } from '../platform/clock.ts';
import type { Problem } from './problem.ts';

/** A problem as commands, notifications and dead letters show it. */
export interface ShownProblem {
  id: string;
  kind: Problem['kind'];
  namespace: string;
  code: string;
  message: string;
  requestId?: string;
  /** The first few, and how many there are. */
  machines: string[];
  count: number;
  set?: string;
  cloud?: string;
  since: string;
  openedAt?: string;
  endedAt?: string;
  advice: string;
  /** The command to run next. */
  next: string;
}

export interface Notice extends ShownProblem {
  state: 'open' | 'resolved';
  /** The problem's view in the console. */
  url?: string;
}

/** Tells somebody of problems. `send` throws unless the notice was taken, and is then called again later. */
export interface Notifier {
  /** Stored with each problem that it was told of, so it must stay the same and hold no secret. */
  name: string;
  send(notice: Notice, signal?: AbortSignal): Promise<void>;
}

export function shownProblem(namespace: string, id: string, problem: Problem): ShownProblem {
  const { kind, cause, machines, count, set, cloud, since, openedAt, endedAt } = problem;
  const time = (ms: number | undefined): string | undefined => (ms === undefined ? undefined : timestamp(ms));
  return {
    ...{ id, kind, namespace, code: cause.code, message: cause.message, requestId: cause.requestId },
    ...{ machines, count, set, cloud, since: timestamp(since), openedAt: time(openedAt), endedAt: time(endedAt) },
    advice: adviceFor(cause.code),
    next: `machineq dlq show ${id} --namespace ${namespace}`,
  };
}

/** What it touches, such as "MachineSet/workers, Machines a, b and 3 more". */
export function touchedText({ machines, count, set, cloud }: ShownProblem): string {
  const more = count > machines.length ? ` and ${count - machines.length} more` : '';
  const names =
    machines.length > 0
      ? `${machines.length > 1 || more ? 'Machines' : 'Machine'} ${machines.join(', ')}${more}`
      : undefined;
  return [set, cloud && `cloud ${cloud}`, names].filter(Boolean).join(', ');
}

/** Plain text for a person. `quote` is given whatever a cloud or a spec wrote. */
export function noticeLines(notice: Notice, quote: (text: string) => string = (text) => text): string[] {
  const { state, kind, code, namespace, message, advice, next, since, endedAt, url } = notice;
  const link = url === undefined ? [] : [`Console: ${url}`];
  const touches = `Touches: ${quote(touchedText(notice))}`;
  if (state === 'resolved')
    return [`Resolved: ${code} in ${namespace}, from ${since} to ${endedAt}.`, touches, ...link];
  const headline = `${kind === 'failed' ? 'Failed' : 'Stuck'}: ${code} in ${namespace}, since ${since}.`;
  return [headline, quote(message), touches, `Advice: ${advice}`, `Next: ${next}`, ...link];
}
