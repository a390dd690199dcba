import { type Command, InvalidArgumentError, Option } from 'commander';
import { isObjectName } from '../shared/kubernetes/objects.ts';
import type { Policy } from '../shared/lifecycle/policy.ts';
import { SECOND } from '../shared/platform/clock.ts';
import { durationText, parseDuration } from '../shared/text/duration.ts';

export interface ClusterOptions {
  kubeconfig?: string;
  context?: string;
  namespace?: string;
  allNamespaces?: boolean;
  stateDir?: string;
  allowSecretNamespace?: string[];
}

export function withClusterOptions(command: Command): Command {
  return command
    .option('--kubeconfig <file>', "the cluster (default: $KUBECONFIG, ~/.kube/config, then the pod's service account)")
    .option('--context <name>', "the kubeconfig's context (default: its current one)")
    .option('-n, --namespace <name>', "where the Machines are (default: the context's namespace)", namespaceName)
    .addOption(new Option('-A, --all-namespaces', 'Machines in every namespace').conflicts('namespace'))
    .option(
      '--state-dir <dir>',
      "the embedded queue's folder (default: one for each cluster, in $XDG_STATE_HOME/machineq)",
    )
    .option(
      '--allow-secret-namespace <name>',
      "let any Machine use this namespace's Secrets (repeatable)",
      (name, earlier: string[] = []) => [...earlier, namespaceName(name)],
    );
}

export interface PolicyOptions {
  stuckAfter?: number;
  bootGrace?: number;
  joinDeadline?: number;
}

export function withPolicyOptions(command: Command): Command {
  return command
    .option(
      '--stuck-after <duration>',
      'send a "stuck" letter when one trouble lasts this long (default: 8m)',
      duration(SECOND),
    )
    .option(
      '--boot-grace <duration>',
      'how long an unanswered create may take to show up (default: 2m)',
      duration(10 * SECOND),
    )
    .option(
      '--join-deadline <duration>',
      'fail a Machine with no Node this long after its server is up (default: never)',
      duration(SECOND),
    );
}

export function policyOf(options: ClusterOptions & PolicyOptions): Partial<Policy> {
  return {
    stuckAfterMs: options.stuckAfter,
    bootGraceMs: options.bootGrace,
    joinDeadlineMs: options.joinDeadline,
    allowedSecretNamespaces: options.allowSecretNamespace,
  };
}

export function duration(leastMs: number): (text: string) => number {
  return (text) => {
    const ms = parseDuration(text);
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

function namespaceName(name: string): string {
  if (isObjectName(name) && name.length <= 63 && !name.includes('.')) return name;
  throw new InvalidArgumentError('A namespace has up to 63 lower-case letters, digits and hyphens.');
}
