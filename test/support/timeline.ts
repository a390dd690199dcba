interface Entry<T> {
  at: number;
  order: number;
  value: T;
}

/** Values by time, earliest first, and in order of arrival among equals. A binary heap. */
export class Timeline<T> {
  private readonly heap: Entry<T>[] = [];
  private added = 0;

  first(): Readonly<Entry<T>> | undefined {
    return this.heap[0];
  }

  add(at: number, value: T): void {
    const entry = { at, order: this.added++, value };
    let index = this.heap.length;
    while (index > 0) {
      const above = (index - 1) >> 1;
      if (!precedes(entry, this.heap[above]!)) break;
      this.heap[index] = this.heap[above]!;
      index = above;
    }
    this.heap[index] = entry;
  }

  dropFirst(): void {
    const { heap } = this;
    const last = heap.pop();
    if (!last || heap.length === 0) return;
    let index = 0;
    for (let below = 1; below < heap.length; below = 2 * index + 1) {
      if (below + 1 < heap.length && precedes(heap[below + 1]!, heap[below]!)) below++;
      if (!precedes(heap[below]!, last)) break;
      heap[index] = heap[below]!;
      index = below;
    }
    heap[index] = last;
  }
}

function precedes<T>(a: Entry<T>, b: Entry<T>): boolean {
  return a.at < b.at || (a.at === b.at && a.order < b.order);
}
