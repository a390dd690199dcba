import { Duration } from 'aws-cdk-lib';
import * as z from 'zod';
import { withPciAliases } from '../shared/openstack/gpus.ts';
import { UserError } from '../shared/platform/user-error.ts';
import { parseDuration, parseDurationOrZero } from '../shared/text/duration.ts';
import { didYouMean } from '../shared/text/near-miss.ts';
import { quoted } from '../shared/text/plain.ts';
import { firstIssue } from '../shared/text/schema-errors.ts';

// `-c` gives only text, and cdk.json any JSON. Ranges are left to the construct.
const text = z.string().min(1);
const number = z.coerce.number('give a number');
const flag = z.union([z.boolean(), z.stringbool()], 'give true or false');
const listOf = (item: z.ZodString): z.ZodType<string[]> =>
  z.preprocess((value) => (typeof value === 'string' ? value.split(/\s*,\s*/) : value), z.array(item).min(1));
const awsId = (prefix: string): z.ZodString =>
  z.string().regex(new RegExp(`^${prefix}-[0-9a-f]+$`), `give an id such as ${prefix}-0123abcd`);
const durationBy = (parse: typeof parseDuration): z.ZodType<Duration> =>
  z
    .custom<string | number>(
      (value) => (typeof value === 'string' || value === 0) && parse(`${value}`) !== undefined,
      'give a duration with its unit, such as 90s, 8m or 1h30m',
    )
    .transform((value) => Duration.millis(parse(`${value}`)!));
const duration = durationBy(parseDuration);
const pciAliases = z.preprocess(
  (value, context) => {
    const typed = z.array(z.string()).safeParse([value].flat()).data;
    if (!typed) return value;
    const read = typed.length > 0 ? withPciAliases(typed.join()) : { aliases: {} };
    if ('aliases' in read) return read.aliases;
    context.addIssue(read.fault);
    return {};
  },
  z.record(z.string(), z.string(), 'give ALIAS=RESOURCE, or a map'),
);

const Context = z
  .object({
    stackName: z.string().regex(/^[A-Za-z][A-Za-z0-9-]{0,127}$/, 'give a letter, then letters, digits and hyphens'),
    kubeconfigSecret: text,
    eksClusterName: text,
    eksEndpoint: text,
    eksCertificateAuthority: text,
    eksGroup: text,
    forwarderIssuerUrl: text,
    forwarderServiceAccountNamespace: text,
    forwarderServiceAccountName: text,
    vpcId: awsId('vpc'),
    subnetIds: listOf(awsId('subnet')),
    securityGroupIds: listOf(awsId('sg')),
    alarmTopicArn: z.string().regex(/^arn:[\w-]+:sns:[\w-]+:\d{12}:[\w-]+$/, "give an SNS topic's ARN"),
    alarmTopicKeyArn: z
      .string()
      .regex(/^arn:[\w-]+:kms:[\w-]+:\d{12}:key\/[\w-]+$/, "give a KMS key's ARN, not an alias"),
    notifyUrlSecret: text,
    // The rest are the construct's properties of the same names.
    api: text,
    namespace: text,
    allNamespaces: flag,
    allowedSecretNamespaces: listOf(text),
    stuckAfter: duration,
    bootGrace: duration,
    buildDeadline: durationBy(parseDurationOrZero),
    joinDeadline: duration,
    drainDeadline: duration,
    selector: text,
    takeOver: flag,
    linkNodes: flag,
    protectSecrets: flag,
    repair: flag,
    softDelete: text,
    pciAliases,
    historyDays: number,
    logLevel: text,
    maxConcurrency: number,
    maxCloudCalls: number,
    memorySize: number,
    logRetention: number,
    alarmEmail: text,
    uiUrl: text,
  })
  .partial();
export type Context = z.infer<typeof Context>;

export function readContext(values: Record<string, unknown>): Context {
  const known = Object.keys(Context.shape);
  // CDK's own keys all have punctuation in them, so a plain word is meant for this app.
  const stray = Object.keys(values).find((key) => /^[A-Za-z]+$/.test(key) && !known.includes(key));
  if (stray) throw new UserError(`There is no setting ${quoted(stray)}.${didYouMean(stray, known)}`);
  const parsed = Context.safeParse(values);
  if (!parsed.success) throw new UserError(`Invalid setting ${firstIssue(parsed.error)}.`);
  return parsed.data;
}
