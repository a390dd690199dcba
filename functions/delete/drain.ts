import { TransientError } from '../../shared/errors/errors.ts';
import { reason } from '../../shared/errors/reason.ts';
import { absenceUnproven, type Inventory } from '../../shared/inventory/inventory.ts';
import { ownsServer } from '../../shared/inventory/ownership.ts';
import { readPointer } from '../../shared/inventory/take-inventory.ts';
import { cordonedControlPlaneNodes } from '../../shared/kubernetes/nodes.ts';
import { NODES } from '../../shared/kubernetes/objects.ts';
import { evict, podsToDrain } from '../../shared/kubernetes/pods.ts';
import { type Decision, wait } from '../../shared/lifecycle/decision.ts';
import { type Machine, serverIdOf } from '../../shared/lifecycle/machine.ts';
import { findNodes } from '../../shared/machines/nodes.ts';
import { cloudOf } from '../../shared/openstack/cloud.ts';
import { SECOND } from '../../shared/platform/clock.ts';
import { mapPooled } from '../../shared/platform/concurrency.ts';
import type { Context } from '../../shared/reconcile/context.ts';
import type { Runtime } from '../../shared/reconcile/runtime.ts';
import type { Acting, ActionResult } from '../../shared/reconcile/step.ts';
import type { Drain, DrainObservation } from './decide-drain.ts';
import { ownsNode } from './decide.ts';

const EVICTIONS_AT_ONCE = 20;
/** Each delete step renews it, and they are at most five minutes apart. */
const TURN_SECONDS = 900;
const TURN_LEASE = 'machineq-control-plane-drain';

export async function observeDrain(context: Context): Promise<DrainObservation> {
  const { situation } = context;
  const { kube } = context.runtime;
  const pointer = await proveServer(context);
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

/** Enough to tell whose Node it is. A drain takes many steps, which share one read. */
async function proveServer(context: Context): Promise<Inventory['pointer']> {
  const { machine, record } = context.situation;
  const id = serverIdOf(machine, record);
  if (id === undefined) return undefined;
  const { session, onRecord } = await context.connect();
  const read = await session.share('Nova', ['server', id], () =>
    readPointer(cloudOf(session), context.situation, id, true),
  );
  if (read.kind === 'found')
    return { kind: ownsServer(read.value, record) ? 'found' : 'foreign', id, server: read.value };
  return onRecord ? { kind: 'gone', id } : (await context.look({ everything: false })).inventory.pointer;
}

/** Cordons the Node and asks once for each pod. It never waits. */
export async function drain(
  { runtime: { kube } }: Acting,
  { node, evict: pods, graceSeconds, waitMs }: Drain,
): Promise<ActionResult> {
  if (!node.cordoned)
    await kube.patch({ ...NODES, name: node.name }, { metadata: { uid: node.uid }, spec: { unschedulable: true } });
  const refusals = await mapPooled(pods, EVICTIONS_AT_ONCE, async (pod) => {
    const why = await evict(kube, pod, graceSeconds);
    return why ? [`Pod ${pod.namespace}/${pod.name} cannot be evicted: ${why}`] : [];
  });
  const blocked = refusals.flat();
  if (blocked.length === 0) return {};
  const shown = blocked.slice(0, 3).map((line) => line.replace(/\.?$/, '.'));
  const more = blocked.length > 3 ? ` ${blocked.length - 3} more pods are blocked too.` : '';
  const cause = reason('DrainBlocked', shown.join(' ') + more);
  return { outcome: { kind: 'wait', cause, ms: Math.max(5 * SECOND, waitMs) } };
}

/** Control-plane Machines go one at a time, from the cordon until the Node is deleted. */
export async function takeControlPlaneTurn(
  { runtime, situation: { machine, record } }: Context,
  decision: Decision<unknown>,
): Promise<Decision | undefined> {
  if (!decision.record.drain?.controlPlane) return undefined;
  const { namespace, name } = machine.ref;
  const holder = await runtime.leases.acquire({ namespace, name: TURN_LEASE }, name, TURN_SECONDS);
  if (holder === name) return undefined;
  const message = `Control-plane Machine ${holder} is being deleted, and they go one at a time.`;
  return wait(record, reason('ControlPlaneBusy', message), 20 * SECOND);
}

export function endControlPlaneTurn({ leases }: Runtime, { ref }: Machine): Promise<void> {
  return leases.release({ namespace: ref.namespace, name: TURN_LEASE }, ref.name);
}
