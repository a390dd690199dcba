import { TransientError } from '../../shared/errors/errors.ts';
import { type Reason, reason } from '../../shared/errors/reason.ts';
import { absenceUnproven, type Inventory } from '../../shared/inventory/inventory.ts';
import { ownsServer } from '../../shared/inventory/ownership.ts';
import { readPointer } from '../../shared/inventory/take-inventory.ts';
import { isLastingRefusal, NamespaceTerminating } from '../../shared/kubernetes/client.ts';
import { cordonedControlPlaneNodes } from '../../shared/kubernetes/nodes.ts';
import { KubeObject, NODES } from '../../shared/kubernetes/objects.ts';
import { evict, podsToDrain } from '../../shared/kubernetes/pods.ts';
import type { MachineRef } from '../../shared/lifecycle/dead-letter.ts';
import { type Decision, retry, wait } from '../../shared/lifecycle/decision.ts';
import { type Machine, serverIdOf } from '../../shared/lifecycle/machine.ts';
import { findNodes } from '../../shared/machines/nodes.ts';
import { NOTHING_RELATED } from '../../shared/machines/related.ts';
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

/** Cordons the Node and asks once for each pod, whatever the answer for another. It never waits. */
export async function drain(
  { runtime: { kube } }: Acting,
  { node, evict: pods, graceSeconds, waitMs }: Drain,
): Promise<ActionResult> {
  if (!node.cordoned)
    await kube.patch({ ...NODES, name: node.name }, { metadata: { uid: node.uid }, spec: { unschedulable: true } });
  const blocked: string[] = [];
  const failed: { line: string; error: TransientError }[] = [];
  const answers = await mapPooled(pods, EVICTIONS_AT_ONCE, (pod) =>
    evict(kube, pod, graceSeconds).catch((error: unknown) => {
      if (error instanceof TransientError) return error;
      throw error;
    }),
  );
  for (const [index, { namespace, name }] of pods.entries()) {
    const answer = answers[index];
    const about = `Pod ${namespace}/${name} cannot be evicted:`;
    if (typeof answer === 'string') blocked.push(`${about} ${answer}`);
    else if (answer) failed.push({ line: `${about} ${answer.message}`, error: answer });
  }
  const error = failed[0]?.error;
  if (error) {
    const cause = refusalsAs(error.code, [...failed.map(({ line }) => line), ...blocked]);
    return { outcome: { kind: 'retry', cause, retryAfterMs: error.retryAfterMs } };
  }
  if (blocked.length === 0) return {};
  return { outcome: { kind: 'wait', cause: refusalsAs('DrainBlocked', blocked), ms: Math.max(5 * SECOND, waitMs) } };
}

function refusalsAs(code: TransientError['code'], lines: readonly string[]): Reason {
  const shown = lines.slice(0, 3).map((line) => line.replace(/\.?$/, '.'));
  const more = lines.length > 3 ? ` ${lines.length - 3} more pods are blocked too.` : '';
  return reason(code, shown.join(' ') + more);
}

/** Control-plane Machines go one at a time, from the cordon until the Node is deleted. */
export async function takeControlPlaneTurn(
  { runtime, situation: { machine, record } }: Context,
  decision: Decision<unknown>,
): Promise<Decision | undefined> {
  const { namespace, name } = machine.ref;
  try {
    if (!decision.record.drain?.controlPlane) {
      // The cordoned Node that it waits for may be that of a Machine that waits for this turn.
      const { outcome } = decision;
      if (outcome.kind === 'wait' && outcome.cause.code === 'ControlPlaneBusy')
        await endControlPlaneTurn(runtime, machine);
      return undefined;
    }
    const holder = await runtime.leases.acquire({ namespace, name: TURN_LEASE }, name, TURN_SECONDS, (other) =>
      isBeingDeleted(runtime, { ...machine.ref, name: other }),
    );
    if (holder === name) return undefined;
    const message = `Control-plane Machine ${holder} is being deleted, and they go one at a time.`;
    return wait(record, reason('ControlPlaneBusy', message), 20 * SECOND);
  } catch (error) {
    // Such a namespace takes no new Lease, and waiting for one would keep its Machines for good.
    if (error instanceof NamespaceTerminating) return undefined;
    if (isLastingRefusal(error)) return retry(record, error.cause);
    throw error;
  }
}

/** A holder can go without giving its turn back: its finalizer is removed by hand, or its record is lost. */
async function isBeingDeleted(
  { kube, apis }: Runtime,
  { api: apiName, namespace, name }: MachineRef,
): Promise<boolean> {
  const api = apis.find((candidate) => candidate.name === apiName);
  const object = api && (await kube.get({ ...api.resource, namespace, name }, KubeObject));
  const holder = object && api.read(object, NOTHING_RELATED).machine;
  return holder !== undefined && holder.deleting && holder.hasFinalizer;
}

export function endControlPlaneTurn({ leases }: Runtime, { ref }: Machine): Promise<void> {
  return leases.release({ namespace: ref.namespace, name: TURN_LEASE }, ref.name);
}
