import { Node, serverIdIn } from '../../shared/kubernetes/nodes.ts';
import type { KubeObject } from '../../shared/kubernetes/objects.ts';
import type { Machine } from '../../shared/lifecycle/machine.ts';
import { awaitedServerId } from '../../shared/reconcile/link-node.ts';
import { outgoing, wakeUp } from '../../shared/reconcile/messages.ts';
import type { Timer } from './timers.ts';

/** Pairs the Nodes and the unlinked Machines that the forwarder sees, whichever comes first. */
export class NodeIndex {
  private readonly setTimer: (key: string, timer: Timer | undefined) => void;
  private readonly nodes = new ByServer<string>();
  private readonly machines = new ByServer<Machine['ref']>();

  constructor(setTimer: (key: string, timer: Timer | undefined) => void) {
    this.setTimer = setTimer;
  }

  noteNode(key: string, object: KubeObject | undefined): void {
    const serverId = serverIdIn(Node.safeParse(object).data?.spec?.providerID);
    this.pair(this.nodes.set(key, serverId, object?.metadata.name));
  }

  noteMachine(key: string, machine: Machine | undefined): void {
    this.pair(this.machines.set(key, machine && awaitedServerId(machine), machine?.ref));
  }

  private pair(serverIds: string[]): void {
    for (const serverId of serverIds) {
      const [node, ref] = [this.nodes.get(serverId), this.machines.get(serverId)];
      const message = node !== undefined && ref && outgoing('poll', { ...wakeUp(ref, 'report'), node });
      this.setTimer(`link/${serverId}`, ref && message ? { ...ref, message, state: message.body, at: 0 } : undefined);
    }
  }
}

class ByServer<T> {
  private readonly serverOf = new Map<string, string>();
  private readonly values = new Map<string, { key: string; value: T }>();

  get(serverId: string): T | undefined {
    return this.values.get(serverId)?.value;
  }

  /** Returns the servers that this touches. */
  set(key: string, serverId: string | undefined, value: T | undefined): string[] {
    const before = this.serverOf.get(key);
    this.serverOf.delete(key);
    if (before !== undefined && this.values.get(before)?.key === key) this.values.delete(before);
    if (serverId !== undefined && value !== undefined) {
      this.serverOf.set(key, serverId);
      this.values.set(serverId, { key, value });
    }
    return [before, serverId].filter((id) => id !== undefined);
  }
}
