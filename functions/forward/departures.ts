import { currentRecord, type Machine } from '../../shared/lifecycle/machine.ts';
import { goneEntry, type Subject, subjectOf } from '../../shared/reconcile/history-entries.ts';
import type { Runtime } from '../../shared/reconcile/runtime.ts';

/** Tells the history of Machines that vanish, as when somebody removes a finalizer. A finalized one is kept only once. */
export class Departures {
  private readonly runtime: Runtime;
  private readonly lastSeen = new Map<string, Subject>();

  constructor(runtime: Runtime) {
    this.runtime = runtime;
  }

  note(key: string, machine: Machine | undefined): void {
    const { recorder, clock, policy } = this.runtime;
    const last = this.lastSeen.get(key);
    if (last && last.machine?.uid !== machine?.uid) recorder.add([goneEntry(last, clock.now())]);
    // To a watch, a Machine that stops matching the selector looks deleted.
    if (machine && currentRecord(machine) && (machine.deleting || !policy.selector))
      this.lastSeen.set(key, subjectOf(machine));
    else this.lastSeen.delete(key);
  }
}
