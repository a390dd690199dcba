import * as z from 'zod';
import { HistoryTable } from '../../shared/history/table.ts';
import { SOFT_DELETE_CHOICES } from '../../shared/lifecycle/policy.ts';
import { API_NAMES } from '../../shared/machines/apis.ts';
import { UserError } from '../../shared/platform/user-error.ts';
import { WORK_QUEUES } from '../../shared/queue/queues.ts';
import { parseJson } from '../../shared/text/json.ts';
import { firstIssue } from '../../shared/text/schema-errors.ts';

/** The names that the bundle exports its handlers under. */
export const FUNCTION_NAMES = ['forward', ...WORK_QUEUES] as const;
export type FunctionName = (typeof FUNCTION_NAMES)[number];

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error'] as const;

/** What the operator chose. All but `logLevel` and `api` goes to `createRuntime` as it is. */
export const Settings = z.strictObject({
  logLevel: z.enum(LOG_LEVELS).default('info'),
  api: z.enum(API_NAMES).default('openshift'),
  namespace: z.string().optional(),
  policy: z.strictObject({
    stuckAfterMs: z.number().positive().optional(),
    bootGraceMs: z.number().positive().optional(),
    buildDeadlineMs: z.number().nonnegative().optional(),
    joinDeadlineMs: z.number().positive().optional(),
    allowedSecretNamespaces: z.array(z.string()).optional(),
    drainDeadlineMs: z.number().positive().optional(),
    maxCloudCalls: z.int().positive().optional(),
    selector: z.string().optional(),
    takeOver: z.boolean().optional(),
    linkNodes: z.boolean().optional(),
    // The delete function may never have read a Secret that is deleted, so the cluster has to keep it.
    protectSecrets: z.union([z.boolean(), z.literal('if-allowed')]).default('if-allowed'),
    repair: z.boolean().optional(),
    softDelete: z.enum(SOFT_DELETE_CHOICES).optional(),
    pciAliases: z.record(z.string(), z.string()).optional(),
  }),
});
export type Settings = z.input<typeof Settings>;

const EksCluster = z.strictObject({
  kind: z.literal('eks'),
  name: z.string(),
  endpoint: z.url(),
  /** Base64, as EKS gives it. */
  certificateAuthority: z.string(),
  region: z.string(),
  stsHost: z.string(),
});
export type EksCluster = z.infer<typeof EksCluster>;

const SecretPlace = z.strictObject({ id: z.string(), region: z.string() });
export type SecretPlace = z.infer<typeof SecretPlace>;

/** What the stack made, or was pointed at. */
export const Wiring = z.strictObject({
  /** Tells this deployment's metrics from those of others in the account. */
  service: z.string(),
  queues: z.strictObject({ create: z.url(), poll: z.url(), delete: z.url(), retry: z.url(), 'dead-letter': z.url() }),
  history: HistoryTable.optional(),
  cluster: z.discriminatedUnion('kind', [SecretPlace.extend({ kind: z.literal('secret') }), EksCluster]),
  /** Who is told of problems. A webhook's URL is its password, so only its secret is named. */
  notify: z
    .strictObject({ topicArn: z.string(), urlSecret: SecretPlace.optional(), uiUrl: z.url().optional() })
    .optional(),
});
export type Wiring = z.infer<typeof Wiring>;

export const SETTINGS_VARIABLE = 'MACHINEQ_SETTINGS';
export const WIRING_VARIABLE = 'MACHINEQ_WIRING';

export function readVariable<T>(name: string, schema: z.ZodType<T>): T {
  const json = parseJson(process.env[name] ?? '');
  if (json === undefined) throw new UserError(`The environment variable ${name} is not set, or is not JSON.`);
  const parsed = schema.safeParse(json);
  if (!parsed.success) throw new UserError(`The environment variable ${name} is invalid: ${firstIssue(parsed.error)}`);
  return parsed.data;
}
