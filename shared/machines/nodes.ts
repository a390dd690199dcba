import type { KubeClient } from '../kubernetes/client.ts';
import { nodesOnServers } from '../kubernetes/node-search.ts';
import { factsOf, Node, type NodeFacts } from '../kubernetes/nodes.ts';
import { NODES } from '../kubernetes/objects.ts';
import type { Machine } from '../lifecycle/machine.ts';

/** The Nodes that run on these servers, and the one that the Machine's `nodeRef` names. */
export async function findNodes(
  kube: KubeClient,
  machine: Machine,
  serverIds: readonly string[],
): Promise<NodeFacts[]> {
  if (machine.remoteNodes) return machine.remoteNodes(serverIds[0]);
  // The likely name usually saves a search of them all.
  const likely = await kube.get({ ...NODES, name: machine.nodeName ?? machine.ref.name }, Node);
  const named = likely && factsOf(likely);
  if (named && serverIds.every((id) => id === named.serverId)) return [named];

  const found = named && machine.nodeName !== undefined && named.serverId === undefined ? [named] : [];
  return [...found, ...(await nodesOnServers(kube, serverIds))];
}
