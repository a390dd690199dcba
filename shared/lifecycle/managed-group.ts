import { TerminalError } from '../errors/errors.ts';
import { GROUP_POLICIES, type ServerSpec } from '../openstack/server-spec.ts';
import { digest } from '../text/json.ts';
import { quoted } from '../text/plain.ts';
import type { Machine } from './machine.ts';

export const GROUP_POLICY_ANNOTATION = 'machineq.io/server-group-policy';

type Member = Pick<Machine, 'ref' | 'cluster' | 'set' | 'groupPolicy'>;

/** What is wrong with the annotation's value, if anything. */
export function groupPolicyFault(typed: string | undefined): string | undefined {
  return typed === undefined || policyIn(typed)
    ? undefined
    : `must be one of ${GROUP_POLICIES.join(', ')}, not ${quoted(typed)}.`;
}

/** A group has no tags and no description, so the digest in its name is what marks it as this set's. */
export function managedGroupName({ ref, cluster, set, groupPolicy }: Member): string | undefined {
  const policy = policyIn(groupPolicy);
  if (!policy || set === undefined) return undefined;
  return `machineq-${set.slice(set.indexOf('/') + 1).slice(0, 200)}-${digest([ref.namespace, cluster, set, policy], 12)}`;
}

/** A wish for a placement is never dropped in silence: the servers would share a host, and nobody would know. */
export function withManagedGroup(spec: ServerSpec, machine: Member): ServerSpec {
  const { groupPolicy } = machine;
  if (groupPolicy === undefined) return spec;
  const fault = groupPolicyFault(groupPolicy) ?? (spec.serverGroup && `cannot be used with ${spec.serverGroup.field}.`);
  if (fault) throw new TerminalError(`${GROUP_POLICY_ANNOTATION}: ${fault}`);
  const name = managedGroupName(machine);
  // A template, or a Machine on its own, has no others to keep near or apart.
  if (name === undefined) return spec;
  return {
    ...spec,
    serverGroup: { field: GROUP_POLICY_ANNOTATION, name, createIfMissing: true, policy: policyIn(groupPolicy) },
  };
}

function policyIn(typed: string | undefined): (typeof GROUP_POLICIES)[number] | undefined {
  return GROUP_POLICIES.find((policy) => policy === typed?.trim().toLowerCase());
}
