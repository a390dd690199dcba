import { reason } from '../../shared/errors/reason.ts';
import type { NodeFacts } from '../../shared/kubernetes/nodes.ts';
import type { PodFacts } from '../../shared/kubernetes/pods.ts';
import { again, type Decision, wait } from '../../shared/lifecycle/decision.ts';
import type { MachineRecord } from '../../shared/lifecycle/record.ts';
import type { Situation } from '../../shared/lifecycle/situation.ts';
import { hooksDue } from '../../shared/lifecycle/state.ts';
import { MINUTE, SECOND } from '../../shared/platform/clock.ts';

export interface DrainObservation {
  /** Absent if it is missing, or is not provably this Machine's. */
  node?: NodeFacts;
  serverGone: boolean;
  /** Those that a drain must remove. */
  pods: PodFacts[];
  /** Another control-plane Node that is cordoned. */
  cordonedPeer?: string;
}

export interface Drain {
  kind: 'drain';
  node: NodeFacts;
  evict: PodFacts[];
  graceSeconds: number | undefined;
  /** How long the decision waits afterwards. */
  waitMs: number;
}

/** Hooks wait for another controller, so they are decided without asking the cloud. */
export function waitForHooks({ machine, record }: Situation): Decision {
  const kind = hooksDue(machine, record);
  return wait(
    record,
    reason('HookPresent', `Waiting for the ${kind} hooks: ${machine.hooks[kind].join(', ')}.`),
    5 * MINUTE,
  );
}

export function decideDrain(
  { record, now, policy }: Situation,
  { node, serverGone, pods, cordonedPeer }: DrainObservation,
): Decision<Drain> {
  const drain = { since: now, ...record.drain, controlPlane: node?.controlPlane || undefined };
  const end = (ended: NonNullable<MachineRecord['drain']>['ended'], summary: string): Decision =>
    again({ ...record, drain: { ...drain, ended } }, summary);
  if (!node) return end('skipped', 'There is no Node of this Machine to drain.');
  if (!node.cordoned && cordonedPeer !== undefined) {
    const message = `Control-plane Node ${cordonedPeer} is cordoned, and they are drained one at a time.`;
    return wait({ ...record, drain: undefined }, reason('ControlPlaneBusy', message), 20 * SECOND);
  }

  // No kubelet is left to confirm that a pod has stopped.
  const unreachable = node.unreachable || serverGone;
  const remaining = pods.filter(({ deadline }) => !unreachable || deadline === undefined || now <= deadline + SECOND);
  if (node.cordoned && remaining.length === 0) return end('finished', `Node ${node.name} is drained.`);
  if (policy.drainDeadlineMs !== undefined && now - drain.since >= policy.drainDeadlineMs && node.cordoned) {
    return end('overdue', `The drain deadline has passed, with ${podList(remaining)} left.`);
  }

  // A pod that is terminating is evicted again only to cut its grace period short.
  const evict = remaining.filter(({ deadline }) => deadline === undefined || (unreachable && deadline > now + SECOND));
  const ms = Math.min(30 * SECOND, 2 * SECOND + (now - drain.since) / 10);
  const waiting = wait(
    { ...record, drain },
    reason('Draining', `Waiting for ${podList(remaining)} to leave Node ${node.name}.`),
    ms,
  );
  if (node.cordoned && evict.length === 0) return waiting;
  return {
    ...(remaining.length > 0 ? waiting : again({ ...record, drain }, '')),
    summary: evict.length > 0 ? `Evict ${podList(evict)} from Node ${node.name}.` : `Cordon Node ${node.name}.`,
    action: {
      kind: 'drain',
      node,
      evict,
      waitMs: remaining.length > 0 ? ms : 0,
      graceSeconds: unreachable ? 1 : undefined,
    },
  };
}

function podList(pods: readonly PodFacts[]): string {
  const names = pods.slice(0, 3).map(({ namespace, name }) => `${namespace}/${name}`);
  return `${pods.length === 1 ? 'pod' : 'pods'} ${names.join(', ')}${pods.length > 3 ? ` and ${pods.length - 3} more` : ''}`;
}
