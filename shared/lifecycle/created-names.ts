import type { Resource } from '../openstack/resources.ts';
import { unique } from '../text/json.ts';
import type { CreatedNames, MachineRecord } from './record.ts';

const MAX_REMAKES = 4;

export const NO_NAMES: CreatedNames = { ports: [], volumes: [], floatingIps: [], trunks: false };

export function widened(known: CreatedNames = NO_NAMES, more: Partial<CreatedNames>): CreatedNames {
  return {
    ...known,
    ports: unique([...known.ports, ...(more.ports ?? [])]),
    volumes: unique([...known.volumes, ...(more.volumes ?? [])]),
    floatingIps: unique([...known.floatingIps, ...(more.floatingIps ?? [])]),
    trunks: known.trunks || more.trunks === true,
    balancers: more.balancers ? unique([...(known.balancers ?? []), ...more.balancers]) : known.balancers,
    groups: more.groups ? unique([...(known.groups ?? []), ...more.groups]) : known.groups,
  };
}

export function withMade(record: MachineRecord, resources: readonly { id: string; kind: string }[]): MachineRecord {
  if (!record.attempt || resources.length === 0) return record;
  const made = { ...record.attempt.made, ...Object.fromEntries(resources.map(({ id, kind }) => [id, kind])) };
  return { ...record, attempt: { ...record.attempt, made } };
}

/** The ids that the record holds for the present attempt. They are pointers, and prove nothing alone. */
export function recordedIds({ attempt }: MachineRecord, kind: Exclude<Resource['kind'], 'server'>): string[] {
  const { ports = [], volumeIds = [], made = {} } = attempt ?? {};
  const inUse = kind === 'port' ? ports.map(({ id }) => id) : kind === 'volume' ? volumeIds : [];
  return unique([...inUse, ...Object.keys(made).filter((id) => made[id] === kind)]);
}

/** Whether the attempt has made several times what it needs. That only happens if what it makes keeps vanishing. */
export function hasMadeTooMuch({ attempt, createdNames = NO_NAMES }: MachineRecord): boolean {
  const { ports, trunks, volumes, floatingIps } = createdNames;
  const needed = ports.length * (trunks ? 2 : 1) + volumes.length + floatingIps.length;
  return Object.keys(attempt?.made ?? {}).length > MAX_REMAKES * Math.max(needed, 1);
}
