import { plain } from '../text/plain.ts';
import type { CauseCode } from './advice.ts';
import { type Cause, cause } from './reason.ts';

export interface TroubleDetails {
  requestId?: string;
  retryAfterMs?: number;
  /** The request that failed may have taken effect, or still may. */
  mayTakeEffect?: boolean;
}

/** Could succeed with the same spec: the caller must try again later. */
export class Trouble extends Error {
  readonly code: CauseCode;
  override readonly cause: Cause;
  readonly retryAfterMs: number | undefined;
  readonly mayTakeEffect: boolean;

  constructor(code: CauseCode, message: string, details: TroubleDetails = {}) {
    super(plain(message));
    this.code = code;
    this.cause = cause(code, message, details.requestId);
    this.retryAfterMs = details.retryAfterMs;
    this.mayTakeEffect = details.mayTakeEffect ?? false;
  }
}

/** Cannot succeed with this spec: the caller must fail the Machine. */
export class InvalidSpec extends Error {
  override readonly cause: Cause;

  constructor(message: string, requestId?: string) {
    super(plain(message));
    this.cause = cause('InvalidConfiguration', message, requestId);
  }
}
