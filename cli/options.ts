import { isIP } from 'node:net';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { DEFAULT_HISTORY_DAYS, MAX_HISTORY_DAYS } from '../shared/history/history.ts';
import { TABLE_NAME } from '../shared/history/table.ts';
import { isObjectName } from '../shared/kubernetes/objects.ts';
import { type Policy, SOFT_DELETE_CHOICES } from '../shared/lifecycle/policy.ts';
import { API_NAMES, type ApiChoice, OPENSHIFT_ONLY_SETTINGS } from '../shared/machines/apis.ts';
import type { Feature } from '../shared/machines/permissions.ts';
import { type PciAliases, withPciAliases } from '../shared/openstack/gpus.ts';
import { SECOND } from '../shared/platform/clock.ts';
import { UserError } from '../shared/platform/user-error.ts';
import { QUEUE_NAMES, type QueueName } from '../shared/queue/queues.ts';
import { durationText, parseDuration, parseDurationOrZero } from '../shared/text/duration.ts';

export interface ScopeOptions {
  api?: ApiChoice;
  namespace?: string;
  allNamespaces?: boolean;
  allowSecretNamespace?: string[];
}

export interface SqsOptions {
  stack?: string;
  queueUrl?: Partial<Record<QueueName, string>>;
}

export interface QueueOptions extends SqsOptions {
  stateDir?: string;
}

export interface ClusterOptions extends ScopeOptions, QueueOptions {
  kubeconfig?: string;
  context?: string;
}

/** How every command finds the cluster, the Machines and the queues. */
export function withClusterOptions(command: Command): Command {
  return withSqsOptions(withSecretOptions(withScopeOptions(withKubeconfigOptions(command)))).addOption(
    new Option(
      '--state-dir <dir>',
      "the embedded queue's folder (default: one for each cluster, in $XDG_STATE_HOME/machineq)",
    )
      .argParser(notEmpty)
      .conflicts(['stack', 'queueUrl']),
  );
}

export function withKubeconfigOptions(command: Command): Command {
  return command
    .option('--kubeconfig <file>', "the cluster (default: $KUBECONFIG, ~/.kube/config, then the pod's service account)")
    .option('--context <name>', "the kubeconfig's context (default: its current one)");
}

export function withScopeOptions(command: Command, byDefault = "the context's namespace"): Command {
  const kinds =
    "the kinds to serve: OpenShift's Machine; OpenStackMachine and MachineqMachine; or only MachineqMachine, beside CAPO (default: openshift)";
  return command
    .addOption(new Option('--api <api>', kinds).choices(API_NAMES))
    .option('-n, --namespace <name>', `where the Machines are (default: ${byDefault})`, namespaceName)
    .addOption(new Option('-A, --all-namespaces', 'the Machines of every namespace').conflicts('namespace'));
}

export function withSecretOptions(command: Command): Command {
  return command.option(
    '--allow-secret-namespace <name>',
    "let any Machine use this namespace's Secrets (repeatable)",
    (name, earlier: string[] = []) => [...earlier, namespaceName(name)],
  );
}

export function withSqsOptions(command: Command): Command {
  return command
    .option(
      '--stack <name>',
      'use the SQS queues of this CloudFormation stack: a name or an ARN, then /ID if it has several constructs',
      stackName,
    )
    .addOption(
      new Option('--queue-url <queue=url>', `use SQS queues by URL: once for each of ${QUEUE_NAMES.join(', ')}`)
        .argParser(queueUrl)
        .conflicts('stack'),
    );
}

export interface HistoryOptions {
  historyDays?: number;
  historyTable?: string;
}

