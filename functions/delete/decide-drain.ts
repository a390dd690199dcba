import { reason } from '../../shared/errors/reason.ts';
import type { NodeFacts } from '../../shared/kubernetes/nodes.ts';
import type { PodFacts } from '../../shared/kubernetes/pods.ts';
import { again, type Decision, wait } from '../../shared/lifecycle/decision.ts';
import type { MachineRecord } from '../../shared/lifecycle/record.ts';
import type { Situation } from '../../shared/lifecycle/situation.ts';
import { hooksDue } from '../../shared/lifecycle/state.ts';
import { MINUTE, SECOND } from '../../shared/platform/clock.ts';
import { digest } from '../../shared/text/json.ts';

/** Bounds the record, at about 6 KB. While a Node has more pods than this, all of them are waited for. */
const MAX_REMEMBERED_PODS = 500;
/** For a pod that no kubelet is left to stop. */
const SHORT_GRACE_SECONDS = 1;

export interface DrainObservation {
  /** Absent if it is missing, or is not provably this Machine's. */
  node?: NodeFacts;
  serverGone: boolean;
  /** Those of a kind that a drain removes, listed after the Node was read. */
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
  // Once set it stays, whatever becomes of the Node: it says that the Machine has a turn to give back.
  const controlPlane = record.drain?.controlPlane ?? (node?.controlPlane || undefined);
  const drain = { since: now, ...record.drain, controlPlane, pods: undefined };
  const end = (ended: NonNullable<MachineRecord['drain']>['ended'], summary: string): Decision =>
    again({ ...record, drain: { ...drain, ended } }, summary);
  if (!node) return end('skipped', 'There is no Node of this Machine to drain.');
  if (!node.cordoned && cordonedPeer !== undefined) {
    const message = `Control-plane Node ${cordonedPeer} is cordoned, and they are drained one at a time.`;
    return wait({ ...record, drain: undefined }, reason('ControlPlaneBusy', message), 20 * SECOND);
  }

  // Until the cordon holds, any pod may still arrive. So the pods to wait for are settled by the look after it.
  if (!node.cordoned) {
    const summary = `Cordon Node ${node.name}${pods.length > 0 ? `, and then evict ${podList(pods)}` : ''}.`;
    const action: Drain = { kind: 'drain', node, evict: [], waitMs: 0, graceSeconds: undefined };
    return { ...again({ ...record, drain }, summary), action };
  }

  // A successor that tolerates the cordon may land here again, and evicting those would never end.
  const awaited = record.drain?.pods;
  const original = pods.filter((pod) => awaited?.includes(keyOf(pod)) ?? true);
  // No kubelet is left to confirm that a pod has stopped.
  const unreachable = node.unreachable || serverGone;
  const remaining = original.filter((pod) => !unreachable || !hasHadItsTime(pod, now));
  if (remaining.length === 0) return end('finished', `Node ${node.name} is drained.`);
  if (policy.drainDeadlineMs !== undefined && now - drain.since >= policy.drainDeadlineMs) {
    return end('overdue', `The drain deadline has passed, with ${podList(remaining)} left.`);
  }

  // A pod that is terminating is evicted again only to cut its grace period short.
  const evict = remaining.filter(({ deadline }) => deadline === undefined || (unreachable && deadline > now + SECOND));
  const waitMs = Math.min(30 * SECOND, 2 * SECOND + (now - drain.since) / 10);
  const waiting = wait(
    { ...record, drain: { ...drain, pods: original.length <= MAX_REMEMBERED_PODS ? original.map(keyOf) : undefined } },
    reason('Draining', `Waiting for ${podList(remaining)} to leave Node ${node.name}.`),
    waitMs,
  );
  if (evict.length === 0) return waiting;
  return {
    ...waiting,
    summary: `Evict ${podList(evict)} from Node ${node.name}.`,
    action: { kind: 'drain', node, evict, waitMs, graceSeconds: unreachable ? SHORT_GRACE_SECONDS : undefined },
  };
}

function keyOf({ uid }: PodFacts): string {
  return digest(uid, 8);
}

/** The deadline is on the API server's clock. The short grace period is over by the next look, on any clock. */
function hasHadItsTime({ deadline, graceSeconds = Infinity }: PodFacts, now: number): boolean {
  return deadline !== undefined && (graceSeconds <= SHORT_GRACE_SECONDS || now > deadline + SECOND);
}

function podList(pods: readonly PodFacts[]): string {
  const names = pods.slice(0, 3).map(({ namespace, name }) => `${namespace}/${name}`);
  return `${pods.length === 1 ? 'pod' : 'pods'} ${names.join(', ')}${pods.length > 3 ? ` and ${pods.length - 3} more` : ''}`;
}
