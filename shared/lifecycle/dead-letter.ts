import * as z from 'zod';
import { Reason } from '../errors/reason.ts';
import { digest } from '../text/json.ts';

export const DEAD_LETTER_VERSION = 1;

export const MachineRef = z.object({
  api: z.string().min(1),
  namespace: z.string().min(1).max(63),
  name: z.string().min(1).max(253),
});
export type MachineRef = z.infer<typeof MachineRef>;

export const Time = z.number().min(0).max(8e15);

/** Stands on its own: its Machine may be deleted a moment after it is written. */
export const DeadLetter = z.object({
  v: z.literal(DEAD_LETTER_VERSION),
  id: z.string(),
  kind: z.enum(['failed', 'stuck', 'poison']),
  machine: MachineRef.extend({ uid: z.string().optional() }).optional(),
  /** On a letter about a whole namespace or cloud. */
  namespace: z.string().optional(),
  step: z.string(),
  cause: Reason,
  /** When the trouble began, and when this was written. */
  since: Time,
  at: Time,
  tries: z.number(),
  serverId: z.string().optional(),
  cloud: z.object({ authUrl: z.string(), region: z.string().optional(), projectId: z.string() }).optional(),
});
export type DeadLetter = z.infer<typeof DeadLetter>;

/** One id for each subject, kind and cause, so that a letter sent twice reads as one. */
export function deadLetterId(subject: unknown, kind: DeadLetter['kind'], code: string): string {
  return digest([subject, kind, code], 12);
}

export function refText({ namespace, name }: Pick<MachineRef, 'namespace' | 'name'>): string {
  return `${namespace}/${name}`;
}
