import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { systemClock } from '../../../shared/platform/clock.ts';
import { systemRandom } from '../../../shared/platform/random.ts';
import { EmbeddedQueues } from '../../../shared/queue/embedded.ts';
import { type Delivery, MAX_BATCH } from '../../../shared/queue/queues.ts';
import { parseJson } from '../../../shared/text/json.ts';
import type { Json } from '../../contract/kubernetes-api.ts';
import { until } from './until.ts';

export const COMMAND = join(import.meta.dirname, '../../../dist/cli/main.js');

export interface ControllerOptions {
  kubeconfig: string;
  namespace: string;
  stateDir: string;
  /** After the usual ones, so they win. */
  flags?: string[];
  env?: Record<string, string>;
}

/** The built `machineq run`, as a process. Its output is kept across restarts. */
export class Controller {
  readonly options: ControllerOptions;
  /** Each line of stdout and stderr. */
  readonly output: string[] = [];
  private child: ChildProcess | undefined;

  constructor(options: ControllerOptions) {
    this.options = options;
  }

  get pid() {
    return this.child?.pid;
  }

  get running() {
    return this.child?.exitCode === null && this.child.signalCode === null;
  }

  /** A line that is not JSON comes as `{ unparsed }`. */
  get logs(): Json[] {
    return this.output.map((line) => parseJson(line) ?? { unparsed: line });
  }

  tail(lines = 25) {
    return [`--- controller ${this.pid} (${this.running ? 'running' : 'ended'})`, ...this.output.slice(-lines)].join(
      '\n',
    );
  }

  /** Resolves once it has logged that it started, so it needs a log level of info or below. */
  async start() {
    if (this.running) throw new Error('the controller is already running');
    const { kubeconfig, namespace, stateDir, flags = [], env } = this.options;
    const usual = ['--kubeconfig', kubeconfig, '--namespace', namespace, '--state-dir', stateDir];
    const earlier = this.output.length;
    // Nothing is inherited: a proxy or a cloud named in the developer's shell must not be used.
    const child = spawn(process.execPath, [COMMAND, 'run', ...usual, ...flags], {
      env: { PATH: process.env.PATH, ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    this.child = child;
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input }).on('line', (line) => this.output.push(line));
    }
    const started = () => {
      if (!this.running) throw new Error(`the controller ended as it started\n${this.tail()}`);
      return this.logs.slice(earlier).some(({ msg }) => msg === 'started');
    };
    await until('the controller starts', started, { explain: () => this.tail() });
    return this;
  }

  stop() {
    return this.end('SIGTERM');
  }

  kill() {
    return this.end('SIGKILL');
  }

  async restart() {
    await this.stop();
    return this.start();
  }

  loseState() {
    rmSync(this.options.stateDir, { recursive: true });
  }

  /** The dead letters in the state folder, which stay there. */
  async letters(): Promise<Json[]> {
    const { stateDir } = this.options;
    const queues = new EmbeddedQueues({ stateDir, clock: systemClock, random: systemRandom, create: false });
    try {
      const held: Delivery[] = [];
      for (;;) {
        const batch = await queues.receive('dead-letter', { max: MAX_BATCH, waitSeconds: 0, visibilitySeconds: 60 });
        if (batch.length === 0) break;
        held.push(...batch);
      }
      for (const { receipt } of held) await queues.putBack('dead-letter', receipt, 0);
      return held.map(({ body }) => parseJson(body) ?? { unparsed: body });
    } finally {
      queues.close();
    }
  }

  private async end(signal: NodeJS.Signals) {
    const { child } = this;
    if (child && this.running) {
      const closed = once(child, 'close');
      child.kill(signal);
      await closed;
    }
    return { code: child?.exitCode, signal: child?.signalCode };
  }
}
