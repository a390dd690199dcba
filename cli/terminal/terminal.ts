import { createLogUpdate } from 'log-update';
import type { Canvas } from './text.ts';

export type Output = NodeJS.WritableStream & { isTTY?: boolean; columns?: number; rows?: number };

const USUAL_SIZE = { columns: 80, rows: 24 };

/** Standard output: lines that stay and, on a terminal only, a panel below them that is redrawn in place. */
export class Terminal implements Canvas {
  /** False for a pipe or a file, which gets no escape codes at all. */
  readonly live: boolean;
  readonly colour: boolean;
  private readonly output: Output;
  private readonly draw: ReturnType<typeof createLogUpdate>;
  private panel: readonly string[] = [];

  constructor(output: Output = process.stdout, env: NodeJS.ProcessEnv = process.env) {
    this.output = output;
    this.live = output.isTTY === true && env.TERM !== 'dumb';
    this.colour = this.live && !env.NO_COLOR;
    // A cursor that is never hidden cannot be left hidden by a crash.
    this.draw = createLogUpdate(output, { showCursor: true });
  }

  get width(): number {
    return this.output.isTTY ? this.output.columns || USUAL_SIZE.columns : Infinity;
  }

  /** Takes lines from `table` or `paragraph`, which make other people's text safe. */
  print(lines: readonly string[]): void {
    const { panel } = this;
    this.showPanel([]);
    this.output.write(lines.map((line) => `${line}\n`).join(''));
    this.showPanel(panel);
  }

  /** Replaces the panel. No lines remove it. */
  showPanel(lines: readonly string[]): void {
    if (!this.live) return;
    if (lines.length > 0) this.draw(this.onOneScreen(lines).join('\n'));
    else if (this.panel.length > 0) this.draw.clear();
    this.panel = lines;
  }

  /** What has scrolled off the top can no longer be redrawn. */
  private onOneScreen(lines: readonly string[]): readonly string[] {
    const room = Math.max(2, (this.output.rows || USUAL_SIZE.rows) - 1);
    return lines.length <= room ? lines : [...lines.slice(0, room - 1), `… ${lines.length - room + 1} more lines`];
  }
}
