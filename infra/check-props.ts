import { type Duration, Token } from 'aws-cdk-lib';
import { RetentionDays } from 'aws-cdk-lib/aws-logs';
import * as z from 'zod';
import { LOG_LEVELS } from '../functions/lambda/settings.ts';
import { MAX_HISTORY_DAYS } from '../shared/history/history.ts';
import { isObjectName } from '../shared/kubernetes/objects.ts';
import { CONSOLE_ADDRESS, isConsoleAddress } from '../shared/lifecycle/console-address.ts';
import { SOFT_DELETE_CHOICES } from '../shared/lifecycle/policy.ts';
import { API_NAMES, OPENSHIFT_ONLY_SETTINGS } from '../shared/machines/apis.ts';
import { pciAliasFault } from '../shared/openstack/gpus.ts';
import { SECOND } from '../shared/platform/clock.ts';
import { UserError } from '../shared/platform/user-error.ts';
import { durationText } from '../shared/text/duration.ts';
import { didYouMean } from '../shared/text/near-miss.ts';
import { quoted } from '../shared/text/plain.ts';
import { pathText } from '../shared/text/schema-errors.ts';
import type { MachineQProps } from './props.ts';

/** A value that is known only at deployment passes unchecked. */
function text(holds: (value: string) => boolean, expected: string): z.ZodType<string> {
  return z.custom<string>(
    (value) => typeof value === 'string' && (Token.isUnresolved(value) || holds(value)),
    `must be ${expected}`,
  );
}

/** By shape and not `instanceof`, which fails when two copies of aws-cdk-lib are installed. */
function having<T>(member: string, expected: string): z.ZodType<T> {
  return z.custom<T>((value) => typeof value === 'object' && value !== null && member in value, `must be ${expected}`);
}

function duration(leastMs: number): z.ZodType<Duration> {
  return having<Duration>('toMilliseconds', 'a Duration').refine(
    (value) => !value.isUnresolved() && value.toMilliseconds() >= leastMs,
    `must be a fixed duration of at least ${durationText(leastMs)}`,
  );
}

function wholeNumber(least: number, most: number): z.ZodType<number> {
  const holds = (value: unknown): boolean => Number.isInteger(value) && Number(value) >= least && Number(value) <= most;
  return z.custom<number>(holds, `must be a whole number from ${least} to ${most}`);
}

function properties<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    error: (issue) => {
      if (issue.code !== 'unrecognized_keys') return 'must be an object';
      const [key = ''] = issue.keys;
      return `has no property ${quoted(key)}.${didYouMean(key, Object.keys(shape))}`;
    },
  });
}

