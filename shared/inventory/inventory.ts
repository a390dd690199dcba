import { type Reason, reason } from '../errors/reason.ts';
import type { FloatingIp, Port, Resource, Server, Trunk, Volume } from '../openstack/resources.ts';

/** What the cloud holds for one Machine. Every listed resource is provably the Machine's. */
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