/** For a controller. Commands follow what it chose. */
export function withHistoryOptions(command: Command): Command {
  const byDefault = `${DEFAULT_HISTORY_DAYS}, or the stack's`;
  return command
    .option(
      '--history-days <number>',
      `how long to keep what happened; 0 keeps none (default: ${byDefault})`,
      wholeNumber(0, MAX_HISTORY_DAYS),
    )
    .option('--history-table <name>', 'with --queue-url: the DynamoDB table to keep it in', (name) => {
      if (TABLE_NAME.test(name)) return name;
      throw new InvalidArgumentError("Give a table's name: 3 to 255 letters, digits, dots, hyphens and underscores.");
    })
    .hook('preAction', () => {
      const { historyTable, queueUrl } = command.opts<HistoryOptions & SqsOptions>();
      if (historyTable && !queueUrl) command.error('error: --history-table needs --queue-url');
    });
}

export interface MetricsOptions {
  metricsPort?: number;
  metricsAddress?: string;
}

export function withMetricsOptions(command: Command, defaults = { port: 'no port', address: '127.0.0.1' }): Command {
  return command
    .option(
      '--metrics-port <port>',
      `serve /metrics, /healthz and /readyz (default: ${defaults.port})`,
      wholeNumber(0, 65535),
    )
    .option('--metrics-address <ip>', `the address to serve them on (default: ${defaults.address})`, ipAddress);
}

export interface PolicyOptions {
  stuckAfter?: number;
  bootGrace?: number;
  buildDeadline?: number;
  joinDeadline?: number;
  drainDeadline?: number;
  selector?: string;
  takeOver?: boolean;
  linkNodes?: boolean;
  protectSecrets?: boolean;
  repair?: boolean;
  softDelete?: Policy['softDelete'];
  pciAlias?: PciAliases;
  /** Only where steps run. */
  maxCloudCalls?: number;
}

export function withPciAliasOption(command: Command): Command {
  return command.option(
    '--pci-alias <alias=resource>',
    "count a flavor's PCI alias as this resource of its Nodes, such as a100=nvidia.com/gpu (repeatable)",
    (text, earlier?: PciAliases) => {
      const read = withPciAliases(text, earlier);
      if ('aliases' in read) return read.aliases;
      throw new InvalidArgumentError(`${read.fault.replace(/^./, (first) => first.toUpperCase())}.`);
    },
  );
}

export function withPolicyOptions(command: Command): Command {
  command
    .option(
      '--stuck-after <duration>',
      'send a "stuck" letter when one problem lasts this long (default: 8m)',
      duration(SECOND),
    )
    .option(
      '--boot-grace <duration>',
      'how long an unanswered create may take to show up (default: 2m)',
      duration(10 * SECOND),
    )
    .option(
      '--build-deadline <duration>',
      'fail a Machine whose builds have failed for this long, and at least twice; 0 fails it at the first (default: 5m)',
      duration(0),
    )
    .option(
      '--join-deadline <duration>',
      'fail a Machine with no Node this long after its server is up (default: never)',
      duration(SECOND),
    )
    .option(
      '--drain-deadline <duration>',
      'delete a Machine whose Node is not drained after this long (default: never)',
      duration(SECOND),
    )
    .addOption(
      new Option(
        '--soft-delete <choice>',
        'force out a server that the cloud soft-deletes, or keep it for Nova to reclaim (default: force)',
      ).choices(SOFT_DELETE_CHOICES),
    )
    .option('-l, --selector <labels>', 'leave alone the Machines that do not match this label selector', notEmpty)
    .option('--take-over', "hold the stock controller's Lease, so that it idles")
    .option('--link-nodes', "set each Machine's nodeRef, where OpenShift's link controller is absent")
    .option('--protect-secrets', 'keep a finalizer on credentials Secrets until no Machine needs them')
    .option('--repair', 'start a server that Nova stopped, and reboot one in ERROR whose Node has stopped reporting');
  return withPciAliasOption(command);
}

/** Refuses the flags that mean nothing under that API. */
export function apiOf(options: ScopeOptions & PolicyOptions): ApiChoice {
  const { api = 'openshift' } = options;
  const idle = api !== 'openshift' && OPENSHIFT_ONLY_SETTINGS.find((name) => options[name]);
  if (!idle) return api;
  const flag = idle.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  throw new UserError(`--${flag} has no effect with --api ${api}: it is for OpenShift's Machines.`);
}

