import * as z from 'zod';
import { Batcher } from '../platform/batcher.ts';
import { mapPooled } from '../platform/concurrency.ts';
import type { KubeClient } from './client.ts';
import { factsOf, Node, type NodeFacts } from './nodes.ts';
import { NODES } from './objects.ts';

/** With more Nodes than this to read, a list of them all is quicker. */
const MAX_READS_BY_NAME = 50;
const READS_AT_ONCE = 8;
/** A search takes long enough for the next one's callers to gather meanwhile. */
const AT_ONCE = { clock: { sleep: () => Promise.resolve() }, lullMs: 0, atMostMs: 0 };

const Listed = z.object({ metadata: z.object({ name: z.string(), uid: z.string(), resourceVersion: z.string() }) });

const searches = new WeakMap<KubeClient['memory'], NodeSearch>();

/** The Nodes that carry these servers' provider ids, by a look that begins after this call. */
export function nodesOnServers(kube: KubeClient, serverIds: readonly string[]): Promise<NodeFacts[]> {
  const search = searches.get(kube.memory) ?? new NodeSearch(kube);
  searches.set(kube.memory, search);
  return search.ask(kube, serverIds);
}

/**
 * Nodes cannot be selected by provider id, and are large. So callers share each search, and it reads whole only the
 * Nodes that may be theirs. What it remembers cannot go out of date: Kubernetes never lets a provider id change.
 */
class NodeSearch {
  /** The latest caller's, whose deadline is furthest off. */
  private kube: KubeClient;
  private seen = new Map<string, { serverId?: string; resourceVersion: string }>();
  private readonly batcher = new Batcher(
    (serverIds) => this.search(new Set(serverIds)),
    () => false,
    AT_ONCE,
  );

  constructor(kube: KubeClient) {
    this.kube = kube;
  }

  async ask(kube: KubeClient, serverIds: readonly string[]): Promise<NodeFacts[]> {
    this.kube = kube;
    const found = await this.batcher.ask(serverIds);
    return found.filter(({ serverId }) => serverId !== undefined && serverIds.includes(serverId));
  }

  private async search(wanted: ReadonlySet<string>): Promise<NodeFacts[]> {
    const { kube } = this;
    const seen: typeof this.seen = new Map();
    const found: NodeFacts[] = [];
    const note = (node: Node | undefined): void => {
      if (!node) return;
      const facts = factsOf(node);
      seen.set(facts.uid, { serverId: facts.serverId, resourceVersion: node.metadata.resourceVersion });
      if (facts.serverId !== undefined && wanted.has(facts.serverId)) found.push(facts);
    };

    const unsure: string[] = [];
    const sortOut = (nodes: z.infer<typeof Listed>[]): 'enough' | undefined => {
      for (const { name, uid, resourceVersion } of nodes.map(({ metadata }) => metadata)) {
        const known = this.seen.get(uid);
        const isAnothers =
          known?.serverId === undefined ? known?.resourceVersion === resourceVersion : !wanted.has(known.serverId);
        if (known && isAnothers) seen.set(uid, known);
        else unsure.push(name);
      }
      return unsure.length > MAX_READS_BY_NAME ? 'enough' : undefined;
    };
    if (this.seen.size > 0) await kube.eachPage({ ...NODES, metadataOnly: true }, Listed, {}, sortOut);

    if (this.seen.size === 0 || unsure.length > MAX_READS_BY_NAME)
      await kube.eachPage(NODES, Node, {}, (nodes) => nodes.forEach(note));
    else (await mapPooled(unsure, READS_AT_ONCE, (name) => kube.get({ ...NODES, name }, Node))).forEach(note);
    this.seen = seen;
    return found;
  }
}
