import * as z from 'zod';
import { growable } from '../text/stored-format.ts';
import type { Stamp } from './stamp.ts';

interface Marked {
  id: string;
  name: string;
  description: string;
  tags: string[];
  /** Whose it is and which attempt made it, if machineq did. */
  stamp?: Stamp;
  /** By the cloud's clock, in UTC. Cinder leaves out the zone. */
  created?: string;
}

export const Address = growable({ ip: z.string(), floating: z.literal(true).optional() });
export type Address = z.infer<typeof Address>;

export interface Server extends Marked {
  kind: 'server';
  status: string;
  /** Nova has accepted a request to delete it. */
  going: boolean;
  /** Nova has yet to hand it to a host. */
  scheduling: boolean;
  /** Nova's word for what it is doing to it. */
  task?: string;
  locked?: boolean;
  projectId?: string;
  everActive: boolean;
  /** Its name. */
  flavor?: string;
  volumeIds: string[];
  /** The cluster that OpenShift's installer made it for. */
  installerId?: string;
  fault?: string;
  zone?: string;
  addresses: (Address & { network: string; mac?: string })[];
  updated: string;
  /** Of the read that returned it. */
  requestId?: string;
}

export interface Port extends Marked {
  kind: 'port';
  /** Absent while nothing is bound to it. */
  deviceId?: string;
  mac: string;
  revision?: number;
}

export interface Trunk extends Marked {
  kind: 'trunk';
  portId: string;
}

export interface Volume extends Marked {
  kind: 'volume';
  status: string;
  serverIds: string[];
}

export interface FloatingIp extends Marked {
  kind: 'floating-ip';
  address: string;
  portId?: string;
  revision?: number;
}

export type Resource = Server | Port | Trunk | Volume | FloatingIp;

/** The third answer, "could not tell", is thrown as a TransientError, so that it can never be mistaken for "gone". */
export type Lookup<T> = { kind: 'found'; value: T } | { kind: 'gone' };

export function describe(resources: readonly Resource[]): string {
  return resources.map(({ kind, id }) => `${kind} ${id}`).join(', ');
}

/** The first port's network first, and IPv4 before IPv6 within a network. Nova's own order is alphabetical. */
export function orderedAddresses(server: Server, macs: readonly string[]): Address[] {
  const rank = (mac = ''): number => (macs.includes(mac) ? macs.indexOf(mac) : macs.length);
  const key = ({ network, ip, floating }: Server['addresses'][number]): string =>
    [network, Number(ip.includes(':')), Number(floating ?? false), ip].join('\0');
  return server.addresses
    .toSorted((a, b) => rank(a.mac) - rank(b.mac) || (key(a) < key(b) ? -1 : 1))
    .map(({ ip, floating }) => (floating ? { ip, floating } : { ip }));
}

export function distinct<T extends Resource>(resources: T[]): T[] {
  return [...new Map(resources.map((resource) => [resource.id, resource])).values()];
}
