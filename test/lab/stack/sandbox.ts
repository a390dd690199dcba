import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Cfn } from '../../infra/synth.ts';

export interface SandboxOptions {
  dir: string;
  env: Record<string, string>;
  memoryMb: number;
  timeoutSeconds: number;
  onLine(line: string): void;
}

export interface Usage {
  ms: number;
  cpuMs: number;
  peakMb: number;
}

/** Without the sizes, V8 would plan its heap for this whole machine. */
export function nodeFlags(memoryMb: number) {
  const youngMb = Math.floor(memoryMb / 10);
  return ['--no-warnings', `--max-old-space-size=${memoryMb - youngMb}`, `--max-semi-space-size=${youngMb >> 1}`];
}

/** One execution environment: a process that sees only its asset and its variables, and is frozen while idle. */
export class Sandbox {
  readonly loaded: Promise<Usage>;
  private readonly child: ChildProcess;
  private readonly ended: Promise<unknown>;
  private readonly timeoutMs: number;

  constructor({ dir, env, memoryMb, timeoutSeconds, onLine }: SandboxOptions) {
    this.timeoutMs = timeoutSeconds * 1000;
    this.child = fork(join(import.meta.dirname, 'runtime.mjs'), {
      cwd: dir,
      env,
      execPath: process.env.LAB_LAMBDA_NODE || process.execPath,
      execArgv: nodeFlags(memoryMb),
      silent: true,
    });
    for (const input of [this.child.stdout!, this.child.stderr!]) createInterface({ input }).on('line', onLine);
    this.ended = once(this.child, 'close');
    this.loaded = this.answer();
  }

  async invoke(event: unknown): Promise<Usage & { result: Cfn }> {
    await this.loaded;
    const timer = setTimeout(() => this.child.kill('SIGKILL'), this.timeoutMs);
    this.child.kill('SIGCONT');
    this.child.send({ event, deadline: Date.now() + this.timeoutMs });
    try {
      return await this.answer();
    } finally {
      clearTimeout(timer);
      this.child.kill('SIGSTOP');
    }
  }

  async stop() {
    this.child.kill('SIGKILL');
    await this.ended;
  }

  private async answer() {
    const died = this.ended.then((how) => [{ error: `the process ended: ${how}` }]);
    const [answer] = await Promise.race([once(this.child, 'message'), died]);
    if (answer.error) throw new Error(answer.error);
    return answer;
  }
}
