import { MINUTE } from '../platform/clock.ts';
import { inputsOf, type Machine } from './machine.ts';
import type { MachineRecord, TimedReason } from './record.ts';
import { stateOf } from './state.ts';

/** A cloud scan notices the end of a build. A Machine also looks for itself, in case its server leaves no trace. */
export const OWN_LOOK_MS = { first: MINUTE, later: 3 * MINUTE };

const WORRYING_WAITS = [
  'NodeStillReady',
  'DrainBlocked',
  'Frozen',
  'FailureBrake',
  'SetFailing',
  'ResourceInUse',
  'NoCapacity',
];

/** As opposed to a wait that ends by itself. */
export function isWorrying(waitingOn: TimedReason | undefined): waitingOn is TimedReason {
  return waitingOn !== undefined && (waitingOn.tries > 0 || WORRYING_WAITS.includes(waitingOn.cause.code));
}

/** Since when the Machine has been waiting for something that should end by itself, if it is. */
export function waitingSince({ waitingOn }: MachineRecord): number | undefined {
  return waitingOn?.tries === 0 ? waitingOn.since : undefined;
}

/** Whether it waits for Nova to finish building or deleting its server. */
export function waitsForNova(machine: Machine, record: MachineRecord): boolean {
  // A wait from before the Machine last changed, or one that holds a step back, says nothing about Nova.
  if (waitingSince(record) === undefined || isWorrying(record.waitingOn) || record.seen !== inputsOf(machine))
    return false;
  const state = stateOf(machine, record);
  if (state.is === 'building') return record.server?.status === 'BUILD';
  const tearingDown = state.is === 'cleaningUp' || (state.is === 'deleting' && state.at === 'teardown');
  return tearingDown && record.server?.status !== 'DELETED';
}
