import { plain } from '../text/plain.ts';
import type { ReasonCode } from './advice.ts';
import { type Reason, reason } from './reason.ts';

export interface TransientDetails {
  requestId?: string;
  retryAfterMs?: number;
  /** The request that failed may have taken effect, or still may. */
  mayTakeEffect?: boolean;
}

/** Could succeed with the same spec: the caller must try again later. */
export class TransientError extends Error {
  readonly code: ReasonCode;
  override readonly cause: Reason;
  readonly retryAfterMs: number | undefined;
  readonly mayTakeEffect: boolean;

  constructor(code: ReasonCode, message: string, details: TransientDetails = {}) {
    super(plain(message));
    this.code = code;
    this.cause = reason(code, message, details.requestId);
    this.retryAfterMs = details.retryAfterMs;
    this.mayTakeEffect = details.mayTakeEffect ?? false;
  }
}

/** Cannot succeed with this spec: the caller must fail the Machine. */
export class TerminalError extends Error {
  override readonly cause: Reason;

  constructor(message: string, requestId?: string) {
    super(plain(message));
    this.cause = reason('InvalidConfiguration', message, requestId);
  }
}

/** For `catch`, where a look is only an extra and nothing may wait for it. */
export function noneIfTransient(error: unknown): undefined {
  if (error instanceof TransientError) return undefined;
  throw error;
}
