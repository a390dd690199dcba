import type { Command } from 'commander';
import { DEFAULT_CONCURRENCY, runAll } from '../../functions/all.ts';
import { withLogOptions } from '../logging.ts';
import { wholeNumber, withClusterOptions, withMetricsOptions, withPolicyOptions } from '../options.ts';
import { serve, type ServeOptions } from '../serve.ts';

export function addRun(program: Command): void {
  const command = program.command('run').description('run the controller: all five functions in this process');
  withMetricsOptions(withRunOptions(withClusterOptions(command))).action(
    (options: ServeOptions & { concurrency: number }) =>
      serve(options, { readsQueues: true, work: (runtime, signal) => runAll(runtime, signal, options.concurrency) }),
  );
}

/** `machineq manifests` takes these too, and passes them on. */
export function withRunOptions(command: Command): Command {
  return withLogOptions(withPolicyOptions(command)).option(
    '--concurrency <number>',
    'steps at once, for each queue',
    wholeNumber(1, 256),
    DEFAULT_CONCURRENCY,
  );
}
