import * as z from 'zod';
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

export function factsOf(node: Node): NodeFacts {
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

export async function cordonedControlPlaneNodes(kube: KubeClient): Promise<string[]> {
  const lists = await Promise.all(
    CONTROL_PLANE_LABELS.map((labelSelector) => kube.list(NODES, Node, { labelSelector })),
  );
  return lists.flat().flatMap(({ metadata, spec }) => (spec?.unschedulable ? [metadata.name] : []));
}

/** A Node, as far as verdicts need it. */
export interface NodeFacts {
  name: string;
  uid: string;
  serverId?: string;
  ready: boolean;
  /** Its kubelet has stopped reporting. */
  unreachable: boolean;
  cordoned: boolean;
  controlPlane: boolean;
  /** The `namespace/name` of the Machine that it is linked to. */
  linkedTo?: string;
}
