export interface Appointment {
  at: number;
  order: number;
  run: () => void;
}

/** Effects that are due later, earliest first and in order of booking on a tie. A binary heap. */
export class Agenda {
  private readonly heap: Appointment[] = [];
  private booked = 0;

  book(at: number, run: () => void): void {
    const added = { at, order: this.booked++, run };
    let slot = this.heap.length;
    while (slot > 0) {
      const parentSlot = (slot - 1) >> 1;
      const parent = this.heap[parentSlot]!;
      if (precedes(parent, added)) break;
      this.heap[slot] = parent;
      slot = parentSlot;
    }
    this.heap[slot] = added;
  }

  takeDue(now: number): Appointment | undefined {
    const { heap } = this;
    const first = heap[0];
    if (!first || first.at > now) return undefined;
    const last = heap.pop()!;
    if (last === first) return first;
    let slot = 0;
    for (let child = 1; child < heap.length; child = 2 * slot + 1) {
      if (child + 1 < heap.length && precedes(heap[child + 1]!, heap[child]!)) child++;
      if (precedes(last, heap[child]!)) break;
      heap[slot] = heap[child]!;
      slot = child;
    }
    heap[slot] = last;
    return first;
  }
}

function precedes(a: Appointment, b: Appointment): boolean {
  return a.at === b.at ? a.order < b.order : a.at < b.at;
}