const isHttpsUrl = (value: string): boolean => /^https:\/\/[^\s?#]+$/.test(value) && URL.canParse(value);
const isCertificate = (value: string): boolean => Buffer.from(value, 'base64').includes('-----BEGIN CERTIFICATE-----');
const flag = z.boolean('must be true or false');
const namespaceName = text(
  (name) => isObjectName(name) && name.length <= 63 && !name.includes('.'),
  'a namespace: up to 63 lower-case letters, digits and hyphens',
);

const pciAliases = z
  .record(z.string(), z.string("must be a resource's name"), 'must be a map from alias to resource')
  .superRefine((aliases, context) => {
    for (const [alias, resource] of Object.entries(aliases)) {
      const fault = Token.isUnresolved(resource) ? undefined : pciAliasFault(alias, resource);
      if (fault) context.addIssue({ code: 'custom', path: [alias], message: `is invalid: ${fault}` });
    }
  });

const secret = having('secretArn', 'an ISecret, such as Secret.fromSecretNameV2() returns');

const Props = properties({
  kubeconfigSecret: secret,
  eks: properties({
    clusterName: text((name) => /^[0-9A-Za-z][\w-]{0,99}$/.test(name), "an EKS cluster's name"),
    endpoint: text(isHttpsUrl, 'an https:// URL'),
    certificateAuthority: text(isCertificate, 'a PEM certificate in base64'),
    group: text((name) => /^(?!system:)\S+$/.test(name), 'a group name that does not start with "system:"').optional(),
  }),
  api: z.enum(API_NAMES, `must be one of ${API_NAMES.join(', ')}`),
  namespace: namespaceName,
  allNamespaces: flag,
  allowedSecretNamespaces: z.array(namespaceName, 'must be a list'),
  stuckAfter: duration(SECOND),
  bootGrace: duration(10 * SECOND),
  buildDeadline: duration(0),
  joinDeadline: duration(SECOND),
  drainDeadline: duration(SECOND),
  selector: text((labels) => labels.trim() !== '', 'a label selector'),
  takeOver: flag,
  linkNodes: flag,
  protectSecrets: flag,
  repair: flag,
  softDelete: z.enum(SOFT_DELETE_CHOICES, `must be one of ${SOFT_DELETE_CHOICES.join(', ')}`),
  pciAliases,
  historyDays: wholeNumber(0, MAX_HISTORY_DAYS),
  logLevel: z.enum(LOG_LEVELS, `must be one of ${LOG_LEVELS.join(', ')}`),
  inClusterForwarder: properties({
    // It becomes part of the keys of a trust policy, which CloudFormation cannot fill in.
    issuerUrl: text(isHttpsUrl, 'an https:// URL').refine(
      (url) => !Token.isUnresolved(url),
      'must be known at synthesis',
    ),
    serviceAccountNamespace: namespaceName.optional(),
    serviceAccountName: text(isObjectName, "a ServiceAccount's name").optional(),
  }),
  vpc: having('vpcId', 'an IVpc'),
  vpcSubnets: z.looseObject({}, 'must be a SubnetSelection'),
  securityGroups: z.array(having('securityGroupId', 'an ISecurityGroup'), 'must be a list').min(1, 'must not be empty'),
  maxConcurrency: wholeNumber(2, 1000),
  maxCloudCalls: wholeNumber(1, 256),
  memorySize: wholeNumber(256, 10_240),
  logRetention: z.enum(RetentionDays, 'must be a number of days that CloudWatch Logs offers, such as 7, 30 or 365'),
  alarmTopic: having('topicArn', 'an ITopic'),
  alarmEmail: text((address) => z.email().safeParse(address).success, 'an email address'),
  notifyUrlSecret: secret,
  uiUrl: text(isConsoleAddress, CONSOLE_ADDRESS),
} satisfies Record<keyof MachineQProps, z.ZodType>).partial();

function conflictsIn(props: MachineQProps): string[] {
  const { kubeconfigSecret, eks, namespace, allNamespaces, api = 'openshift' } = props;
  return [
    !kubeconfigSecret === !eks && 'give exactly one of kubeconfigSecret and eks',
    !namespace === !allNamespaces && 'give exactly one of namespace and allNamespaces',
    props.vpcSubnets && !props.vpc && 'vpcSubnets needs vpc',
    props.securityGroups && !props.vpc && 'securityGroups needs vpc',
    ...OPENSHIFT_ONLY_SETTINGS.map(
      (name) => api !== 'openshift' && props[name] && `${name} has no effect with api ${api}`,
    ),
  ].filter((problem) => typeof problem === 'string');
}

export function propsError(path: string, problems: readonly string[]): UserError {
  return new UserError([`Invalid properties for MachineQ at ${path}:`, ...problems].join('\n  - '));
}

/** Throws one error that names every faulty property. */
export function checkProps(path: string, props: MachineQProps): void {
  const issues = Props.safeParse(props).error?.issues;
  const problems = issues?.map((issue) => `${pathText(issue.path) || 'props'} ${issue.message}`) ?? conflictsIn(props);
  if (problems.length > 0) throw propsError(path, problems);
}
