import * as z from 'zod';
import { Reason } from '../errors/reason.ts';
import { digest } from '../text/json.ts';
import { growable } from '../text/stored-format.ts';
import { Time } from './dead-letter.ts';

/** These befall every Machine on a cloud alike, in whatever words. */
export const CLOUD_WIDE = ['CloudUnavailable', 'CloudThrottled', 'LoginFailed', 'CellDown'];
/** No problem of their own: an operator asked for it, it is part of another, or another controller is at work. */
export const UNREMARKABLE = [
  'Frozen',
  'FailureBrake',
  'SetFailing',
  'WaitingForClusterInfrastructure',
  'WaitingForBootstrapData',
];

/** One cause, and what it touches at present. */
export const Finding = growable({
  /** From `problemId`. */
  key: z.string(),
  kind: z.enum(['failed', 'stuck']),
  cause: Reason,
  since: Time,
  /** The names of the first few, and how many there are. */
  machines: z.array(z.string()),
  count: z.int().min(0),
  set: z.string().optional(),
  /** As `secret/cloudName`. */
  cloud: z.string().optional(),
  /** No Machine sends a dead letter about it. */
  silent: z.boolean().optional(),
});
export type Finding = z.infer<typeof Finding>;

/** A finding that is followed from its opening to its end. It is stored under its first key, which is its id. */
export const Problem = Finding.extend({
  /** The keys that it had earlier: an outage that changes its symptoms is still one problem. */
  formerKeys: z.array(z.string()).optional(),
  /** Which controllers follow it, where several divide a namespace between them. */
  scope: z.string(),
  /** Absent while it has not lasted long enough to be one. */
  openedAt: Time.optional(),
  endedAt: Time.optional(),
  /** What each receiver was last told. */
  told: z.record(z.string(), z.string()).default({}),
  /** Some copy is telling them until then. */
  tellingUntil: Time.optional(),
});
export type Problem = z.infer<typeof Problem>;

export function isOpen({ openedAt, endedAt }: Problem): boolean {
  return openedAt !== undefined && endedAt === undefined;
}

export function hasKey({ key, formerKeys = [] }: Problem, wanted: string): boolean {
  return key === wanted || formerKeys.includes(wanted);
}

const PARTICULARS = [
  /[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}/gi,
  /\d{4}-\d\d-\d\d[T ][\d:.]+Z?/g,
  /\b\d{1,3}(?:\.\d{1,3}){3}\b/g,
  /\b(?:[0-9a-f]{1,4}:{1,2}){2,7}[0-9a-f]{1,4}\b/gi,
  // Not the digits of a name: two versions of an image are two problems.
  /(?<=\s)\d+(?=[\s,)]|\.?$|\.\s)/g,
];

/** The same for all reasons that differ only in names, ids and numbers. */
export function problemId(kind: string, { code, message }: Reason, machineName?: string): string {
  if (kind === 'stuck' && CLOUD_WIDE.includes(code)) return digest([kind, code], 8);
  const name = machineName ? [new RegExp(`(?<![\\w.-])${machineName.replace(/\W/g, '\\$&')}(?!\\w)`, 'g')] : [];
  const general = [...name, ...PARTICULARS].reduce((text, particular) => text.replace(particular, '*'), message);
  return digest([kind, code, general], 8);
}
