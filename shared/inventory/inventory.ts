import { type Reason, reason } from '../errors/reason.ts';
import type { FloatingIp, Port, Resource, Server, Trunk, Volume } from '../openstack/resources.ts';

/** What the cloud holds for one Machine. Its servers, ports, trunks, volumes and floating IPs are provably its own. */
export interface Inventory {
  /** The server that the record or the provider id points to. */
  pointer?:
    | { kind: 'found'; id: string; server: Server }
    | { kind: 'foreign'; id: string; server: Server }
    | { kind: 'gone'; id: string }
    | { kind: 'unproven'; id: string };
  otherServers: Server[];
  ports: Port[];
  trunks: Trunk[];
  volumes: Volume[];
  floatingIps: FloatingIp[];
  /** Attached to one of these ports, but supplied by someone else: never released. */
  borrowedFloatingIps: FloatingIp[];
  /** Servers that use one of these ports but are not the Machine's. */
  strangerIds: string[];
  /** The record names these and they are still there, but nothing else shows that they are the Machine's. */
  unproven: Resource[];
  /** Loose ports and volumes that have one of the Machine's names, and nobody's mark. */
  namesakes: Resource[];
  /** Soft-deleted servers that are left to Nova, and the volumes that go with them. */
  retained: Resource[];
  /** Why some kind of resource is missing from all of this. Only a teardown goes on without it. */
  unread?: Reason;
  /** A server of the present attempt that was deleted before anyone saw it. */
  vanishedServerId?: string;
}

export const EMPTY_INVENTORY: Inventory = {
  otherServers: [],
  ports: [],
  trunks: [],
  volumes: [],
  floatingIps: [],
  borrowedFloatingIps: [],
  strangerIds: [],
  unproven: [],
  namesakes: [],
  retained: [],
};

export function serversIn({ pointer, otherServers }: Inventory): Server[] {
  return pointer?.kind === 'found' ? [pointer.server, ...otherServers] : otherServers;
}

export function resourcesIn(inventory: Inventory): Resource[] {
  const { floatingIps, trunks, ports, volumes } = inventory;
  return [...serversIn(inventory), ...floatingIps, ...trunks, ...ports, ...volumes];
}

export function absenceUnproven(serverId: string): Reason {
  return reason(
    'AbsenceUnproven',
    `Nova does not show server ${serverId}, but nothing proves that these credentials lead to the project it was in.`,
  );
}
