import type { Port, Server, Trunk } from '../openstack/resources.ts';
import type { Candidate } from './candidates.ts';
import { fieldDigests } from './machine.ts';
import type { Attempt, MachineRecord } from './record.ts';
import type { Situation } from './situation.ts';

// The moves of one attempt. Nothing else sets its stage.
//
//   beginAttempt    startBoot     confirmBoot
//   ──▶ preparing ◀───────▶ booting ───▶ booted ◀── adopt, from any stage
//            bootRefused       │ fence     ▲
//                              ▼           │ confirmBoot
//                           fencing ───────┘
//
//   any stage ── abandon ──▶ clearing ── endAttempt ──▶ no attempt

/** What an attempt has in the cloud besides its server. */
export type AttemptParts = Pick<Attempt, 'ports' | 'volumeIds' | 'portsLost'>;

/** The record with its attempt, which is new unless there is one. */
export function beginAttempt(
  { machine, record, nonce }: Situation,
  candidate?: Candidate,
): MachineRecord & { attempt: Attempt } {
  const attempt = record.attempt ?? {
    id: nonce.slice(0, 8),
    stage: 'preparing',
    fields: fieldDigests(machine),
    ports: [],
    volumeIds: [],
  };
  return { ...record, attempt: candidate ? { ...attempt, candidate } : attempt };
}

/** These ports have all that was asked for, as far as the cloud keeps it. */
export function portsPrepared(record: MachineRecord, ports: readonly Port[]): MachineRecord {
  return moved(record, { ports: portPointers(ports) });
}

/** A boot is about to be sent, or may have been, and can take effect until the grace is over. */
export function startBoot(
  { record, now, policy }: Situation,
  parts: Partial<AttemptParts & Pick<Attempt, 'id'>>,
): MachineRecord {
  const booting = moved(record, { ...parts, portsLost: undefined, stage: 'booting', bootAt: now });
  return { ...booting, openUntil: now + policy.bootGraceMs };
}

/** Nova provably made nothing, so the ports may be used again. */
export function bootRefused(record: MachineRecord): MachineRecord {
  return moved(record, { stage: 'preparing', bootAt: undefined });
}

/** Nova said no, but may have made a server first. */
export function bootRejected(record: MachineRecord): MachineRecord {
  return moved(record, { rejected: true });
}

export function confirmBoot(record: MachineRecord, serverId: string): MachineRecord {
  return moved(record, { stage: 'booted', serverId });
}

/** Takes on a server that was found. The attempt goes by the id in the server's stamp from now on. */
export function adopt(record: MachineRecord, { id, stamp }: Server, parts?: AttemptParts): MachineRecord {
  return confirmBoot(moved(record, { ...parts, ...(stamp && { id: stamp.attempt }) }), id);
}

export function fence(record: MachineRecord, target: Port | Trunk): MachineRecord {
  return moved(record, { stage: 'fencing', trunkFenced: target.kind === 'trunk' || undefined });
}

export function abandon(record: MachineRecord): MachineRecord {
  return moved(record, { stage: 'clearing' });
}

export function endAttempt(record: MachineRecord): MachineRecord {
  // With nothing left and nothing on its way, the next attempt is free to use another cloud. A group is left.
  const unpinned =
    record.openUntil === undefined && !record.createdNames?.groups ? { cloud: undefined, createdNames: undefined } : {};
  return { ...record, ...unpinned, attempt: undefined, server: undefined };
}

export function portPointers(ports: readonly Port[]): Attempt['ports'] {
  return ports.map(({ id, mac }) => ({ id, mac }));
}

function moved(record: MachineRecord, change: Partial<Attempt>): MachineRecord {
  return record.attempt ? { ...record, attempt: { ...record.attempt, ...change } } : record;
}
