import * as z from 'zod';
import { plain } from '../text/plain.ts';
import { growable } from '../text/stored-format.ts';
import type { ReasonCode } from './advice.ts';

/** The code is any string here, so that what a later release stored still opens. */
export const Reason = growable({ code: z.string(), message: z.string(), requestId: z.string().optional() });
export type Reason = z.infer<typeof Reason>;

export function reason(code: ReasonCode, message: string, requestId?: string): Reason {
  return { code, message: plain(message), ...(requestId && { requestId: plain(requestId, 80) }) };
}
