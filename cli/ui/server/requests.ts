import * as z from 'zod';
import { MAX_REASON_LENGTH } from '../../../shared/operations/audit.ts';
import { LETTER_KINDS } from '../../../shared/operations/dead-letters/read.ts';
import { SECOND } from '../../../shared/platform/clock.ts';
import { parseDuration } from '../../../shared/text/duration.ts';
import { MACHINE_SORTS } from '../api.ts';

/** A form sends a field that was left empty, too. */
function field<T extends z.ZodType>(schema: T): z.ZodType<z.output<T> | undefined> {
  return z.preprocess((value) => (typeof value === 'string' ? value.trim() || undefined : value), schema.optional());
}

const text = field(z.string().max(500));
const page = field(z.coerce.number().int().min(1));
export const Namespace = z.string().regex(/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/, 'not the name of a namespace');
const namespace = field(Namespace);

export const MachineQuery = z.object({
  ...{ q: text, namespace, phase: text, set: text, page },
  sort: field(z.enum(MACHINE_SORTS)),
  order: field(z.enum(['up', 'down'])),
});

const letterFilter = {
  ...{ q: text, namespace, code: text, problem: text },
  kind: field(z.enum(LETTER_KINDS)),
  applies: field(z.enum(['yes', 'no', 'unknown'])),
};
export const LetterQuery = z.object({ ...letterFilter, page });

export const ActionQuery = z.object({ namespace, until: field(z.coerce.number().int()) });

// These are strict, since a misspelt key would widen the action.
const action = { reason: field(z.string().max(MAX_REASON_LENGTH)), confirm: text };

export const LetterAction = z.strictObject({
  ...action,
  targets: z.array(z.string()).max(1000),
  matching: z.strictObject(letterFilter).partial().default({}),
  force: z.boolean().optional(),
});

export const MachineAction = z.strictObject({
  ...{ ...action, namespace, set: text, problem: text },
  machines: z.array(z.string()).max(1000).default([]),
});

const Duration = z
  .string()
  .transform((typed) => parseDuration(typed) ?? 0)
  .refine((ms) => ms >= SECOND, 'give a duration with its unit, such as 30m or 2h');

export const FreezeAction = z.strictObject({ ...action, namespace, cloud: text, for: field(Duration) });
