/** The lines of a stream, from one writer to one reader. Unlike a generator, it can be closed while the reader waits. */
export class LineChannel implements AsyncIterable<string> {
  private readonly closing = new AbortController();
  private lines: string[] = [];
  private read = 0;
  private failure: Error | undefined;
  private wakeReader: (() => void) | undefined;

  /** Aborts when either side ends the stream. */
  get closed(): AbortSignal {
    return this.closing.signal;
  }

  static of(body: string): LineChannel {
    const channel = new LineChannel();
    for (const line of body.split('\n')) if (line) channel.write(line);
    channel.close();
    return channel;
  }

  write(line: string): void {
    if (this.closed.aborted) return;
    this.lines.push(line);
    this.wakeReader?.();
  }

  /** The reader gets the lines already written, and then the end or the failure. */
  close(failure?: Error): void {
    if (this.closed.aborted) return;
    this.failure = failure;
    this.closing.abort('closed');
    this.wakeReader?.();
  }

  /** Closes at once, losing the lines not yet read. */
  cut(failure?: Error): void {
    if (this.closed.aborted) return;
    this.lines.length = this.read;
    this.close(failure);
  }

  [Symbol.asyncIterator](): AsyncIterator<string> {
    return {
      next: () => this.next(),
      return: () => {
        this.cut();
        return Promise.resolve({ done: true, value: undefined });
      },
    };
  }

  private async next(): Promise<IteratorResult<string>> {
    while (this.read === this.lines.length) {
      this.lines = [];
      this.read = 0;
      if (this.failure) throw this.failure;
      if (this.closed.aborted) return { done: true, value: undefined };
      await new Promise<void>((resolve) => (this.wakeReader = resolve));
      this.wakeReader = undefined;
    }
    return { done: false, value: this.lines[this.read++]! };
  }
}
