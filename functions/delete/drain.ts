import { TransientError } from '../../shared/errors/errors.ts';
import { type Reason, reason } from '../../shared/errors/reason.ts';
import { absenceUnproven, type Inventory } from '../../shared/inventory/inventory.ts';
import { cordonedControlPlaneNodes } from '../../shared/kubernetes/nodes.ts';
import { NODES } from '../../shared/kubernetes/objects.ts';
import { evict, podsToDrain } from '../../shared/kubernetes/pods.ts';
import type { Effect, Situation } from '../../shared/lifecycle/decision.ts';
import type { Machine } from '../../shared/lifecycle/machine.ts';
import { findNodes } from '../../shared/machines/nodes.ts';
import { allFinished, chunks } from '../../shared/platform/concurrency.ts';
import type { Runtime } from '../../shared/reconcile/runtime.ts';
import type { DrainObservation } from './decide-drain.ts';
import { ownsNode } from './decide.ts';

const EVICTIONS_AT_ONCE = 20;
/** Each delete step renews it, and they are at most five minutes apart. */
const TURN_SECONDS = 900;
const TURN_LEASE = 'machineq-control-plane-drain';

export async function observeDrain(
  { kube }: Runtime,
  situation: Situation,
  pointer: Inventory['pointer'],
): Promise<DrainObservation> {
  if (pointer?.kind === 'unproven') throw new TransientError('AbsenceUnproven', absenceUnproven(pointer.id).message);
  const serverGone = pointer?.kind === 'gone';
  const nodes = pointer ? await findNodes(kube, situation.machine, [pointer.id]) : [];
  const node = nodes.findLast((candidate) => ownsNode(situation, pointer, candidate));
  if (!node) return { serverGone, pods: [] };
  const peers = node.controlPlane && !node.cordoned ? await cordonedControlPlaneNodes(kube) : [];
  return {
    node,
    serverGone,
    pods: await podsToDrain(kube, node.name),
    cordonedPeer: peers.find((name) => name !== node.name),
  };
}

/** Asks once for each pod and never waits. Returns what blocks the drain, if a budget does. */
export async function performDrain(
  { kube }: Runtime,
  { node, evict: pods, graceSeconds }: Extract<Effect, { kind: 'drain' }>,
): Promise<Reason | undefined> {
  if (!node.cordoned)
    await kube.patch({ ...NODES, name: node.name }, { metadata: { uid: node.uid }, spec: { unschedulable: true } });
  const blocked: string[] = [];
  for (const batch of chunks(pods, EVICTIONS_AT_ONCE)) {
    const answers = await allFinished(batch.map((pod) => evict(kube, pod, graceSeconds)));
    blocked.push(
      ...batch.flatMap(({ namespace, name }, i) =>
        answers[i] ? `Pod ${namespace}/${name} cannot be evicted: ${answers[i]}` : [],
      ),
    );
  }
  if (blocked.length === 0) return undefined;
  const more = blocked.length > 3 ? ` ${blocked.length - 3} more pods are blocked too.` : '';
  return reason(
    'DrainBlocked',
    `${blocked
      .slice(0, 3)
      .map((line) => line.replace(/\.?$/, '.'))
      .join(' ')}${more}`,
  );
}

/** Control-plane Machines go one at a time, from the cordon until the Node is deleted. Returns why this one must wait. */
export async function takeControlPlaneTurn({ leases }: Runtime, { ref }: Machine): Promise<Reason | undefined> {
  const holder = await leases.acquire({ namespace: ref.namespace, name: TURN_LEASE }, ref.name, TURN_SECONDS);
  if (holder === ref.name) return undefined;
  return reason('ControlPlaneBusy', `Control-plane Machine ${holder} is being deleted, and they go one at a time.`);
}

export function endControlPlaneTurn({ leases }: Runtime, { ref }: Machine): Promise<void> {
  return leases.release({ namespace: ref.namespace, name: TURN_LEASE }, ref.name);
}
