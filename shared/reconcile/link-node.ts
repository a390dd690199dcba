import * as z from 'zod';
import { MACHINE_ANNOTATION, serverIdIn } from '../kubernetes/nodes.ts';
import { Metadata, NODES } from '../kubernetes/objects.ts';
import { refText } from '../lifecycle/dead-letter.ts';
import { currentRecord, type Machine } from '../lifecycle/machine.ts';
import type { MachineStore } from './machine-store.ts';
import type { Runtime } from './runtime.ts';

const Taint = z.looseObject({ key: z.string(), effect: z.string() });
const LinkableNode = z.object({
  metadata: Metadata,
  spec: z.object({ providerID: z.string().optional(), taints: z.array(Taint).default([]) }).default({ taints: [] }),
});

/** The server whose Node the Machine waits for. Only a server that was proven to be its own counts. */
export function awaitedServerId(machine: Machine): string | undefined {
  const record = currentRecord(machine);
  return machine.nodeName === undefined && record?.provisionedAt !== undefined ? record.attempt?.serverId : undefined;
}

/** Does the job of OpenShift's link controller. The Node is written first, so that the `nodeRef` marks the work as done. */
export async function linkNode({ kube, log }: Runtime, store: MachineStore, nodeName: string): Promise<void> {
  const { machine, view } = store;
  const serverId = awaitedServerId(machine);
  const target = { ...NODES, name: nodeName };
  const node = serverId && view.nodeSettings ? await kube.get(target, LinkableNode) : undefined;
  if (!node || !view.nodeSettings || serverIdIn(node.spec.providerID) !== serverId) return;
  const { name, uid, resourceVersion, annotations: present } = node.metadata;
  const self = refText(machine.ref);
  if ((present?.[MACHINE_ANNOTATION] ?? self) !== self) {
    return log.warn(
      { machine: self, node: name, linkedTo: present?.[MACHINE_ANNOTATION] },
      'the Node is linked to another Machine',
    );
  }

  const { labels, annotations, taints } = view.nodeSettings;
  const added = taints.filter(
    ({ key, effect }) => !node.spec.taints.some((taint) => taint.key === key && taint.effect === effect),
  );
  await kube.patch(target, {
    metadata: { resourceVersion, labels, annotations: { ...annotations, [MACHINE_ANNOTATION]: self } },
    spec: added.length > 0 ? { taints: [...node.spec.taints, ...added] } : undefined,
  });
  await store.patch({ status: { nodeRef: { kind: 'Node', name, uid } } }, 'status');
}
