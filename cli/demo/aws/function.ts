import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import type { FunctionName } from '../../../functions/lambda/settings.ts';
import { BUNDLE_FILE } from '../../../infra/bundle-path.ts';
import { SECOND } from '../../../shared/platform/clock.ts';

/** Plays Lambda's runtime. It is text so that it runs alike from the sources and from a package. */
const RUNTIME = `
const [bundle, name] = process.argv.slice(1);
process.on('disconnect', () => process.exit());
const loading = import(bundle);
process.on('message', async ({ event, deadline }) => {
  const context = { getRemainingTimeInMillis: () => deadline - Date.now() };
  process.send({ result: await (await loading)[name](event, context) });
});`;

export interface FunctionOptions {
  name: FunctionName;
  timeoutSeconds: number;
  /** All that its processes see of an environment. */
  env: Record<string, string>;
  onLine: (line: string) => void;
}

interface Instance {
  child: ChildProcess;
  ended: Promise<unknown>;
}

/** One handler of the bundle. Each of its processes serves one invocation at a time, and another starts when all are busy. */
export class LocalFunction {
  readonly options: FunctionOptions;
  readonly instances: Instance[] = [];
  invocations = 0;
  private readonly idle: Instance[] = [];
  private stopped = false;

  constructor(options: FunctionOptions) {
    this.options = options;
  }

  async invoke<Result>(event: object): Promise<Result> {
    const { name, timeoutSeconds } = this.options;
    if (this.stopped) throw new Error(`The ${name} function is stopped.`);
    const instance = this.idle.pop() ?? this.coldStart();
    const { child } = instance;
    this.invocations++;
    const answer = await new Promise<{ result: Result }>((resolve, reject) => {
      const died = (): void => reject(new Error(`A process of the ${name} function died.`));
      child.once('close', died).once('message', (message: { result: Result }) => {
        child.off('close', died);
        resolve(message);
      });
      child.send({ event, deadline: Date.now() + timeoutSeconds * SECOND }, (error) => error && died());
    });
    this.idle.push(instance);
    return answer.result;
  }

  async stop(): Promise<void> {
    this.stopped = true;
    for (const { child } of this.instances) child.kill('SIGKILL');
    await Promise.all(this.instances.map(({ ended }) => ended));
  }

  private coldStart(): Instance {
    const { name, env, onLine } = this.options;
    const args = ['--no-warnings', '--eval', RUNTIME, pathToFileURL(BUNDLE_FILE).href, name];
    // Detached, so that Ctrl-C reaches only the demo. They end with it, however it ends.
    const child = spawn(process.execPath, args, {
      env,
      stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
      detached: true,
      windowsHide: true,
    });
    for (const input of [child.stdout!, child.stderr!]) createInterface({ input }).on('line', onLine);
    const instance = { child, ended: once(child, 'close').catch(() => undefined) };
    this.instances.push(instance);
    return instance;
  }
}
