import { orderedAddresses, type Port, type Server } from '../openstack/resources.ts';
import type { MachineRecord } from './record.ts';
import type { Situation } from './situation.ts';

/** Notes how the server looked when it was read by id. */
export function withServer({ machine }: Situation, record: MachineRecord, server: Server): MachineRecord {
  const macs = record.attempt?.ports.map(({ mac }) => mac) ?? [];
  return {
    ...record,
    server: {
      ...record.server,
      unhealthy: undefined,
      status: server.status,
      zone: server.zone,
      flavor: server.flavor ?? record.server?.flavor ?? machine.flavorName,
      addresses: orderedAddresses(server, macs),
    },
  };
}

export function withServerGone(record: MachineRecord): MachineRecord {
  return record.server ? { ...record, server: { ...record.server, status: 'DELETED', unhealthy: undefined } } : record;
}

/** A back end may change a port's MAC address, and the order of the Machine's addresses rests on them. */
export function withPresentMacs(record: MachineRecord, ports: readonly Port[]): MachineRecord {
  if (!record.attempt) return record;
  const present = record.attempt.ports.map((own) => ({
    ...own,
    mac: ports.find(({ id }) => id === own.id)?.mac ?? own.mac,
  }));
  return { ...record, attempt: { ...record.attempt, ports: present } };
}
