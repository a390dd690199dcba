import * as z from 'zod';
import type { Machine, NodeFacts } from '../lifecycle/machine.ts';
import type { KubeClient } from './client.ts';
import { Metadata, NODES } from './objects.ts';

export const MACHINE_ANNOTATION = 'machine.openshift.io/machine';

const CONTROL_PLANE_LABELS = ['node-role.kubernetes.io/control-plane', 'node-role.kubernetes.io/master'];

export const Node = z.object({
  metadata: Metadata,
  spec: z.object({ providerID: z.string().optional(), unschedulable: z.boolean().optional() }).optional(),
  status: z.object({ conditions: z.array(z.object({ type: z.string(), status: z.string() })).optional() }).optional(),
});
export type Node = z.infer<typeof Node>;

/** Reads `openstack:///ID` and `openstack://REGION/ID`. */
export function serverIdIn(providerId: string | undefined): string | undefined {
  return /^openstack:\/\/[^/]*\/([\w-]+)$/.exec(providerId ?? '')?.[1];
}

function readiness({ status }: Node): string | undefined {
  return status?.conditions?.find(({ type }) => type === 'Ready')?.status;
}

function factsOf(node: Node): NodeFacts {
  const { name, uid, annotations, labels = {} } = node.metadata;
  const { providerID } = node.spec ?? {};
  return {
    name,
    uid,
    // Another provider's id is kept whole, so that it matches no server and is not taken for "none".
    serverId: providerID ? (serverIdIn(providerID) ?? providerID) : undefined,
    ready: readiness(node) === 'True',
    unreachable: readiness(node) === 'Unknown',
    cordoned: node.spec?.unschedulable === true,
    controlPlane: CONTROL_PLANE_LABELS.some((label) => label in labels),
    linkedTo: annotations?.[MACHINE_ANNOTATION],
  };
}

/** The Nodes that run on these servers, and the one that the Machine's `nodeRef` names. */
export async function findNodes(
  kube: KubeClient,
  machine: Machine,
  serverIds: readonly string[],
): Promise<NodeFacts[]> {
  if (machine.remoteNodes) return machine.remoteNodes(serverIds[0]);
  // Nodes cannot be selected by provider id. The likely name usually saves listing them all.
  const likely = await kube.get({ ...NODES, name: machine.nodeName ?? machine.ref.name }, Node);
  const named = likely && factsOf(likely);
  if (named && serverIds.every((id) => id === named.serverId)) return [named];

  const found = named && machine.nodeName !== undefined && named.serverId === undefined ? [named] : [];
  await kube.eachPage(NODES, Node, {}, (nodes) => {
    found.push(...nodes.map(factsOf).filter(({ serverId }) => serverId !== undefined && serverIds.includes(serverId)));
  });
  return found;
}

export async function cordonedControlPlaneNodes(kube: KubeClient): Promise<string[]> {
  const lists = await Promise.all(
    CONTROL_PLANE_LABELS.map((labelSelector) => kube.list(NODES, Node, { labelSelector })),
  );
  return lists.flat().flatMap(({ metadata, spec }) => (spec?.unschedulable ? [metadata.name] : []));
}
