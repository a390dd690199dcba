import { NODES } from '../kubernetes/objects.ts';
import type { NodeFacts } from '../lifecycle/machine.ts';
import type { MachineRecord } from '../lifecycle/record.ts';
import { endControlPlaneTurn } from './drain.ts';
import { wakeIngressPeers } from './ingress.ts';
import type { MachineHandle } from './machine-handle.ts';
import type { Runtime } from './runtime.ts';
import { unprotectSecret } from './secret-guard.ts';

/** The end of a deletion. The finalizer goes last, so that a crash at any point leaves the rest to be done again. */
export async function letGo(
  runtime: Runtime,
  handle: MachineHandle,
  record: MachineRecord,
  node: NodeFacts | undefined,
): Promise<void> {
  if (node) await runtime.kube.delete({ ...NODES, name: node.name }, node.uid);
  if (record.drain?.controlPlane) await endControlPlaneTurn(runtime, handle.machine);
  if (runtime.policy.protectSecrets && record.cloud) {
    // The Secret may vanish the moment it is let go, so the record must first say that it is no longer needed.
    await handle.save({ ...record, cleared: true });
    await unprotectSecret(runtime, record.cloud.credentials);
  }
  await wakeIngressPeers(runtime, handle.machine);
  await handle.removeFinalizer();
  await handle.announce({ type: 'Normal', reason: 'Deleted', message: 'Nothing of this Machine is left in the cloud' });
}
