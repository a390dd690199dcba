import { crashOf } from '../../errors/crash.ts';
import { TerminalError, TransientError } from '../../errors/errors.ts';
import { reason } from '../../errors/reason.ts';
import { UserError } from '../../platform/user-error.ts';
import { plain } from '../../text/plain.ts';

export type Area =
  'cluster' | 'crds' | 'rbac' | 'control' | 'credentials' | 'specs' | 'user-data' | 'hand-over' | 'queues';

export interface Check {
  area: Area;
  status: 'ok' | 'warning' | 'failed' | 'skipped';
  /** What was looked at, where an area has several things. */
  subject?: string;
  message: string;
  /** The runbook's entry. */
  code?: string;
  /** Every object that this holds for. */
  objects?: string[];
  /** A shell line that makes the check where it can be made. */
  command?: string;
}

export type Result = Omit<Check, 'area'>;

export function ok(message: string): Result {
  return { status: 'ok', message: plain(message) };
}

export function warn({ code, message }: Pick<Result, 'code' | 'message'>): Result {
  return { status: 'warning', code, message: plain(message) };
}

export function fail({ code, message }: Pick<Result, 'code' | 'message'>): Result {
  return { status: 'failed', code, message: plain(message) };
}

export function reasonOf(error: unknown): Pick<Result, 'code' | 'message'> {
  if (error instanceof TransientError || error instanceof TerminalError) return error.cause;
  if (error instanceof UserError) return { message: error.message };
  const { name, frames } = crashOf(error);
  return reason('InternalError', `The check crashed with ${name} ${frames[0] ?? ''}`);
}

/** Whatever goes wrong becomes a failed check, so that it hides no other. */
export async function attempt(look: () => Promise<Result | Result[]>, subject?: string): Promise<Result[]> {
  const results = await look().catch((error: unknown) => fail(reasonOf(error)));
  return [results].flat().map((result) => (subject === undefined ? result : { subject, ...result }));
}
