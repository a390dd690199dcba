import { durationText } from '../text/duration.ts';
import { hasMadeTooMuch } from './created-names.ts';
import { bootForbidden, type Machine } from './machine.ts';
import type { MachineRecord } from './record.ts';
import { stateOf } from './state.ts';
import { abandon } from './transitions.ts';

export type Redrive =
  { kind: 'reopened' | 'hurried'; record: MachineRecord } | { kind: 'refused' | 'unneeded'; why: string };

/** What a redrive does to a Machine. It is the only thing that reopens a Failed one. */
export function redrive(machine: Machine, record: MachineRecord, now: number): Redrive {
  const due = { ...record, chain: record.chain + 1, notBefore: now, notified: undefined };
  if (!record.failure || machine.deleting) {
    // Such an attempt makes nothing more, so it has to give way to a new one.
    const spent = stateOf(machine, record).is === 'preparing' && hasMadeTooMuch(record);
    return record.waitingOn
      ? { kind: 'hurried', record: spent ? abandon(due) : due }
      : { kind: 'unneeded', why: 'It is neither Failed nor waiting.' };
  }
  const refuse = (why: string): Redrive => ({ kind: 'refused', why: `${why} Replace the Machine instead.` });
  if (record.failure.cause.code === 'ServerLost') return refuse('Its server was lost, and is never booted again.');
  if (bootForbidden(machine, record))
    return refuse('It has had a working server, and a second could not take its place.');
  const age = now - machine.createdAt;
  if (machine.joinWindowMs !== undefined && age > machine.joinWindowMs) {
    return refuse(`It is ${durationText(age)} old, too old for its Node's certificate to be approved in time.`);
  }
  const reopened = { ...due, failure: undefined };
  // A record that was never searched knows of no attempt, so the search has to condemn what it finds.
  return { kind: 'reopened', record: abandon({ ...reopened, condemned: record.search }) };
}