export function policyOf(options: ClusterOptions & PolicyOptions): Partial<Policy> {
  return {
    stuckAfterMs: options.stuckAfter,
    bootGraceMs: options.bootGrace,
    buildDeadlineMs: options.buildDeadline,
    joinDeadlineMs: options.joinDeadline,
    drainDeadlineMs: options.drainDeadline,
    allowedSecretNamespaces: options.allowSecretNamespace,
    selector: options.selector,
    takeOver: options.takeOver,
    linkNodes: options.linkNodes,
    protectSecrets: options.protectSecrets,
    repair: options.repair,
    softDelete: options.softDelete,
    pciAliases: options.pciAlias,
    maxCloudCalls: options.maxCloudCalls,
  };
}

export function duration(leastMs: number): (text: string) => number {
  return (text) => {
    const ms = leastMs === 0 ? parseDurationOrZero(text) : parseDuration(text);
    if (ms === undefined) throw new InvalidArgumentError('Give a duration with its unit, such as 90s, 8m or 1h30m.');
    if (ms < leastMs) throw new InvalidArgumentError(`It must be at least ${durationText(leastMs)}.`);
    return ms;
  };
}

export function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}

export function ipAddress(text: string): string {
  if (isIP(text)) return text;
  throw new InvalidArgumentError('Give an IP address, such as 127.0.0.1, 0.0.0.0 or ::.');
}

export function shortText(most: number): (text: string) => string {
  return (text) => {
    if (text.trim() && text.length <= most) return text;
    throw new InvalidArgumentError(`Give from 1 to ${most} characters.`);
  };
}

export function namespaceName(name: string): string {
  if (isObjectName(name) && name.length <= 63 && !name.includes('.')) return name;
  throw new InvalidArgumentError('A namespace has up to 63 lower-case letters, digits and hyphens.');
}

function notEmpty(text: string): string {
  if (text.trim()) return text;
  throw new InvalidArgumentError('It may not be empty.');
}

function stackName(name: string): string {
  const stack = /^(arn:[a-z-]+:cloudformation:[a-z0-9-]+:\d{12}:stack\/[\w/-]+|[a-z][a-z0-9-]{0,127})(\/[\w ./-]+)?$/i;
  if (stack.test(name)) return name;
  throw new InvalidArgumentError(
    "Give a stack's ARN, or its name: letters, digits and hyphens. A construct's id may follow a slash.",
  );
}

function queueUrl(text: string, earlier: SqsOptions['queueUrl'] = {}): SqsOptions['queueUrl'] {
  const queue = QUEUE_NAMES.find((name) => text.startsWith(`${name}=`));
  if (!queue) throw new InvalidArgumentError(`Give QUEUE=URL, where QUEUE is one of ${QUEUE_NAMES.join(', ')}.`);
  const url = text.slice(queue.length + 1);
  if (!/^https?:\/\/[^\s/@]+\/\S+$/.test(url) || !URL.canParse(url)) {
    throw new InvalidArgumentError('A URL looks like https://sqs.REGION.amazonaws.com/ACCOUNT/NAME.');
  }
  if (url.endsWith('.fifo')) throw new InvalidArgumentError('A FIFO queue cannot delay a message. Use a standard one.');
  if (earlier[queue]) throw new InvalidArgumentError(`The ${queue} queue is given twice.`);
  if (Object.values(earlier).includes(url)) throw new InvalidArgumentError('Each queue needs a URL of its own.');
  return { ...earlier, [queue]: url };
}

/** The optional rights that these flags call for. */
export function featuresOf({ takeOver, linkNodes, protectSecrets }: PolicyOptions): Feature[] {
  const wanted = { 'take-over': takeOver, 'link-nodes': linkNodes, 'protect-secrets': protectSecrets };
  return (Object.keys(wanted) as (keyof typeof wanted)[]).filter((feature) => wanted[feature]);
}
