import type { Reason } from '../errors/reason.ts';
import { orderedAddresses, type Port, type Server } from '../openstack/resources.ts';
import { unique } from '../text/json.ts';
import type { Decision, Situation } from './decision.ts';
import { fieldDigests } from './machine.ts';
import { type Attempt, type CreatedNames, type MachineRecord, withAttempt } from './record.ts';

export const NO_NAMES: CreatedNames = { ports: [], volumes: [], floatingIps: [], trunks: false };

export function newAttempt({ machine, nonce }: Situation): Attempt {
  return { id: nonce.slice(0, 8), stage: 'preparing', fields: fieldDigests(machine), ports: [], volumeIds: [] };
}

export function widened(known: CreatedNames = NO_NAMES, more: Partial<CreatedNames>): CreatedNames {
  return {
    ports: unique([...known.ports, ...(more.ports ?? [])]),
    volumes: unique([...known.volumes, ...(more.volumes ?? [])]),
    floatingIps: unique([...known.floatingIps, ...(more.floatingIps ?? [])]),
    trunks: known.trunks || more.trunks === true,
    balancers: more.balancers ? unique([...(known.balancers ?? []), ...more.balancers]) : known.balancers,
  };
}

export function portPointers(ports: readonly Port[]): Attempt['ports'] {
  return ports.map(({ id, mac }) => ({ id, mac }));
}

/** Notes how the server looked when it was read by id. */
export function withServer({ machine }: Situation, record: MachineRecord, server: Server): MachineRecord {
  const macs = record.attempt?.ports.map(({ mac }) => mac) ?? [];
  return {
    ...record,
    server: {
      status: server.status,
      zone: server.zone,
      flavor: record.server?.flavor ?? machine.flavorName,
      addresses: orderedAddresses(server, macs),
    },
  };
}

export function withServerGone(record: MachineRecord): MachineRecord {
  return record.server ? { ...record, server: { ...record.server, status: 'DELETED', unhealthy: undefined } } : record;
}

/** Gives the attempt up for good: what it made is cleared away, and a new one starts after a back-off. */
export function abandon(record: MachineRecord, cause: Reason): Decision {
  return {
    summary: `Clear this attempt away and start another: ${cause.message}`,
    record: withAttempt(record, { stage: 'clearing' }),
    outcome: { kind: 'retry', cause, setback: true },
  };
}
