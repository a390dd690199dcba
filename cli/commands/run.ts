import type { Command } from 'commander';
import { DEFAULT_CONCURRENCY, runAll } from '../../functions/all.ts';
import { refusal } from '../../shared/kubernetes/client.ts';
import type { Runtime } from '../../shared/steps/runtime.ts';
import { createLog, type LogOptions, withLogOptions } from '../logging.ts';
import { openRuntime } from '../open-runtime.ts';
import {
  type ClusterOptions,
  type PolicyOptions,
  wholeNumber,
  withClusterOptions,
  withPolicyOptions,
} from '../options.ts';
import { stopSignal } from '../shutdown.ts';

interface RunOptions extends ClusterOptions, PolicyOptions, LogOptions {
  concurrency: number;
}

export function addRun(program: Command): void {
  const command = program.command('run').description('run the controller: all five functions in this process');
  withLogOptions(withPolicyOptions(withClusterOptions(command)))
    .option('--concurrency <number>', 'steps at once, for each queue', wholeNumber(1, 256), DEFAULT_CONCURRENCY)
    .action(run);
}

async function run(options: RunOptions): Promise<void> {
  const log = await createLog(options);
  const signal = stopSignal(log);
  const opened = await openRuntime(options, log);
  const { runtime, server, stateDir } = opened;
  try {
    await checkAccess(runtime);
    log.info({ server, namespace: runtime.namespace ?? '(all)', stateDir }, 'started');
    await runAll(runtime, signal, options.concurrency);
    log.info({}, 'stopped');
  } finally {
    await opened.close();
  }
}

/** A wrong address, role or CRD should stop the start, where someone is looking. Later outages are waited out. */
async function checkAccess({ kube, apis, namespace }: Runtime): Promise<void> {
  for (const api of apis) {
    const target = { ...api.resource, namespace };
    const response = await kube.send('GET', target, { query: { limit: '1' } });
    if (response.status !== 200) throw refusal(response, 'list', target);
  }
}
