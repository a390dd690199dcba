import { NODES } from '../../shared/kubernetes/objects.ts';
import type { Machine } from '../../shared/lifecycle/machine.ts';
import { eachMachine } from '../../shared/machines/list.ts';
import type { MachineApi } from '../../shared/machines/machine-api.ts';
import { describe } from '../../shared/openstack/resources.ts';
import { goneEntry, subjectOf } from '../../shared/reconcile/history-entries.ts';
import { outgoing, wakeUp } from '../../shared/reconcile/messages.ts';
import type { Runtime } from '../../shared/reconcile/runtime.ts';
import { ownCredentials, unprotectSecret } from '../../shared/reconcile/safety/secret-finalizer.ts';
import type { Acting, ActionResult } from '../../shared/reconcile/step.ts';
import { same } from '../../shared/text/json.ts';
import type { DeleteNode, Finalize } from './decide.ts';
import { endControlPlaneTurn } from './drain.ts';

/** The end of a deletion. The finalizer goes last, so that a crash at any point leaves the rest to be done again. */
export async function finalize(
  { runtime, store, record }: Acting,
  { node, retained, namesakes }: Finalize,
): Promise<ActionResult> {
  if (node) await runtime.kube.delete({ ...NODES, name: node.name }, node.uid);
  await store.view.addressClaim?.release(runtime.kube);
  // Its Node may have gone before the record could say that it took the turn.
  if (record.drain) await endControlPlaneTurn(runtime, store.machine);
  // A Secret is protected before the record says so, and a crash may have come between the two.
  const credentials = record.cloud?.credentials ?? ownCredentials(store.machine);
  if (runtime.policy.protectSecrets && credentials) {
    // The Secret may vanish the moment it is let go, so the record must first say that it is no longer needed.
    await store.save({ ...record, cleared: true });
    await unprotectSecret(runtime, credentials);
  }
  await wakeApiEndpointPeers(runtime, store.machine);
  await store.removeFinalizer();
  runtime.recorder.add([goneEntry(subjectOf(store.machine), runtime.clock.now())]);
  const message =
    retained.length > 0
      ? `Nova soft-deletes, and still holds ${describe(retained)} until it reclaims them`
      : 'Nothing of this Machine is left in the cloud';
  const doubt = `Left in the cloud: ${describe(namesakes)}. That has this Machine's name, but nothing proves it its own`;
  await store.announce(
    namesakes.length > 0
      ? { type: 'Warning', reason: 'Deleted', message: doubt }
      : { type: 'Normal', reason: 'Deleted', message },
  );
  return { gone: true };
}

/** With its Node gone, a control-plane Machine no longer keeps the others waiting. */
export async function deleteNode({ runtime, machine, record }: Acting, { node }: DeleteNode): Promise<ActionResult> {
  await runtime.kube.delete({ ...NODES, name: node.name }, node.uid);
  if (record.drain?.controlPlane) await endControlPlaneTurn(runtime, machine);
  return { amend: (latest) => ({ ...latest, drain: latest.drain && { ...latest.drain, controlPlane: undefined } }) };
}

/** The API's floating IP comes free with the port that had it, and nothing else would tell the others to take it. */
async function wakeApiEndpointPeers(runtime: Runtime, { apiEndpoint, ref, uid }: Machine): Promise<void> {
  if (apiEndpoint?.kind !== 'floating-ip') return;
  const peers: Machine[] = [];
  const collect = (api: MachineApi): Promise<void> =>
    eachMachine(runtime, api, { namespace: ref.namespace }, ({ machine }) => {
      if (machine.uid !== uid && !machine.deleting && same(machine.apiEndpoint, apiEndpoint)) peers.push(machine);
    });
  await Promise.all(runtime.apis.map(collect));
  await runtime.queues.send(peers.map((peer) => outgoing('poll', wakeUp(peer.ref, 'survey'))));
}
