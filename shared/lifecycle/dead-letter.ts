import * as z from 'zod';
import { Reason } from '../errors/reason.ts';
import { digest } from '../text/json.ts';
import { growable } from '../text/stored-format.ts';

export const DEAD_LETTER_VERSION = 1;

export const DEAD_LETTER_KINDS = ['failed', 'stuck', 'poison'] as const;
export type DeadLetterKind = (typeof DEAD_LETTER_KINDS)[number];

export const MachineRef = growable({
  api: z.string().min(1),
  namespace: z.string().min(1).max(63),
  name: z.string().min(1).max(253),
});
export type MachineRef = z.infer<typeof MachineRef>;

export const Time = z.number().min(0).max(8e15);

/** Stands on its own: its Machine may be deleted a moment after it is written. */
export const DeadLetter = growable({
  v: z.literal(DEAD_LETTER_VERSION),
  id: z.string(),
  /** One of DEAD_LETTER_KINDS, unless a later release wrote it. */
  kind: z.string(),
  machine: MachineRef.extend({ uid: z.string().optional() }).optional(),
  /** On a letter about a whole namespace or cloud. */
  namespace: z.string().optional(),
  /** On a letter that no Machine sent: the id of its problem, and the first few Machines that it touches. */
  problem: z.string().optional(),
  machines: z.array(z.string()).optional(),
  step: z.string(),
  cause: Reason,
  /** When the problem began, and when this was written. */
  since: Time,
  at: Time,
  tries: z.number(),
  serverId: z.string().optional(),
  cloud: growable({ authUrl: z.string(), region: z.string().optional(), projectId: z.string() }).optional(),
});
export type DeadLetter = z.infer<typeof DeadLetter>;

/** One id for each subject, kind and cause, so that a letter sent twice reads as one. */
export function deadLetterId(subject: unknown, kind: DeadLetterKind, code: string): string {
  return digest([subject, kind, code], 12);
}

export function refText({ namespace, name }: Pick<MachineRef, 'namespace' | 'name'>): string {
  return `${namespace}/${name}`;
}
