import * as z from 'zod';
import { plain } from '../text/plain.ts';
import type { CauseCode } from './advice.ts';

/** The code is any string here, so that what a later release stored still opens. */
export const Cause = z.object({ code: z.string(), message: z.string(), requestId: z.string().optional() });
export type Cause = z.infer<typeof Cause>;

export function cause(code: CauseCode, message: string, requestId?: string): Cause {
  return { code, message: plain(message), ...(requestId && { requestId: plain(requestId, 80) }) };
}
