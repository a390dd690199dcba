import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { parseJson } from '../../shared/text/json.ts';
import type { Json } from '../contract/kubernetes-api.ts';
import { COMMAND } from '../lab/support/controller.ts';
import { total } from './report.ts';

const TICKS_PER_SECOND = 100;

/** The built `machineq run`, with its costs. Unlike the lab's Controller it keeps no log, which is large here. */
export class MeasuredRun {
  /** Matches the warnings that the benchmark itself provokes. */
  expected: RegExp | undefined;
  private readonly complaints: string[] = [];
  private readonly child: ChildProcess;
  private readonly closed: Promise<unknown>;
  private metricsUrl = '';

  private constructor(flags: string[], env: object) {
    const nodeFlags = process.env.BENCH_PROFILES ? ['--cpu-prof', `--cpu-prof-dir=${process.env.BENCH_PROFILES}`] : [];
    this.child = spawn(process.execPath, [...nodeFlags, COMMAND, 'run', '--metrics-port', '0', ...flags], {
      env: { ...env },
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    const kill = () => this.child.kill('SIGKILL');
    process.once('exit', kill);
    this.closed = once(this.child, 'close').finally(() => process.off('exit', kill));
  }

  static async start(flags: string[], env = {}) {
    const run = new MeasuredRun(flags, env);
    run.metricsUrl = await new Promise<string>((resolve, reject) => {
      createInterface({ input: run.child.stdout! }).on('line', (line) => {
        if (line.includes('"msg":"started"')) resolve((parseJson(line) as Json).metrics);
        else if (!line.includes('"level":"info"') && !run.expected?.test(line)) run.complaints.push(line);
      });
      run.closed.then(() => reject(new Error(`machineq ended as it started\n${run.complaints.join('\n')}`)), reject);
    });
    return run;
  }

  /** Since it started. */
  async cloudCalls() {
    const metrics = await this.metrics();
    const name = 'machineq_cloud_call_duration_seconds_count';
    return { calls: total(metrics, name), logins: total(metrics, name, /"Keystone"/i, /"POST"/) };
  }

  async stuckLetters() {
    // The benchmark has no Nodes.
    return total(await this.metrics(), 'machineq_letters_total', /^(?!.*NodeNotJoined).*kind="stuck"/);
  }

  /** From /proc, so only on Linux. */
  usage() {
    const read = (file: string) => readFileSync(`/proc/${this.child.pid}/${file}`, 'utf8');
    const [user, system] = read('stat').split(') ').at(-1)!.split(' ').slice(11, 13).map(Number);
    return {
      peakMb: Number(/VmHWM:\s*(\d+)/.exec(read('status'))![1]) / 1024,
      cpuSeconds: (user! + system!) / TICKS_PER_SECOND,
    };
  }

  async stop() {
    this.child.kill('SIGTERM');
    await this.closed;
    if (this.complaints.length > 0)
      console.error(`machineq logged ${this.complaints.length} warnings or errors, first: ${this.complaints[0]}`);
  }

  private async metrics() {
    return (await fetch(`${this.metricsUrl}/metrics`)).text();
  }
}
