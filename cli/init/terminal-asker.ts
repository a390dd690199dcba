import { createInterface, type Interface } from 'node:readline';
import { Writable } from 'node:stream';
import type { Asker, Offer } from '../../shared/operations/init/questions.ts';
import { UserError } from '../../shared/platform/user-error.ts';
import { table } from '../terminal/table.ts';
import { type Output, Terminal } from '../terminal/terminal.ts';
import { paragraph, printable } from '../terminal/text.ts';

/** Asks on standard error, so that standard output can go to a file. */
export class TerminalAsker implements Asker {
  private readonly terminal: Terminal;
  private readonly lines: Interface;
  /** Keeps what is typed or pasted ahead of a question. */
  private readonly answers: AsyncIterator<string, undefined>;
  private readonly output: Output;
  private hidden = false;

  constructor(input: NodeJS.ReadableStream = process.stdin, output: Output = process.stderr) {
    this.output = output;
    this.terminal = new Terminal(output);
    const echo = new Writable({
      write: (chunk: Buffer, _encoding, done): void => {
        if (!this.hidden) output.write(chunk);
        done();
      },
    });
    // With no history, the up arrow cannot bring a password back.
    this.lines = createInterface({
      input,
      output: Object.assign(echo, { columns: output.columns }),
      terminal: true,
      historySize: 0,
    });
    // The terminal is raw, so Ctrl-C is only a key, also while the cloud is being read.
    this.lines.on('SIGINT', () => {
      this.close();
      process.kill(process.pid, 'SIGINT');
    });
    this.answers = this.lines[Symbol.asyncIterator]();
  }

  list(title: string, offers: readonly Offer[]): void {
    const { terminal } = this;
    const isShared = (name: string): boolean => offers.filter((other) => other.name === name).length > 1;
    const rows = offers.map(({ id, name, detail }, at) => [
      `${at + 1}`,
      name || id,
      [detail, name && isShared(name) && id].filter(Boolean).join(', '),
    ]);
    const columns = [{ title: '#', align: 'right' }, { title: 'NAME' }, { title: '', overflow: 'wrap' }] as const;
    terminal.print([
      '',
      ...paragraph(terminal, { text: title, tone: 'strong' }),
      ...table(terminal, columns, rows, { indent: 2 }).slice(1),
    ]);
  }

  async ask<T>(prompt: string, read: (answer: string | undefined) => T | Promise<T>): Promise<T> {
    for (;;) {
      this.show(prompt);
      const answer = (await this.next()).trim();
      try {
        return await read(answer || undefined);
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        this.terminal.print(paragraph(this.terminal, { text: error.message, tone: 'bad' }));
      }
    }
  }

  async askHidden(prompt: string): Promise<string> {
    this.show(prompt);
    this.hidden = true;
    try {
      return await this.next();
    } finally {
      this.hidden = false;
      this.output.write('\n');
    }
  }

  close(): void {
    this.lines.close();
  }

  private show(prompt: string): void {
    if ('closed' in this.lines && this.lines.closed) return;
    this.lines.setPrompt(`${printable(prompt).text}: `);
    this.lines.prompt();
  }

  private async next(): Promise<string> {
    const { value } = await this.answers.next();
    if (value !== undefined) return value;
    this.output.write('\n');
    throw new UserError('Cancelled. Nothing was written.');
  }
}
