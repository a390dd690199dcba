import { type Command, Option } from 'commander';
import { DEFAULT_CONCURRENCY, runAll, STEPS } from '../../functions/all.ts';
import { DEFAULT_POLICY } from '../../shared/lifecycle/policy.ts';
import { observe } from '../../shared/operations/observe.ts';
import { withLogOptions } from '../logging.ts';
import {
  wholeNumber,
  withClusterOptions,
  withHistoryOptions,
  withMetricsOptions,
  withPolicyOptions,
} from '../options.ts';
import { serve, type ServeOptions } from '../serve.ts';
import { withUiOptions } from '../ui/options.ts';

export function addRun(program: Command): void {
  const command = program.command('run').description('run the controller: all five functions in this process');
  withUiOptions(withMetricsOptions(withRunOptions(withClusterOptions(command))))
    .addOption(
      new Option('--observe', 'change nothing, and log what would be done to each Machine').conflicts([
        'takeOver',
        'uiPort',
      ]),
    )
    .addOption(
      new Option('--notify-url <url>', 'post a message here when a problem opens, and when it ends').env(
        'MACHINEQ_NOTIFY_URL',
      ),
    )
    .action((options: ServeOptions & { concurrency: number; observe?: boolean }) =>
      serve(
        options,
        options.observe
          ? { readsQueues: false, onlyReads: true, work: (runtime, signal) => observe(runtime, STEPS, signal) }
          : { readsQueues: true, work: (runtime, signal) => runAll(runtime, signal, options.concurrency) },
      ),
    );
}

/** `machineq manifests` takes these too, and passes them on. */
export function withRunOptions(command: Command): Command {
  return withLogOptions(withHistoryOptions(withPolicyOptions(command)))
    .option(
      '--concurrency <number>',
      'messages at once for each queue, besides those that wait for a cloud',
      wholeNumber(1, 256),
      DEFAULT_CONCURRENCY,
    )
    .option(
      '--max-cloud-calls <number>',
      `calls in flight to one cloud (default: ${DEFAULT_POLICY.maxCloudCalls})`,
      wholeNumber(1, 256),
    );
}
